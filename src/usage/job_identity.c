#include "usage/job_identity.h"

#include <string.h>

/* A requeue submits the next row as the last one ends, or, for a finished job, while slurmctld still remembers it. */
enum { REQUEUE_WITHIN = DAY_SECONDS };

struct JobIdentities {
    GArray *jobs; /* JobIdentity, which own their texts */
};

static void identity_clear(void *identity)
{
    g_free((char *)((JobIdentity *)identity)->label);
    g_free((char *)((JobIdentity *)identity)->name);
}

JobIdentities *job_identities_new(void)
{
    JobIdentities *identities = g_new(JobIdentities, 1);
    identities->jobs = g_array_new(FALSE, FALSE, sizeof(JobIdentity));
    g_array_set_clear_func(identities->jobs, identity_clear);
    return identities;
}

void job_identities_free(JobIdentities *identities)
{
    g_array_unref(identities->jobs);
    g_free(identities);
}

void job_identities_clear(JobIdentities *identities)
{
    g_array_set_size(identities->jobs, 0);
}

Window job_row_life(const Job *job)
{
    bool goes_on = job->row.state == JOB_STATE_REQUEUED || job->row.state == JOB_STATE_RESIZING;
    int64_t submitted = job->row.submit != 0 ? job->row.submit : job->span.from;
    return (Window){submitted, goes_on ? TIME_MAX : job->span.to + REQUEUE_WITHIN};
}

JobIdentity job_row_identity(const char *cluster, const Job *job, const JobLabel *label)
{
    Window life = job_row_life(job);
    return (JobIdentity){cluster, job->user, label->text, job->row.name, life.from, life, job->row.id};
}

const JobIdentity *job_identities_get(JobIdentities *identities, const JobIdentity *row)
{
    FOR_EACH (JobIdentity, job, identities->jobs) {
        if (job->cluster != row->cluster || job->user != row->user || window_overlap(job->life, row->life) == 0)
            continue;
        /* The newest row alone says whether another can follow. */
        if (row->life.from > job->life.from)
            job->life.to = row->life.to;
        job->life.from = MIN(job->life.from, row->life.from);
        return job;
    }
    JobIdentity job = *row;
    job.label = g_strdup(row->label);
    job.name = g_strdup(row->name);
    g_array_append_val(identities->jobs, job);
    return &g_array_index(identities->jobs, JobIdentity, identities->jobs->len - 1);
}

int job_identity_compare(const JobIdentity *a, const JobIdentity *b)
{
    if (a->id != b->id)
        return COMPARE(a->id, b->id);
    if (a->cluster != b->cluster)
        return strcmp(a->cluster, b->cluster);
    return a->submitted != b->submitted ? COMPARE(a->submitted, b->submitted) : g_strcmp0(a->user, b->user);
}
