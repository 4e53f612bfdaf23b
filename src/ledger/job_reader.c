#include "ledger/job_reader.h"

#include "base/pool.h"
#include "ledger/derived/holdings.h"
#include "ledger/facts/accounts.h"
#include "ledger/facts/captures.h"
#include "ledger/facts/job_columns.h"
#include "ledger/facts/steps.h"
#include "model/cpus.h"
#include "model/node_lists.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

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
    GHashTable *former_owners[2]; /* of associations and of QOS: the id to an array of FormerOwner */
    GHashTable *resized_ids;
};

JobReader *job_reader_new(Ledger *ledger, const Cluster *cluster, int64_t closing, JobParts parts)
{
    if (parts & (JOB_DETAILS | JOB_STEPS))
        parts &= ~(JobParts)(JOB_ONLY_FOR_SUMS | JOB_ONLY_FOR_REPLAY);
    JobReader *reader = g_new(JobReader, 1);
    *reader = (JobReader){
        .ledger = ledger,
        .cluster = cluster,
        .closing = closing,
        .parts = ledger_has_captures(ledger) ? parts : parts & ~(JobParts)JOB_CAPTURES,
        .associations = ledger_associations(ledger, cluster),
        .association_by_id = g_hash_table_new(NULL, NULL),
        .qos_names = g_hash_table_new(NULL, NULL),
        .former_owners = {array_table_new(), array_table_new()},
        .resized_ids = g_hash_table_new(NULL, NULL),
    };
    FOR_EACH (AssociationRow, association, reader->associations)
        g_hash_table_insert(reader->association_by_id, GUINT_TO_POINTER(association->id), association);
    g_autoptr(GArray) qos = ledger_qos(ledger, cluster);
    FOR_EACH (const QosRow, row, qos)
        g_hash_table_insert(reader->qos_names, GUINT_TO_POINTER(row->id), (gpointer)row->name);
    g_autoptr(GArray) owners = ledger_former_owners(ledger, cluster);
    FOR_EACH (const FormerOwner, owner, owners)
        g_array_append_vals(
            array_table_get(reader->former_owners[owner->is_qos], GUINT_TO_POINTER(owner->id), sizeof *owner), owner,
            1);
    g_autoptr(GArray) resized = query_numbers(ledger, sql_jobs_resized_job_ids, WITH(CLUSTER(cluster)));
    FOR_EACH (const int64_t, id, resized)
        g_hash_table_add(reader->resized_ids, GUINT_TO_POINTER((guint)*id));
    return reader;
}

void job_reader_free(JobReader *reader)
{
    g_array_unref(reader->associations);
    g_hash_table_unref(reader->association_by_id);
    g_hash_table_unref(reader->qos_names);
    g_hash_table_unref(reader->former_owners[0]);
    g_hash_table_unref(reader->former_owners[1]);
    g_hash_table_unref(reader->resized_ids);
    g_free(reader);
}

GPtrArray *jobs_new(void)
{
    return g_ptr_array_new_with_free_func((GDestroyNotify)job_free);
}

/* NULL if the id means today what it meant for the job. */
static const FormerOwner *former_owner(const JobReader *reader, const JobRow *row, bool of_qos)
{
    const GArray *owners =
        g_hash_table_lookup(reader->former_owners[of_qos], GUINT_TO_POINTER(of_qos ? row->qos : row->association));
    for (guint i = 0; owners != NULL && row->end != 0 && i < owners->len; i++) {
        if (row->end <= g_array_index(owners, FormerOwner, i).until)
            return &g_array_index(owners, FormerOwner, i);
    }
    return NULL;
}

static void name_owner(const JobReader *reader, Job *job)
{
    const AssociationRow *association =
        g_hash_table_lookup(reader->association_by_id, GUINT_TO_POINTER(job->row.association));
    const FormerOwner *former = former_owner(reader, &job->row, false);
    const char *account = association != NULL ? association->account : NULL;
    job->user = association != NULL ? association->user : NULL;
    if (former != NULL) {
        account = former->account;
        job->user = former->name;
    }
    job->account = job->row.account != NULL ? job->row.account : account;
    if (job->user == NULL) {
        char uid[16];
        g_snprintf(uid, sizeof uid, "%" PRIu32, job->row.uid);
        job->user = g_intern_string(uid);
    }
    former = former_owner(reader, &job->row, true);
    job->qos = former != NULL ? former->name : g_hash_table_lookup(reader->qos_names, GUINT_TO_POINTER(job->row.qos));
}

/* A job's text is kept in the same block of memory as the job. */
static Job *job_with_text(const JobRow *row, Pool *pool)
{
    const char *const texts[] = {row->nodelist, row->name, row->wckey, row->comment, row->gpu_use};
    size_t size = sizeof(Job);
    for (size_t i = 0; i < G_N_ELEMENTS(texts); i++)
        size += texts[i] != NULL ? strlen(texts[i]) + 1 : 0;
    Job *job = pool != NULL ? pool_alloc(pool, size) : g_malloc(size);
    *job = (Job){.row = *row, .pool = pool != NULL ? pool_ref(pool) : NULL};
    const char **copies[] = {&job->row.nodelist, &job->row.name, &job->row.wckey, &job->row.comment, &job->row.gpu_use};
    char *next = (char *)(job + 1);
    for (size_t i = 0; i < G_N_ELEMENTS(texts); i++) {
        if (texts[i] != NULL) {
            *copies[i] = next;
            next = g_stpcpy(next, texts[i]) + 1;
        }
    }
    return job;
}

static Job *read_job(const JobReader *reader, Query *query, Pool *pool)
{
    StoredJob stored = {.row = {.billing = AMOUNT_UNKNOWN, .requested = REQUEST_NOT_RECORDED}};
    query_read(query, &stored);
    /* A long job would keep its whole pool in memory. */
    bool is_short = job_row_relevant_until(&stored.row) - job_row_began(&stored.row) <= DAY_SECONDS;
    Job *job = job_with_text(&stored.row, is_short ? pool : NULL);
    job->ledger_id = stored.id;
    job->span = job_row_span(&stored.row, reader->cluster->horizon);
    job->presence = stored.presence;
    if (reader->closing == 0 && (reader->parts & JOB_ONLY_FOR_REPLAY) == 0) {
        name_owner(reader, job);
    } else if (reader->closing != 0) {
        int64_t span_to = query_int(query, "span_to");
        job->span.to = CLAMP(span_to, 0, TIME_MAX);
        job->account = ledger_name(reader->ledger, query_int(query, "account_name"));
        job->user = ledger_name(reader->ledger, query_int(query, "user_name"));
        job->qos = ledger_name(reader->ledger, query_int(query, "qos_name"));
    }
    return job;
}

void jobs_read_parts(Ledger *ledger, const PartQuery *part, Job *const *jobs, size_t count)
{
    for (size_t next = 0; next < count;) {
        size_t end = next + 1;
        while (end < count && jobs[end]->ledger_id - jobs[end - 1]->ledger_id <= SEEK_GAP)
            end++;
        Query *query = query_start(ledger, part->sql, part->layout,
                                   WITH(NUMBER("first", jobs[next]->ledger_id),
                                        NUMBER("last", jobs[end - 1]->ledger_id), NUMBER("closing", part->closing)));
        while (query_next(query, NULL)) {
            int64_t id = query_int(query, "job");
            while (next + 1 < end && jobs[next]->ledger_id < id)
                next++;
            if (jobs[next]->ledger_id == id)
                part->read_row(query, jobs[next], part->context);
        }
        next = end;
    }
}

static int compare_ledger_ids(const void *a, const void *b)
{
    const Job *left = *(Job *const *)a;
    const Job *right = *(Job *const *)b;
    return COMPARE(left->ledger_id, right->ledger_id);
}

static int compare_starts(const void *a, const void *b)
{
    const Job *left = *(Job *const *)a;
    const Job *right = *(Job *const *)b;
    if (left->span.from != right->span.from)
        return COMPARE(left->span.from, right->span.from);
    return COMPARE(left->row.key, right->row.key);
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

static JobSize size_of(const JobRow *row)
{
    return (JobSize){g_intern_string(job_row_nodelist(row)), row->tres, row->start < row->submit};
}

/* Sets what the job's other rows tell. Slurm files a resized job's steps under its earlier rows, so it also adds those.
 */
static void follow_resizes(const JobReader *reader, Job *job)
{
    StoredJob earlier = {.row.submit = job->row.submit};
    while (query_one(reader->ledger, sql_jobs_resized_at, &JOB_ROWS_FOR_FIGURES,
                     WITH(CLUSTER(reader->cluster), NUMBER("job_id", job->row.id), NUMBER("time", earlier.row.submit)),
                     &earlier)) {
        job->follows_resize = true;
        job->earlier_sizes = g_renew(JobSize, job->earlier_sizes, job->earlier_size_count + 1);
        job->earlier_sizes[job->earlier_size_count++] = size_of(&earlier.row);
        if (reader->parts & JOB_STEPS)
            ledger_add_steps_to(reader->ledger, job, earlier.id, earlier.row.key);
    }
    StoredJob later = {0};
    if (job->row.state == JOB_STATE_RESIZING &&
        query_one(reader->ledger, sql_jobs_continued_at, &JOB_ROWS_FOR_FIGURES,
                  WITH(CLUSTER(reader->cluster), NUMBER("job_id", job->row.id), NUMBER("time", job->row.end)), &later))
        job->later_size = size_of(&later.row);
}

static const RowLayout *layout_for(JobParts parts)
{
    if (parts & JOB_ONLY_FOR_SUMS)
        return parts & JOB_LABELS ? &JOB_ROWS_FOR_LABELLED_SUMS : &JOB_ROWS_FOR_SUMS;
    if (parts & JOB_ONLY_FOR_REPLAY)
        return &JOB_ROWS_FOR_REPLAY;
    return parts & JOB_DETAILS ? &JOB_ROWS_IN_DETAIL : &JOB_ROWS_FOR_FIGURES;
}

static void read_jobs(JobReader *reader, const char *sql, const Parameter *parameters, GPtrArray *jobs)
{
    guint first = jobs->len;
    const RowLayout *layout = layout_for(reader->parts);
    g_autoptr(Pool) pool = reader->parts & JOB_IN_POOL ? pool_new() : NULL;
    for (Query *query = query_start(reader->ledger, sql, layout, parameters); query_next(query, NULL);)
        g_ptr_array_add(jobs, read_job(reader, query, pool));
    size_t count = jobs->len - first;
    if (count == 0)
        return;

    Job **added = (Job **)jobs->pdata + first;
    sort_jobs(added, count, compare_ledger_ids);
    if (reader->parts & JOB_HOLDINGS)
        ledger_attach_holdings(reader->ledger, reader->closing, reader->parts, added, count);
    if (reader->parts & JOB_STEPS)
        ledger_attach_steps(reader->ledger, reader->closing, added, count);
    if (reader->parts & JOB_SUSPENSIONS)
        ledger_attach_suspensions(reader->ledger, reader->closing, added, count);
    for (size_t i = 0; (reader->parts & JOB_CPUS_AS_TRES) != 0 && i < count; i++)
        job_list_cpus_as_tres(added[i]);
    for (size_t i = 0; reader->closing == 0 && i < count; i++) {
        if (g_hash_table_contains(reader->resized_ids, GUINT_TO_POINTER(added[i]->row.id)))
            follow_resizes(reader, added[i]);
        if (reader->parts & JOB_CAPTURES)
            ledger_attach_capture(reader->ledger, reader->cluster, added[i]);
    }
    sort_jobs(added, count, compare_starts);
}

void job_reader_began(JobReader *reader, Window window, GPtrArray *jobs)
{
    read_jobs(reader, reader->closing == 0 ? sql_jobs_began : sql_closings_jobs_began,
              WITH(CLUSTER(reader->cluster), NUMBER("closing", reader->closing), WINDOW(window),
                   NUMBER("every_job", reader->cluster->with_cpus)),
              jobs);
}

void job_reader_earlier(JobReader *reader, int64_t time, GPtrArray *jobs)
{
    read_jobs(reader, reader->closing == 0 ? sql_jobs_earlier : sql_closings_earlier_jobs,
              WITH(CLUSTER(reader->cluster), NUMBER("closing", reader->closing), NUMBER("time", time),
                   NUMBER("every_job", reader->cluster->with_cpus)),
              jobs);
}

void job_reader_select(JobReader *reader, const char *sql, const Parameter *parameters, GPtrArray *jobs)
{
    read_jobs(reader, sql, parameters, jobs);
}
