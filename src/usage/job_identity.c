#include "usage/job_identity.h"

#include <string.h>

/* A requeue submits the next row as the last one ends, or, for a finished job, while slurmctld still remembers it. */
enum { REQUEUE_WITHIN = DAY_SECONDS };

struct JobIdentities {
    GHashTable *by_id; /* id to the first of its namesakes */
    GStringChunk *texts;
};

static void namesakes_free(void *first)
{
    for (JobIdentity *identity = first, *next; identity != NULL; identity = next) {
        next = identity->namesake;
        g_free(identity);
    }
}

JobIdentities *job_identities_new(void)
{
    JobIdentities *identities = g_new(JobIdentities, 1);
    *identities = (JobIdentities){g_hash_table_new_full(NULL, NULL, NULL, namesakes_free), g_string_chunk_new(4096)};
    return identities;
}

void job_identities_free(JobIdentities *identities)
{
    g_hash_table_unref(identities->by_id);
    g_string_chunk_free(identities->texts);
    g_free(identities);
}

Window job_row_life(const Job *job)
{
    bool goes_on = job->row.state == JOB_STATE_REQUEUED || job->row.state == JOB_STATE_RESIZING;
    int64_t submitted = job->row.submit != 0 ? job->row.submit : job->span.from;
    return (Window){submitted, goes_on ? TIME_MAX : job->span.to + REQUEUE_WITHIN};
}

const JobIdentity *job_identities_get(JobIdentities *identities, const char *cluster, const Job *job)
{
    Window life = job_row_life(job);
    JobIdentity *last = NULL;
    JobIdentity *identity = g_hash_table_lookup(identities->by_id, GUINT_TO_POINTER(job->row.id));
    for (; identity != NULL; last = identity, identity = identity->namesake) {
        if (identity->cluster != cluster || identity->user != job->user || window_overlap(identity->life, life) == 0)
            continue;
        /* The newest row alone says whether another can follow. */
        if (life.from > identity->life.from)
            identity->life.to = life.to;
        identity->life.from = MIN(identity->life.from, life.from);
        return identity;
    }
    identity = g_new(JobIdentity, 1);
    *identity = (JobIdentity){
        .cluster = cluster,
        .user = job->user,
        .label = g_string_chunk_insert(identities->texts, job_row_label(&job->row).text),
        .name = g_string_chunk_insert(identities->texts, job->row.name),
        .life = life,
        .id = job->row.id,
    };
    if (last != NULL)
        last->namesake = identity;
    else
        g_hash_table_insert(identities->by_id, GUINT_TO_POINTER(identity->id), identity);
    return identity;
}

int job_identity_compare(const JobIdentity *a, const JobIdentity *b)
{
    if (a->id != b->id)
        return COMPARE(a->id, b->id);
    if (a->cluster != b->cluster)
        return strcmp(a->cluster, b->cluster);
    return a->life.from != b->life.from ? COMPARE(a->life.from, b->life.from) : g_strcmp0(a->user, b->user);
}
