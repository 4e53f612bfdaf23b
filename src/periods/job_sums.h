/* job_sums.h: adds single job rows to a sum, as sums.h would, but without reading the other jobs of their time. */
#pragma once

#include "ledger/ledger.h"
#include "usage/usage.h"

typedef struct JobSums JobSums;

/* Begins the cluster in `usage`, and borrows all three. */
JobSums *job_sums_new(Usage *usage, Ledger *ledger, const Cluster *cluster);
void job_sums_free(JobSums *sums);

/* Adds the covered time of one of today's rows, which has its holdings, details and suspensions. A closed period gives
 * the row as it was closed. */
void job_sums_add(JobSums *sums, const Job *job);
