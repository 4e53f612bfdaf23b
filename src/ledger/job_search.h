/* job_search.h: finds a few jobs among millions, by their id or by when they ran. Check the ledger afterwards. */
#pragma once

#include "ledger/jobs.h"

/* Visits today's rows of the job one at a time, whole and by start. `counted` is a row's span, and can be empty.
 * It stops after `limit` rows, and returns how many there are in all. */
size_t ledger_visit_rows_of_job(Ledger *ledger, const Cluster *cluster, JobId wanted, size_t limit, JobVisitor visit,
                                void *context);

/* Today's jobs with GPUs, shards or MPS that run at each of a series of moments. It reads no row twice. */
typedef struct JobSweep JobSweep;

/* `cluster` must outlive the sweep. */
JobSweep *job_sweep_new(Ledger *ledger, const Cluster *cluster, JobParts parts);
void job_sweep_free(JobSweep *sweep);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(JobSweep, job_sweep_free)
/* `time` is later than that of the call before. The Job elements are by start, and last until the next call. A job
 * without an end is still running, also at the horizon itself. */
const GPtrArray *job_sweep_move(JobSweep *sweep, int64_t time);

/* The jobs of a cluster as one close froze them. */
typedef struct ClosedJobs ClosedJobs;

/* `frozen` is a cluster from ledger_parts() that has a `closing`. */
ClosedJobs *closed_jobs_new(Ledger *ledger, const Cluster *frozen);
void closed_jobs_free(ClosedJobs *closed);
/* The copy of one of today's rows, with its holdings, details and suspensions; or NULL. It lasts until the next call.
 */
const Job *closed_jobs_find(ClosedJobs *closed, const JobRow *row);
