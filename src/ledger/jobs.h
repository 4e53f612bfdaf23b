/* jobs.h: reads jobs with their holdings. Check the ledger afterwards: see ledger.h. */
#pragma once

#include "ledger/ledger.h"
#include "model/job.h"

typedef enum {
    JOB_HOLDINGS = 1 << 0,
    JOB_STEPS = 1 << 1,
    JOB_CAPTURES = 1 << 2,
    JOB_DETAILS = 1 << 3,  /* the row's group, exit code, CPUs, memory, billing, wckey, comment and request */
    JOB_RESTATED = 1 << 4, /* today's figures even in a closed period */
    JOB_SUSPENSIONS = 1 << 5,
    JOB_CPUS_AS_TRES = 1 << 6, /* see job_list_cpus_as_tres(); needs JOB_DETAILS */
    /* These leave out what their readers do not use, which is then 0 or NULL. JOB_DETAILS and JOB_STEPS overrule them.
     */
    JOB_ONLY_FOR_SUMS = 1 << 7,   /* see JOB_ROWS_FOR_SUMS */
    JOB_LABELS = 1 << 8,          /* with that, keeps the name and the ids of arrays and heterogeneous jobs */
    JOB_ONLY_FOR_REPLAY = 1 << 9, /* see JOB_ROWS_FOR_REPLAY */
    JOB_IN_POOL = 1 << 10,        /* quicker, for jobs that nobody changes: see Job.pool */
} JobParts;

/* `job` lasts for the call only. `counted` is the part of its span to count, and is never empty. */
typedef void (*JobVisitor)(const Job *job, Window counted, void *context);

/* Visits the jobs that held GPUs, shards or MPS in the covered part of `window`, in an order that depends only on the
 * facts. A closed period gives its jobs as they were closed. A job that crosses the edge of a closed period, or a gap
 * in coverage, is visited once for each part. With cluster_with_cpus(), it visits every job. */
void ledger_visit_jobs(Ledger *ledger, const Cluster *cluster, Window window, JobParts parts, JobVisitor visit,
                       void *context);

/* The same for the copy of the period closed as `closing`, or for today's rows if that is 0, whatever is covered. */
void ledger_visit_stored_jobs(Ledger *ledger, const Cluster *cluster, int64_t closing, Window window, JobParts parts,
                              JobVisitor visit, void *context);
