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

int64_t ledger_add_job(Ledger *ledger, const Cluster *cluster, const JobRow *row)
{
    StoredJob job = {ledger_last_job_id(ledger) + 1, PRESENCE_IN_SOURCE, *row, .cluster = cluster->ledger_id};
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

void ledger_remove_job(Ledger *ledger, int64_t id)
{
    const char *const deletions[] = {sql_jobs_delete_holdings, sql_jobs_delete_steps, sql_jobs_delete_suspensions,
                                     sql_jobs_delete};
    for (size_t i = 0; i < G_N_ELEMENTS(deletions); i++)
        query_change(ledger, deletions[i], WITH(NUMBER("job", id)));
}

int64_t ledger_largest_job_key(Ledger *ledger, const Cluster *cluster)
{
    return query_number(ledger, sql_jobs_largest_key, WITH(CLUSTER(cluster)), INT64_MIN);
}

GArray *ledger_job_ids_in(Ledger *ledger, const Cluster *cluster, Window window)
{
    return query_numbers(ledger, sql_jobs_ids_in_window, WITH(CLUSTER(cluster), WINDOW(window)));
}

bool ledger_has_later_row(Ledger *ledger, const Cluster *cluster, const JobRow *row, int64_t after)
{
    return query_number(
               ledger, sql_jobs_has_later_row,
               WITH(CLUSTER(cluster), NUMBER("job_id", row->id), NUMBER("submit", row->submit), NUMBER("after", after)),
               0) != 0;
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

bool ledger_is_open_key(Ledger *ledger, const Cluster *cluster, uint64_t key)
{
    return query_number(ledger, sql_jobs_is_open_key, WITH(CLUSTER(cluster), NUMBER("key", key)), 0) != 0;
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
