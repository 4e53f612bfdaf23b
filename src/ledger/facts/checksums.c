#include "ledger/facts/checksums.h"

#include "ledger/sqlite/query.h"

static const RowField RANGE_FIELDS[] = {
    FIELD(KeyRange, first, "first_key"),       FIELD(KeyRange, last, "last_key"),
    FIELD(KeyRange, rows, "row_count"),        FIELD(KeyRange, checksum, "checksum"),
    FIELD(KeyRange, checked_by, "checked_by"),
};
static const RowLayout RANGES = {ROWS_OF(KeyRange, RANGE_FIELDS), .table = "key_range", .extra = {"cluster"},
                                 .replaces = true};

static const RowField DAY_FIELDS[] = {TIME_FIELD(DayChecksum, day, "day"), FIELD(DayChecksum, checksum, "checksum")};
static const RowLayout DAYS = {ROWS_OF(DayChecksum, DAY_FIELDS), .table = "day_checksum", .extra = {"cluster"},
                               .replaces = true};

GArray *ledger_key_ranges(Ledger *ledger, const Cluster *cluster)
{
    return query_all(ledger, sql_clusters_key_ranges, &RANGES, WITH(CLUSTER(cluster)));
}

void ledger_store_key_range(Ledger *ledger, const Cluster *cluster, const KeyRange *range)
{
    ledger_insert(ledger, &RANGES, range, EXTRA(cluster->ledger_id));
}

void ledger_forget_key_ranges(Ledger *ledger, const Cluster *cluster)
{
    query_change(ledger, sql_clusters_clear_key_ranges, WITH(CLUSTER(cluster)));
}

GArray *ledger_day_checksums(Ledger *ledger, const Cluster *cluster)
{
    return query_all(ledger, sql_clusters_day_checksums, &DAYS, WITH(CLUSTER(cluster)));
}

void ledger_store_day_checksum(Ledger *ledger, const Cluster *cluster, const DayChecksum *day)
{
    ledger_insert(ledger, &DAYS, day, EXTRA(cluster->ledger_id));
}

void ledger_forget_day_checksums(Ledger *ledger, const Cluster *cluster, Window window)
{
    query_change(ledger, sql_clusters_clear_day_checksums, WITH(CLUSTER(cluster), WINDOW(window)));
}
