#include "ledger/facts/cpu_windows.h"

#include "base/windows.h"
#include "ledger/sqlite/query.h"

static const RowField FIELDS[] = {TIME_FIELD(Window, from, "time_from"), TIME_FIELD(Window, to, "time_to")};
static const RowLayout WINDOWS = {ROWS_OF(Window, FIELDS), .table = "cpu_window", .extra = {"cluster", "kind"}};

GArray *ledger_cpu_windows(Ledger *ledger, const Cluster *cluster, CpuWindowSet set)
{
    GArray *windows = windows_new(NO_TIME);
    Query *query = query_start(ledger, sql_clusters_cpu_windows, &WINDOWS, WITH(CLUSTER(cluster), NUMBER("kind", set)));
    for (Window window; query_next(query, &window);)
        windows_add(windows, window);
    return windows;
}

void ledger_set_cpu_windows(Ledger *ledger, const Cluster *cluster, CpuWindowSet set, const GArray *windows)
{
    query_change(ledger, sql_clusters_clear_cpu_windows, WITH(CLUSTER(cluster), NUMBER("kind", set)));
    FOR_EACH (const Window, part, windows)
        ledger_insert(ledger, &WINDOWS, part, EXTRA(cluster->ledger_id, set));
}

void ledger_add_cpu_windows(Ledger *ledger, const Cluster *cluster, CpuWindowSet set, const GArray *more)
{
    g_autoptr(GArray) windows = ledger_cpu_windows(ledger, cluster, set);
    FOR_EACH (const Window, part, more)
        windows_add(windows, *part);
    ledger_set_cpu_windows(ledger, cluster, set, windows);
}
