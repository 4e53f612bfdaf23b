#include "ledger/facts/archives.h"

#include "ledger/sqlite/query.h"

static const RowField FILE_FIELDS[] = {FIELD(StoredArchive, stamp, "stamp"), FIELD(StoredArchive, digest, "digest"),
                                       FIELD(StoredArchive, path, "path")};
static const RowLayout FILES = {ROWS_OF(StoredArchive, FILE_FIELDS), .table = "archive_file", .extra = {"run"},
                                .replaces = true};

static const RowField STEP_FIELDS[] = {
    FIELD(StepRow, job_key, "db_inx"),
    TIME_FIELD(StepRow, start, "time_start"),
    FIELD(StepRow, id, "step_id"),
    FIELD(StepRow, het_component, "het_component"),
    TIME_FIELD(StepRow, end, "time_end"),
    FIELD(StepRow, tres, "tres"),
    INTERNED_FIELD(StepRow, nodelist, "nodelist"),
};
static const RowLayout WAITING_STEPS = {ROWS_OF(StepRow, STEP_FIELDS), .table = "waiting_step", .extra = {"cluster"},
                                        .replaces = true};

void ledger_list_archives(Ledger *ledger, GHashTable *stamps, GHashTable *digests)
{
    Query *query = query_start(ledger, sql_archives_files, &FILES, NULL);
    for (StoredArchive file; query_next(query, &file);) {
        g_hash_table_add(stamps, g_strdup(file.stamp));
        g_hash_table_add(digests, g_strdup(file.digest));
    }
}

void ledger_forget_archives(Ledger *ledger)
{
    query_change(ledger, sql_archives_forget_files, NULL);
}

void ledger_add_archive(Ledger *ledger, const StoredArchive *file, int64_t run)
{
    ledger_insert(ledger, &FILES, file, EXTRA(run));
}

bool ledger_has_other_source(Ledger *ledger, const char *description)
{
    return query_number(ledger, sql_archives_run_from_other_source, WITH(TEXT("source", description)), 0) != 0;
}

GArray *ledger_key_holders(Ledger *ledger, const Cluster *cluster, int64_t key, int64_t limit)
{
    static const RowField fields[] = {
        FIELD(KeyHolder, key, "db_inx"),
        FIELD(KeyHolder, id, "id"),
        TIME_FIELD(KeyHolder, submit, "time_submit"),
        TIME_FIELD(KeyHolder, start, "time_start"),
        TIME_FIELD(KeyHolder, end, "time_end"),
        FIELD(KeyHolder, state, "state"),
        FIELD(KeyHolder, tres, "tres"),
        FIELD(KeyHolder, release, "release"),
    };
    static const RowLayout layout = {ROWS_OF(KeyHolder, fields)};
    return query_all(ledger, sql_archives_jobs_by_key, &layout,
                     WITH(CLUSTER(cluster), NUMBER("key", key), NUMBER("limit", limit)));
}

void ledger_add_waiting_step(Ledger *ledger, const Cluster *cluster, const StepRow *step)
{
    ledger_insert(ledger, &WAITING_STEPS, step, EXTRA(cluster->ledger_id));
}

bool ledger_has_waiting_steps(Ledger *ledger, const Cluster *cluster)
{
    return query_number(ledger, sql_archives_any_waiting_step, WITH(CLUSTER(cluster)), 0) != 0;
}

GArray *ledger_take_waiting_steps(Ledger *ledger, const Cluster *cluster, int64_t first, int64_t last)
{
    GArray *steps = query_all(ledger, sql_archives_waiting_steps, &WAITING_STEPS,
                              WITH(CLUSTER(cluster), NUMBER("first", first), NUMBER("last", last)));
    FOR_EACH (const StepRow, step, steps)
        query_change(ledger, sql_archives_delete_waiting_step,
                     WITH(CLUSTER(cluster), NUMBER("key", step->job_key), NUMBER("start", step->start),
                          NUMBER("id", step->id), NUMBER("component", step->het_component)));
    return steps;
}

bool ledger_reservation_is_in_source(Ledger *ledger, const Cluster *cluster, const ReservationRow *like)
{
    return query_number(ledger, sql_archives_reservation_is_in_source,
                        WITH(CLUSTER(cluster), NUMBER("id", like->id), NUMBER("start", like->start)), 0) != 0;
}
