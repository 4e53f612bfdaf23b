#include "ledger/facts/job_rows.h"

#include "ledger/facts/job_columns.h"
#include "ledger/facts/steps.h"
#include "ledger/sqlite/connection.h"

bool ledger_job_by_key(Ledger *ledger, const Cluster *cluster, uint64_t key, StoredJob *job)
{
    return query_one(ledger, sql_jobs_by_key, &JOB_ROWS, WITH(CLUSTER(cluster), NUMBER("key", key)), job);
}

bool ledger_job_by_id(Ledger *ledger, int64_t id, StoredJob *job)
{
    return query_one(ledger, sql_jobs_by_id, &JOB_ROWS, WITH(NUMBER("job", id)), job);
}

bool ledger_job_like(Ledger *ledger, const Cluster *cluster, const JobRow *row, StoredJob *job)
{
    return query_one(ledger, sql_jobs_by_identity, &JOB_ROWS,
                     WITH(CLUSTER(cluster), NUMBER("job_id", row->id), NUMBER("submit", row->submit)), job);
}

bool ledger_clusters_share_jobs(Ledger *ledger, const Cluster *one, const Cluster *other)
{
    return query_number(ledger, sql_jobs_shared, WITH(CLUSTER(one), NUMBER("other", other->ledger_id)), 0) != 0;
}

int64_t ledger_last_job_id(Ledger *ledger)
{
    if (ledger->last_job_id == 0)
        ledger->last_job_id = query_number(ledger, sql_jobs_last_id, NULL, 0);
    if (ledger->last_job_id < 0 || ledger->last_job_id > UINT32_MAX) {
        ledger_fail(ledger, "a job has an impossible id\nhint: restore it from a backup");
        return 0;
    }
    return ledger->last_job_id;
}

int64_t ledger_add_job(Ledger *ledger, const Cluster *cluster, const JobRow *row, Presence presence)
{
    StoredJob job = {ledger_last_job_id(ledger) + 1, presence, *row, .cluster = cluster->ledger_id};
    ledger->last_job_id = job.id;
    stored_job_complete(&job);
    ledger_insert(ledger, &JOB_ROWS, &job, NULL);
    return job.id;
}

void ledger_replace_job(Ledger *ledger, const StoredJob *job)
{
    StoredJob completed = *job;
    stored_job_complete(&completed);
    query_change(ledger, sql_jobs_delete, WITH(NUMBER("job", job->id)));
    ledger_insert(ledger, &JOB_ROWS, &completed, NULL);
}

void ledger_set_job_presence(Ledger *ledger, int64_t id, Presence presence)
{
    query_change(ledger, sql_jobs_set_presence, WITH(NUMBER("job", id), NUMBER("presence", presence)));
}

void ledger_remove_job(Ledger *ledger, int64_t id)
{
    const char *const deletions[] = {sql_jobs_delete_holdings, sql_jobs_delete_steps, sql_jobs_delete_suspensions,
                                     sql_jobs_delete};
    for (size_t i = 0; i < G_N_ELEMENTS(deletions); i++)
        query_change(ledger, deletions[i], WITH(NUMBER("job", id)));
}

void ledger_remove_steps(Ledger *ledger, int64_t id)
{
    query_change(ledger, sql_jobs_delete_steps, WITH(NUMBER("job", id)));
}

GArray *ledger_namesake_ids(Ledger *ledger, const Cluster *cluster, const JobRow *row, bool lacks_raw_id)
{
    if (row->array_id == 0)
        return query_numbers(ledger, sql_jobs_ids_of_job, WITH(CLUSTER(cluster), NUMBER("job_id", row->id)));
    return query_numbers(ledger, sql_jobs_ids_of_task,
                         WITH(CLUSTER(cluster), NUMBER("job_id", lacks_raw_id ? -1 : (int64_t)row->id),
                              NUMBER("array_id", row->array_id), NUMBER("task", row->array_task),
                              NUMBER("began", lacks_raw_id && cluster->created != 0 ? job_row_began(row) : -1)));
}

GArray *ledger_open_job_ids(Ledger *ledger, const Cluster *cluster)
{
    return query_numbers(ledger, sql_jobs_open_ids, WITH(CLUSTER(cluster), NUMBER("open", TIME_MAX)));
}

GArray *ledger_job_ids_with_made_up_ids(Ledger *ledger, const Cluster *cluster, uint32_t first)
{
    return query_numbers(ledger, sql_jobs_with_made_up_ids, WITH(CLUSTER(cluster), NUMBER("first", first)));
}

ListedRemainder ledger_listed_remainder(Ledger *ledger, const Cluster *cluster, Window window, int64_t oldest_end,
                                        int64_t oldest_submit)
{
    static const RowField fields[] = {TIME_FIELD(ListedRemainder, last_end, "last_end"),
                                      FIELD(ListedRemainder, unpurged_count, "unpurged_count"),
                                      FIELD(ListedRemainder, later_count, "later_count")};
    static const RowLayout layout = {ROWS_OF(ListedRemainder, fields)};
    ListedRemainder remainder = {0};
    query_one(ledger, sql_jobs_listed_remainder, &layout,
              WITH(CLUSTER(cluster), WINDOW(window), NUMBER("oldest_end", oldest_end),
                   NUMBER("oldest_submit", oldest_submit)),
              &remainder);
    return remainder;
}

int64_t ledger_largest_job_key(Ledger *ledger, const Cluster *cluster)
{
    return query_number(ledger, sql_jobs_largest_key, WITH(CLUSTER(cluster)), INT64_MIN);
}

GArray *ledger_job_ids_in(Ledger *ledger, const Cluster *cluster, Window window)
{
    return query_numbers(ledger, sql_jobs_ids_in_window, WITH(CLUSTER(cluster), WINDOW(window)));
}

GArray *ledger_job_ids_in_range(Ledger *ledger, const Cluster *cluster, uint64_t first, uint64_t last)
{
    return query_numbers(ledger, sql_jobs_ids_in_range,
                         WITH(CLUSTER(cluster), NUMBER("first", first), NUMBER("last", last)));
}

GArray *ledger_vanished_job_ids(Ledger *ledger, const Cluster *cluster)
{
    return query_numbers(ledger, sql_jobs_vanished_ids, WITH(CLUSTER(cluster)));
}

static const RowField TIME_FIELDS[] = {
    FIELD(JobTimes, id, "id"),
    TIME_FIELD(JobTimes, began, "began"),
    TIME_FIELD(JobTimes, submit, "time_submit"),
    TIME_FIELD(JobTimes, end, "time_end"),
    TIME_FIELD(JobTimes, modified, "mod_time"),
    FIELD(JobTimes, job_id, "job_id"),
    FIELD(JobTimes, presence, "presence"),
};
static const RowLayout TIMES = {ROWS_OF(JobTimes, TIME_FIELDS)};

void ledger_visit_job_times(Ledger *ledger, const Cluster *cluster, int64_t time,
                            void (*visit)(const JobTimes *job, void *context), void *context)
{
    Query *query = query_start(ledger, sql_jobs_times_before, &TIMES,
                               WITH(CLUSTER(cluster), NUMBER("time", time), NUMBER("every_job", cluster->with_cpus)));
    for (JobTimes job; query_next(query, &job);)
        visit(&job, context);
}

GArray *ledger_newest_jobs(Ledger *ledger, const Cluster *cluster, int64_t time)
{
    return query_all(ledger, sql_jobs_newest_times, &TIMES, WITH(CLUSTER(cluster), NUMBER("time", time)));
}

GArray *ledger_jobs_after(Ledger *ledger, const Cluster *cluster, int64_t time)
{
    return query_all(ledger, sql_jobs_in_future, &TIMES,
                     WITH(CLUSTER(cluster), NUMBER("time", time), NUMBER("open", TIME_MAX)));
}

GArray *ledger_job_ids_from_key(Ledger *ledger, const Cluster *cluster, int64_t key)
{
    static const RowField fields[] = {FIELD(KeyedJobId, key, "db_inx"), FIELD(KeyedJobId, id, "id")};
    static const RowLayout layout = {ROWS_OF(KeyedJobId, fields)};
    return query_all(ledger, sql_jobs_ids_from_key, &layout, WITH(CLUSTER(cluster), NUMBER("key", key)));
}

void ledger_add_open_key(Ledger *ledger, const Cluster *cluster, uint64_t key)
{
    query_change(ledger, sql_jobs_add_open_key, WITH(CLUSTER(cluster), NUMBER("key", key)));
}

GArray *ledger_open_keys(Ledger *ledger, const Cluster *cluster)
{
    return query_numbers(ledger, sql_jobs_open_keys, WITH(CLUSTER(cluster)));
}

void ledger_clear_open_keys(Ledger *ledger, const Cluster *cluster)
{
    query_change(ledger, sql_jobs_clear_open_keys, WITH(CLUSTER(cluster)));
}

GArray *ledger_unsettled_keys(Ledger *ledger, const Cluster *cluster, int newest)
{
    return query_numbers(ledger, sql_jobs_unsettled_keys,
                         WITH(CLUSTER(cluster), NUMBER("open", TIME_MAX), NUMBER("newest", newest)));
}

GPtrArray *ledger_edited_jobs(Ledger *ledger, const Cluster *cluster)
{
    GPtrArray *labels = g_ptr_array_new_with_free_func(g_free);
    Query *query = query_start(ledger, sql_jobs_all, &JOB_ROWS, WITH(CLUSTER(cluster)));
    for (StoredJob job; query_next(query, &job);) {
        if (!stored_job_is_intact(&job))
            g_ptr_array_add(labels, g_strdup(job_row_label(&job.row).text));
    }
    ledger_list_edited_steps(ledger, cluster, labels);
    return labels;
}
