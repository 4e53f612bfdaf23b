/* job_identity.h: tells which rows are one job. Requeues and resizes share an id, but so do unrelated jobs once
 * Slurm's counter has wrapped or been reset. */
#pragma once

#include "model/job.h"

typedef struct JobIdentity {
    const char *cluster, *user; /* interned */
    const char *label, *name;   /* of the first row that was seen */
    Window life;                /* from its first submission for as long as a further row could follow */
    uint32_t id;
    struct JobIdentity *namesake;
} JobIdentity;

/* From the row's submission for as long as a further row could follow it. Rows of one id and user are one job if
 * their lives overlap. */
Window job_row_life(const Job *job);

typedef struct JobIdentities JobIdentities;

JobIdentities *job_identities_new(void);
void job_identities_free(JobIdentities *identities);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(JobIdentities, job_identities_free)

/* The same pointer for all rows of one job. It lasts as long as `identities`. */
const JobIdentity *job_identities_get(JobIdentities *identities, const char *cluster, const Job *job);
/* By id, then cluster, then time. */
int job_identity_compare(const JobIdentity *a, const JobIdentity *b);
