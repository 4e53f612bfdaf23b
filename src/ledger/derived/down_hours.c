#include "ledger/derived/down_hours.h"

#include "ledger/sqlite/query.h"
#include "model/outage.h"

typedef struct {
    const char *node;
    int64_t hours; /* a bit for each */
} DownDay;

static const RowField FIELDS[] = {NAME_FIELD(DownDay, node, "node"), FIELD(DownDay, hours, "hours")};
static const RowLayout DOWN_DAYS = {ROWS_OF(DownDay, FIELDS), .table = "down_day", .extra = {"cluster", "day"}};

static int64_t hours_down(const GArray *outages, const Cluster *cluster, Window day)
{
    day.to = MIN(day.to, cluster->horizon);
    int64_t hours = 0;
    FOR_EACH (const Outage, outage, outages) {
        Window down = window_intersect(outage->window, day);
        int64_t hour = (down.from - day.from + HOUR_SECONDS - 1) / HOUR_SECONDS;
        for (; window_contains(down, day.from + hour * HOUR_SECONDS); hour++)
            hours |= INT64_C(1) << hour;
    }
    return hours;
}

void ledger_store_down_hours(Ledger *ledger, const Cluster *cluster, Window day, GHashTable *outages)
{
    query_change(ledger, sql_days_clear_down_hours, WITH(CLUSTER(cluster), NUMBER("day", day.from)));
    GHashTableIter iterator;
    g_hash_table_iter_init(&iterator, outages);
    for (gpointer node = NULL, of_node = NULL; g_hash_table_iter_next(&iterator, &node, &of_node);) {
        DownDay row = {node, hours_down(of_node, cluster, day)};
        if (row.hours != 0)
            ledger_insert(ledger, &DOWN_DAYS, &row, EXTRA(cluster->ledger_id, day.from));
    }
}

bool ledger_down_hours_match(Ledger *ledger, const Cluster *cluster, Window day, GHashTable *outages)
{
    g_autoptr(GArray) stored =
        query_all(ledger, sql_days_down_hours, &DOWN_DAYS, WITH(CLUSTER(cluster), NUMBER("day", day.from)));
    FOR_EACH (const DownDay, row, stored) {
        const GArray *of_node = g_hash_table_lookup(outages, row->node);
        if (of_node == NULL || row->hours == 0 || row->hours != hours_down(of_node, cluster, day))
            return false;
    }
    guint expected = 0;
    GHashTableIter iterator;
    g_hash_table_iter_init(&iterator, outages);
    for (gpointer of_node = NULL; g_hash_table_iter_next(&iterator, NULL, &of_node);)
        expected += hours_down(of_node, cluster, day) != 0;
    return expected == stored->len;
}
