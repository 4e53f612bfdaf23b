/* holdings.h: a job's holdings as rows of the `holding` table. */
#pragma once

#include "ledger/jobs.h"

/* Reads them into `jobs`, which are ordered by ledger id, from a closed period's copy unless `closing` is 0. */
void ledger_attach_holdings(Ledger *ledger, int64_t closing, JobParts parts, Job *const *jobs, size_t count);
/* Fails the ledger, and so the commit, if they do not add up to the job's total. */
void ledger_store_holdings(Ledger *ledger, const Job *job, bool replaces);
void ledger_copy_holdings(Ledger *ledger, const Job *job, int64_t closing);
