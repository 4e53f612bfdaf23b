/* job_count.h: counts jobs by the rule of job_identity.h, in a fixed amount of memory. */
#pragma once

#include "model/job.h"

typedef struct {
    int64_t jobs;
    int64_t allocations; /* job rows: a requeue or a resize adds one */
} JobTotals;

typedef struct JobCount JobCount;

JobCount *job_count_new(void);
void job_count_free(JobCount *count);
/* `totals` must last until job_count_finish(). A row may be added more than once. */
void job_count_add(JobCount *count, const Job *job, JobTotals *totals);
/* Adds each job to the totals of its first row, and starts again. Call it after each cluster, since ids repeat.
 * It fails as sorter_check() does. */
bool job_count_finish(JobCount *count, GError **error) G_GNUC_WARN_UNUSED_RESULT;
