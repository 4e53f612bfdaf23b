#include "ledger/job_reader.h"

#include "ledger/captures.h"
#include "ledger/history.h"
#include "ledger/holdings.h"
#include "ledger/job_columns.h"
#include "ledger/steps.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

enum { AT_SPAN_TO = JOB_COLUMN_COUNT, AT_ACCOUNT_NAME, AT_USER_NAME, AT_QOS_NAME };

/* Up to this gap between job ids, stepping over other jobs' rows is cheaper than a new seek. */
enum { SEEK_GAP = 4 };

struct JobReader {
    Ledger *ledger;
    const Cluster *cluster;
    int64_t closing;
    JobParts parts;
    GArray *associations;
    GHashTable *association_by_id;
    GHashTable *qos_names;
    GHashTable *resized_ids;
};

JobReader *job_reader_new(Ledger *ledger, const Cluster *cluster, int64_t closing, JobParts parts)
{
    JobReader *reader = g_new(JobReader, 1);
    *reader = (JobReader){
        .ledger = ledger,
        .cluster = cluster,
        .closing = closing,
        .parts = ledger_has_captures(ledger) ? parts : parts & ~(JobParts)JOB_CAPTURES,
        .associations = ledger_associations(ledger, cluster),
        .association_by_id = g_hash_table_new(NULL, NULL),
        .qos_names = g_hash_table_new(NULL, NULL),
        .resized_ids = g_hash_table_new(NULL, NULL),
    };
    for (guint i = 0; i < reader->associations->len; i++) {
        AssociationRow *association = &g_array_index(reader->associations, AssociationRow, i);
        g_hash_table_insert(reader->association_by_id, GUINT_TO_POINTER(association->id), association);
    }
    Query *query = query_for_cluster(ledger, sql_history_qos, cluster);
    while (query_next(query)) {
        g_hash_table_insert(reader->qos_names, GUINT_TO_POINTER((guint)query_int(query, 0)),
                            (gpointer)query_interned(query, 1));
    }
    query = query_for_cluster(ledger, sql_jobs_resized_ids, cluster);
    while (query_next(query))
        g_hash_table_add(reader->resized_ids, GUINT_TO_POINTER((guint)query_int(query, 0)));
    return reader;
}

void job_reader_free(JobReader *reader)
{
    if (reader == NULL)
        return;
    g_array_unref(reader->associations);
    g_hash_table_unref(reader->association_by_id);
    g_hash_table_unref(reader->qos_names);
    g_hash_table_unref(reader->resized_ids);
    g_free(reader);
}

GPtrArray *jobs_new(void)
{
    return g_ptr_array_new_with_free_func((GDestroyNotify)job_free);
}

static void name_owner(const JobReader *reader, Job *job)
{
    const AssociationRow *association =
        g_hash_table_lookup(reader->association_by_id, GUINT_TO_POINTER(job->row.association));
    job->account = job->row.account == NULL && association != NULL ? association->account : job->row.account;
    job->user = association != NULL ? association->user : NULL;
    if (job->user == NULL) {
        char uid[16];
        g_snprintf(uid, sizeof uid, "%" PRIu32, job->row.uid);
        job->user = g_intern_string(uid);
    }
    job->qos = g_hash_table_lookup(reader->qos_names, GUINT_TO_POINTER(job->row.qos));
}

static Job *read_job(const JobReader *reader, Query *query)
{
    StoredJob stored;
    stored_job_read(query, &stored);
    size_t nodelist_size = strlen(stored.row.nodelist) + 1;
    size_t name_size = strlen(stored.row.name) + 1;
    Job *job = g_malloc(sizeof(Job) + nodelist_size + name_size);
    *job = (Job){
        .row = stored.row,
        .ledger_id = stored.id,
        .span = job_row_span(&stored.row, reader->cluster->horizon),
        .presence = stored.presence,
    };
    char *text = (char *)(job + 1);
    job->row.nodelist = memcpy(text, stored.row.nodelist, nodelist_size);
    job->row.name = memcpy(text + nodelist_size, stored.row.name, name_size);
    if (reader->closing == 0) {
        name_owner(reader, job);
    } else {
        job->span.to = query_time(query, AT_SPAN_TO);
        job->account = query_name(query, AT_ACCOUNT_NAME);
        job->user = query_name(query, AT_USER_NAME);
        job->qos = query_name(query, AT_QOS_NAME);
    }
    return job;
}

void jobs_read_details(Query *query, Job *const *jobs, size_t count, JobDetailReader read_row, void *context)
{
    for (size_t next = 0; next < count;) {
        size_t end = next + 1;
        while (end < count && jobs[end]->ledger_id - jobs[end - 1]->ledger_id <= SEEK_GAP)
            end++;
        query_bind_int(query, ":first", jobs[next]->ledger_id);
        query_bind_int(query, ":last", jobs[end - 1]->ledger_id);
        while (query_next(query)) {
            int64_t id = query_int(query, 0);
            while (next + 1 < end && jobs[next]->ledger_id < id)
                next++;
            if (jobs[next]->ledger_id == id)
                read_row(query, jobs[next], context);
        }
        next = end;
    }
}

static int compare_ledger_ids(const void *a, const void *b)
{
    const Job *left = *(Job *const *)a;
    const Job *right = *(Job *const *)b;
    return (left->ledger_id > right->ledger_id) - (left->ledger_id < right->ledger_id);
}

static int compare_starts(const void *a, const void *b)
{
    const Job *left = *(Job *const *)a;
    const Job *right = *(Job *const *)b;
    if (left->span.from != right->span.from)
        return left->span.from < right->span.from ? -1 : 1;
    return (left->row.key > right->row.key) - (left->row.key < right->row.key);
}

static void sort_jobs(Job **jobs, size_t count, int (*compare)(const void *, const void *))
{
    /* Rows mostly arrive in both orders already. */
    for (size_t i = 1; i < count; i++) {
        if (compare(&jobs[i - 1], &jobs[i]) > 0) {
            qsort(jobs, count, sizeof(Job *), compare);
            return;
        }
    }
}

/* Adds what is stored under each job's own id. */
static void attach_own_parts(const JobReader *reader, Job **jobs, size_t count)
{
    sort_jobs(jobs, count, compare_ledger_ids);
    if (reader->parts & JOB_HOLDINGS)
        ledger_attach_holdings(reader->ledger, reader->closing, jobs, count);
    if (reader->parts & JOB_STEPS)
        ledger_attach_steps(reader->ledger, jobs, count);
}

/* Adds what other rows say about the jobs from `first` on, and puts them in order. */
static void complete_jobs(const JobReader *reader, GPtrArray *jobs, guint first)
{
    size_t count = jobs->len - first;
    if (count == 0)
        return;
    Job **added = (Job **)jobs->pdata + first;
    for (size_t i = 0; i < count; i++) {
        if (g_hash_table_contains(reader->resized_ids, GUINT_TO_POINTER(added[i]->row.id)))
            ledger_follow_resizes(reader->ledger, reader->cluster, added[i], (reader->parts & JOB_STEPS) != 0);
        if (reader->parts & JOB_CAPTURES)
            ledger_attach_capture(reader->ledger, reader->cluster, added[i]);
    }
    sort_jobs(added, count, compare_starts);
}

void job_reader_read(JobReader *reader, Query *query, GPtrArray *jobs)
{
    guint first = jobs->len;
    while (query_next(query))
        g_ptr_array_add(jobs, read_job(reader, query));
    if (jobs->len > first)
        attach_own_parts(reader, (Job **)jobs->pdata + first, jobs->len - first);
    complete_jobs(reader, jobs, first);
}

static Query *start_query(const JobReader *reader, const char *today, const char *closed)
{
    Query *query = query_for_cluster(reader->ledger, reader->closing == 0 ? today : closed, reader->cluster);
    if (reader->closing != 0)
        query_bind_int(query, ":closing", reader->closing);
    return query;
}

void job_reader_began(JobReader *reader, Window window, GPtrArray *jobs)
{
    Query *query = start_query(reader, sql_jobs_began, sql_closings_jobs_began);
    query_bind_window(query, window);
    job_reader_read(reader, query, jobs);
}

/* NULL if the ledger has failed. */
static Job *read_job_with_id(const JobReader *reader, int64_t ledger_id)
{
    Query *query = query_start(reader->ledger, sql_jobs_by_ledger_id);
    query_bind_int(query, ":job", ledger_id);
    Job *job = query_next(query) ? read_job(reader, query) : NULL;
    query_stop(query);
    return job;
}

void job_reader_began_preloaded(JobReader *reader, Window window, Preload *preload, GPtrArray *jobs)
{
    guint first = jobs->len;
    g_autoptr(GPtrArray) bare = g_ptr_array_new();
    Query *ids = query_for_cluster(reader->ledger, sql_jobs_ids_began, reader->cluster);
    query_bind_window(ids, window);
    while (query_next(ids)) {
        Job *job = preload_take(preload, query_int(ids, 0));
        if (job != NULL) {
            job->span = job_row_span(&job->row, reader->cluster->horizon);
            name_owner(reader, job);
        } else {
            job = read_job_with_id(reader, query_int(ids, 0));
            if (job == NULL)
                continue;
            g_ptr_array_add(bare, job);
        }
        g_ptr_array_add(jobs, job);
    }
    attach_own_parts(reader, (Job **)bare->pdata, bare->len);
    complete_jobs(reader, jobs, first);
}

void job_reader_reaching(JobReader *reader, int64_t time, GPtrArray *jobs)
{
    Query *query = start_query(reader, sql_jobs_reaching, sql_closings_jobs_reaching);
    query_bind_int(query, ":time", time);
    job_reader_read(reader, query, jobs);
}
