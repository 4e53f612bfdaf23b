#include "ledger/facts/slurm_usage.h"

#include "ledger/facts/clusters.h"
#include "ledger/sqlite/query.h"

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

static const RowField ACCOUNT_USAGE_FIELDS[] = {
    FIELD(AccountUsageRow, grain, "grain"),
    TIME_FIELD(AccountUsageRow, start, "time_start"),
    FIELD(AccountUsageRow, association, "association"),
    FIELD(AccountUsageRow, tres, "tres"),
    FIELD(AccountUsageRow, modified, "mod_time"),
    FIELD(AccountUsageRow, allocated, "allocated"),
};
static const RowLayout ACCOUNT_USAGE = {ROWS_OF(AccountUsageRow, ACCOUNT_USAGE_FIELDS), .table = "slurm_account_usage",
                                        .extra = {"cluster", "seen", "checksum"}, .replaces = true};

GArray *ledger_slurm_usage(Ledger *ledger, const Cluster *cluster, Grain grain, Window window)
{
    return query_all(ledger, sql_slurm_usage_rows, &USAGE,
                     WITH(CLUSTER(cluster), NUMBER("grain", grain), WINDOW(window)));
}

GArray *ledger_account_usage(Ledger *ledger, const Cluster *cluster, Grain grain, Window window)
{
    return query_all(ledger, sql_slurm_usage_account_rows, &ACCOUNT_USAGE,
                     WITH(CLUSTER(cluster), NUMBER("grain", grain), WINDOW(window)));
}

Window ledger_usage_extent(Ledger *ledger, const Cluster *cluster)
{
    int64_t first = query_number(ledger, sql_slurm_usage_first_hour, WITH(CLUSTER(cluster)), -1);
    int64_t last = query_number(ledger, sql_slurm_usage_last_hour, WITH(CLUSTER(cluster)), -1);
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
    return query_one(
        ledger, sql_slurm_usage_row, &USAGE,
        WITH(CLUSTER(cluster), NUMBER("grain", like->grain), NUMBER("start", like->start), NUMBER("tres", tres)),
        found);
}

void ledger_store_slurm_usage(Ledger *ledger, const Cluster *cluster, const UsageRow *row, int64_t run)
{
    UsageRow stored = *row;
    stored.seen = run;
    ledger_insert(ledger, &USAGE, &stored, EXTRA(cluster->ledger_id));
}

/* Version 1, which is the column's default. It takes one byte, and SQL can check it. */
static int64_t account_checksum(Ledger *ledger, const AccountUsageRow *row)
{
    int64_t tres = ledger_name_id(ledger, row->tres->name);
    return (row->start + row->association + tres + row->modified + row->allocated % 127) % 127;
}

void ledger_store_account_usage(Ledger *ledger, const Cluster *cluster, const AccountUsageRow *row, int64_t run)
{
    ledger_insert(ledger, &ACCOUNT_USAGE, row, EXTRA(cluster->ledger_id, run, account_checksum(ledger, row)));
}

bool ledger_merge_account_usage(Ledger *ledger, const Cluster *cluster, const AccountUsageRow *row, bool is_dated)
{
    int64_t tres = ledger_name_id(ledger, row->tres->name);
    return query_change(ledger, sql_archives_merge_account_usage,
                        WITH(CLUSTER(cluster), NUMBER("grain", row->grain), NUMBER("start", row->start),
                             NUMBER("association", row->association), NUMBER("tres", tres),
                             NUMBER("modified", row->modified), NUMBER("allocated", row->allocated),
                             NUMBER("checksum", account_checksum(ledger, row)), NUMBER("is_dated", is_dated))) > 0;
}

GArray *ledger_undated_usage(Ledger *ledger, const Cluster *cluster)
{
    return query_all(ledger, sql_archives_undated_usage, &USAGE, WITH(CLUSTER(cluster)));
}

GArray *ledger_remove_unseen_usage(Ledger *ledger, const Cluster *cluster, Grain grain, Window window, int64_t run)
{
    const Parameter *unseen = WITH(CLUSTER(cluster), NUMBER("grain", grain), WINDOW(window), NUMBER("run", run));
    GArray *starts = query_numbers(ledger, sql_slurm_usage_unseen_starts, unseen);
    FOR_EACH (const int64_t, start, starts)
        query_change(ledger, sql_slurm_usage_delete_unseen,
                     WITH(CLUSTER(cluster), NUMBER("grain", grain), NUMBER("start", *start), NUMBER("run", run)));
    query_change(ledger, sql_slurm_usage_delete_unseen_of_accounts, unseen);
    query_change(ledger, sql_slurm_usage_mark_gone, unseen);
    return starts;
}
