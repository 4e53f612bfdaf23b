/* job_identity.h: tells which rows are one job. Requeues and resizes share an id, but so do unrelated jobs once
 * Slurm's counter has wrapped or been reset. */
#pragma once

#include "model/job.h"

typedef struct {
    const char *cluster, *user; /* interned */
    const char *label, *name;   /* of the first row that was seen */
    int64_t submitted;          /* likewise */
    Window life;                /* from its first submission for as long as a further row could follow */
    uint32_t id;
} JobIdentity;

/* From the row's submission for as long as a further row could follow it. Rows of one id and user are one job if
 * their lives overlap. */
Window job_row_life(const Job *job);

/* The row as if it were a whole job. It borrows `label` and the job's name. */
JobIdentity job_row_identity(const char *cluster, const Job *job, const JobLabel *label);

/* The jobs that have one id. */
typedef struct JobIdentities JobIdentities;

JobIdentities *job_identities_new(void);
void job_identities_free(JobIdentities *identities);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(JobIdentities, job_identities_free)
void job_identities_clear(JobIdentities *identities);

/* The job that the row belongs to. It lasts until the next call. */
const JobIdentity *job_identities_get(JobIdentities *identities, const JobIdentity *row);
/* By id, then cluster, then time. 0 only for the same job. */
int job_identity_compare(const JobIdentity *a, const JobIdentity *b);
