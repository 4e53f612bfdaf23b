#include "ledger/derived/daily_sums.h"

#include "ledger/sqlite/query.h"

static const RowField FIELDS[] = {
    TIME_FIELD(DailySum, day, "day"),
    NAME_FIELD(DailySum, node, "node"),
    FIELD(DailySum, kind, "gres", .limit = GRES_KIND_COUNT - 1),
    NAME_FIELD(DailySum, type, "type"),
    FIELD(DailySum, held.seconds, "seconds"),
    FIELD(DailySum, held.min, "seconds_min"),
    FIELD(DailySum, held.max, "seconds_max"),
    FIELD(DailySum, total_margin.below, "total_below"),
    FIELD(DailySum, total_margin.above, "total_above"),
    FIELD(DailySum, gpu_share_seconds, "gpu_share_seconds"),
    FIELD(DailySum, unknown_share_seconds, "unknown_share_seconds"),
    FIELD(DailySum, measured_seconds, "measured_seconds"),
    FIELD(DailySum, busy_seconds, "busy_seconds"),
};
static const RowLayout SUMS = {ROWS_OF(DailySum, FIELDS), .table = "node_day", .extra = {"cluster"}};

void ledger_visit_daily_sums(Ledger *ledger, const Cluster *cluster, Window window, DailySumVisitor visit,
                             void *context)
{
    Query *query = query_start(ledger, sql_days_sums, &SUMS, WITH(CLUSTER(cluster), WINDOW(window)));
    for (DailySum sum; query_next(query, &sum);)
        visit(&sum, context);
}

void ledger_store_daily_sums(Ledger *ledger, const Cluster *cluster, Window day, GHashTable *sums)
{
    query_change(ledger, sql_days_clear_sums, WITH(CLUSTER(cluster), NUMBER("day", day.from)));
    GHashTableIter iterator;
    g_hash_table_iter_init(&iterator, sums);
    for (gpointer sum = NULL; g_hash_table_iter_next(&iterator, &sum, NULL);)
        ledger_insert(ledger, &SUMS, sum, EXTRA(cluster->ledger_id));
}
