/* steps.h: a job's steps and suspensions. sql/schema/facts.sql says how the steps are packed into one row. */
#pragma once

#include "ledger/ledger.h"
#include "model/job.h"

/* By id, then heterogeneous component. */
gint step_row_compare(gconstpointer a, gconstpointer b);
/* Replaces the steps of the job with that ledger id by `steps`, which are in that order. `buffer` is scratch space. */
void ledger_store_steps(Ledger *ledger, int64_t job, const GArray *steps, GString *buffer);
/* No job with a larger ledger id has steps. */
int64_t ledger_last_job_with_steps(Ledger *ledger);

/* Appends to job->steps those that are stored for the row with that ledger id and key. */
void ledger_add_steps_to(Ledger *ledger, Job *job, int64_t id, uint64_t key);
/* The same for each job's own row, or with a `closing` for all of the job's sizes, as that close froze them. `jobs` are
 * ordered by ledger id. */
void ledger_attach_steps(Ledger *ledger, int64_t closing, Job *const *jobs, size_t count);
/* Appends the id, as text, of each job whose steps do not agree with their checksum. */
void ledger_list_edited_steps(Ledger *ledger, const Cluster *cluster, GPtrArray *labels);

void ledger_store_suspension(Ledger *ledger, int64_t job, const SuspensionRow *suspension);
/* See SUSPENSION_UNDATED. A listing that is older than the ledger's does not lower it. */
void ledger_store_suspended_seconds(Ledger *ledger, int64_t job, int64_t seconds);
/* As ledger_attach_steps(). */
void ledger_attach_suspensions(Ledger *ledger, int64_t closing, Job *const *jobs, size_t count);
/* The job's dated SuspensionRow elements, by start. The caller owns the array. */
GArray *ledger_suspensions(Ledger *ledger, const Job *job);
