#include "ledger/facts/slurm_usage.h"

#include "ledger/facts/clusters.h"
#include "ledger/sqlite/query.h"
#include "model/cpus.h"

static const RowField USAGE_FIELDS[] = {
    FIELD(UsageRow, grain, "grain"),
    TIME_FIELD(UsageRow, start, "time_start"),
    FIELD(UsageRow, tres, "tres"),
    FIELD(UsageRow, created, "creation_time"),
    FIELD(UsageRow, modified, "mod_time"),
    FIELD(UsageRow, count, "count"),
    FIELD(UsageRow, allocated, "allocated"),
    FIELD(UsageRow, down, "down"),
    FIELD(UsageRow, planned_down, "planned_down"),
    FIELD(UsageRow, idle, "idle"),
    FIELD(UsageRow, planned, "planned"),
    FIELD(UsageRow, overcommitted, "overcommitted"),
    FIELD(UsageRow, deleted, "deleted"),
    FIELD(UsageRow, release, "release"),
    FIELD(UsageRow, seen, "seen"),
};
static const RowLayout USAGE = {ROWS_OF(UsageRow, USAGE_FIELDS), .table = "slurm_usage", .extra = {"cluster"},
                                .replaces = true};

enum { FIRST_CPU_GRAIN = GRAIN_COUNT };

Grain stored_grain(Grain grain, const Tres *tres)
{
    return (Grain)(grain + (tres_is_gres(tres) ? 0 : FIRST_CPU_GRAIN));
}

unsigned stored_grain_count(const Cluster *cluster)
{
    return cluster->with_cpus ? FIRST_CPU_GRAIN + GRAIN_COUNT : GRAIN_COUNT;
}

static gint compare_sums(gconstpointer a, gconstpointer b)
{
    return COMPARE(((const UsageRow *)a)->start, ((const UsageRow *)b)->start);
}

GArray *ledger_slurm_usage(Ledger *ledger, const Cluster *cluster, Grain grain, Window window)
{
    GArray *rows =
        query_all(ledger, sql_slurm_usage_rows, &USAGE, WITH(CLUSTER(cluster), NUMBER("grain", grain), WINDOW(window)));
    if (!cluster->with_cpus)
        return rows;
    Query *query = query_start(ledger, sql_slurm_usage_rows, &USAGE,
                               WITH(CLUSTER(cluster), NUMBER("grain", FIRST_CPU_GRAIN + grain), WINDOW(window)));
    for (UsageRow row; query_next(query, &row);) {
        row.grain = grain;
        usage_row_count_planned_as_idle(&row);
        g_array_append_val(rows, row);
    }
    g_array_sort(rows, compare_sums);
    return rows;
}

Window ledger_usage_extent(Ledger *ledger, const Cluster *cluster)
{
    const Parameter *hours = WITH(CLUSTER(cluster), NUMBER("grain", cluster->with_cpus ? FIRST_CPU_GRAIN : 0));
    int64_t first = query_number(ledger, sql_slurm_usage_first_hour, hours, -1);
    int64_t last = query_number(ledger, sql_slurm_usage_last_hour, hours, -1);
    if (first < 0 || last > TIME_MAX)
        return NO_TIME;
    return (Window){first, calendar_period(ledger_calendar(ledger), GRAIN_HOUR, last).to};
}

GArray *ledger_newest_usage_hours(Ledger *ledger, const Cluster *cluster, int64_t time, int64_t count)
{
    return query_numbers(ledger, sql_slurm_usage_newest_hours,
                         WITH(CLUSTER(cluster), NUMBER("time", time), NUMBER("count", count)));
}

UsageTables *ledger_usage_tables(Ledger *ledger, const Cluster *cluster, Window window)
{
    UsageTables *tables = g_new(UsageTables, 1);
    *tables = (UsageTables){.cluster = cluster,
                            .calendar = ledger_calendar(ledger),
                            .extent = ledger_usage_extent(ledger, cluster),
                            .coverage = ledger_coverage(ledger, cluster, ALL_TIME)};
    for (Grain grain = 0; grain < GRAIN_COUNT; grain++)
        tables->rows[grain] = ledger_slurm_usage(ledger, cluster, grain, window);
    return tables;
}

void usage_tables_free(UsageTables *tables)
{
    for (Grain grain = 0; grain < GRAIN_COUNT; grain++)
        g_array_unref(tables->rows[grain]);
    g_array_unref(tables->coverage);
    g_free(tables);
}

bool ledger_find_slurm_usage(Ledger *ledger, const Cluster *cluster, const UsageRow *like, UsageRow *found)
{
    int64_t tres = ledger_name_id(ledger, like->tres->name);
    bool is_known = query_one(ledger, sql_slurm_usage_row, &USAGE,
                              WITH(CLUSTER(cluster), NUMBER("grain", stored_grain(like->grain, like->tres)),
                                   NUMBER("start", like->start), NUMBER("tres", tres)),
                              found);
    found->grain = like->grain;
    return is_known;
}

void ledger_store_slurm_usage(Ledger *ledger, const Cluster *cluster, const UsageRow *row, int64_t run)
{
    UsageRow stored = *row;
    stored.seen = run;
    stored.grain = stored_grain(row->grain, row->tres);
    ledger_insert(ledger, &USAGE, &stored, EXTRA(cluster->ledger_id));
}

GArray *ledger_undated_usage(Ledger *ledger, const Cluster *cluster)
{
    GArray *rows = query_all(ledger, sql_archives_undated_usage, &USAGE, WITH(CLUSTER(cluster)));
    FOR_EACH (UsageRow, row, rows)
        row->grain %= GRAIN_COUNT;
    return rows;
}

static GArray *remove_unseen(Ledger *ledger, const Cluster *cluster, unsigned grain, Window window, int64_t run)
{
    const Parameter *unseen = WITH(CLUSTER(cluster), NUMBER("grain", grain), WINDOW(window), NUMBER("run", run));
    GArray *starts = query_numbers(ledger, sql_slurm_usage_unseen_starts, unseen);
    FOR_EACH (const int64_t, start, starts)
        query_change(ledger, sql_slurm_usage_delete_unseen,
                     WITH(CLUSTER(cluster), NUMBER("grain", grain), NUMBER("start", *start), NUMBER("run", run)));
    query_change(ledger, sql_slurm_usage_mark_gone, unseen);
    return starts;
}

GArray *ledger_remove_unseen_usage(Ledger *ledger, const Cluster *cluster, Grain grain, Window window, int64_t run)
{
    if (cluster->with_cpus)
        g_array_unref(remove_unseen(ledger, cluster, FIRST_CPU_GRAIN + grain, window, run));
    return remove_unseen(ledger, cluster, grain, window, run);
}
