#include "ledger/history.h"

#include "ledger/query.h"

static void read_events(Query *query, FactBatch *batch)
{
    while (query_next(query)) {
        EventRow event = {
            .node = query_name(query, 0),
            .start = query_time(query, 1),
            .end = query_time(query, 2),
            .state = (uint32_t)query_int(query, 3),
            .tres = query_tres_set(query, 4),
            .cluster_nodes = g_string_chunk_insert_const(batch->text, query_text(query, 5)),
            .reason = g_string_chunk_insert_const(batch->text, query_text(query, 6)),
        };
        g_array_append_val(batch->events, event);
    }
}

static gint compare_events(gconstpointer a, gconstpointer b)
{
    const EventRow *left = a;
    const EventRow *right = b;
    if (left->node != right->node)
        return g_strcmp0(left->node, right->node);
    return (left->start > right->start) - (left->start < right->start);
}

FactBatch *ledger_events(Ledger *ledger, const Cluster *cluster, Window window)
{
    FactBatch *batch = fact_batch_new(cluster->name);
    Query *query = query_for_cluster(ledger, sql_history_events, cluster);
    query_bind_window(query, window);
    read_events(query, batch);
    g_array_sort(batch->events, compare_events);

    query = query_for_cluster(ledger, sql_history_reservations, cluster);
    query_bind_window(query, window);
    while (query_next(query)) {
        ReservationRow reservation = {
            .id = (uint32_t)query_int(query, 0),
            .start = query_time(query, 1),
            .end = query_time(query, 2),
            .forced_start = query_time(query, 3),
            .flags = (uint64_t)query_int(query, 4),
            .tres = query_tres_set(query, 5),
            .name = g_string_chunk_insert_const(batch->text, query_text(query, 6)),
            .nodelist = g_string_chunk_insert_const(batch->text, query_text(query, 7)),
            .associations = g_string_chunk_insert_const(batch->text, query_text(query, 8)),
        };
        g_array_append_val(batch->reservations, reservation);
    }
    return batch;
}

static Query *start_usage_query(Ledger *ledger, const char *sql, const Cluster *cluster, Grain grain, Window window)
{
    Query *query = query_for_cluster(ledger, sql, cluster);
    query_bind_int(query, ":grain", grain);
    query_bind_window(query, window);
    return query;
}

GArray *ledger_usage(Ledger *ledger, const Cluster *cluster, Grain grain, Window window)
{
    GArray *rows = g_array_new(FALSE, FALSE, sizeof(UsageRow));
    Query *query = start_usage_query(ledger, sql_history_usage, cluster, grain, window);
    while (query_next(query)) {
        UsageRow row = {
            .grain = grain,
            .start = query_time(query, 0),
            .tres = query_tres(query, 1),
            .created = query_int(query, 2),
            .modified = query_int(query, 3),
            .count = query_int(query, 4),
            .allocated = query_int(query, 5),
            .down = query_int(query, 6),
            .planned_down = query_int(query, 7),
            .idle = query_int(query, 8),
            .planned = query_int(query, 9),
            .overcommitted = query_int(query, 10),
            .deleted = query_int(query, 11) != 0,
            .release = (Release)query_int(query, 12),
        };
        g_array_append_val(rows, row);
    }
    return rows;
}

GArray *ledger_account_usage(Ledger *ledger, const Cluster *cluster, Grain grain, Window window)
{
    GArray *rows = g_array_new(FALSE, FALSE, sizeof(AccountUsageRow));
    Query *query = start_usage_query(ledger, sql_history_account_usage, cluster, grain, window);
    while (query_next(query)) {
        AccountUsageRow row = {
            .grain = grain,
            .start = query_time(query, 0),
            .association = (uint32_t)query_int(query, 1),
            .tres = query_tres(query, 2),
            .modified = query_int(query, 3),
            .allocated = query_int(query, 4),
        };
        g_array_append_val(rows, row);
    }
    return rows;
}

Window ledger_usage_extent(Ledger *ledger, const Cluster *cluster)
{
    const Calendar *calendar = ledger_calendar(ledger);
    Window extent = {0, 0};
    Query *query = query_for_cluster(ledger, sql_history_usage_extent, cluster);
    while (query_next(query)) {
        if (!query_is_null(query, 0))
            extent = (Window){query_time(query, 0), calendar_period(calendar, GRAIN_HOUR, query_time(query, 1)).to};
    }
    return extent;
}

int64_t ledger_oldest_event_end(Ledger *ledger, const Cluster *cluster)
{
    int64_t end = 0;
    Query *query = query_for_cluster(ledger, sql_history_oldest_event_end, cluster);
    while (query_next(query))
        end = query_time(query, 0);
    return end;
}

GArray *ledger_associations(Ledger *ledger, const Cluster *cluster)
{
    GArray *rows = g_array_new(FALSE, FALSE, sizeof(AssociationRow));
    Query *query = query_for_cluster(ledger, sql_history_associations, cluster);
    while (query_next(query)) {
        AssociationRow row = {
            .id = (uint32_t)query_int(query, 0),
            .account = query_interned(query, 1),
            .user = query_interned(query, 2),
            .partition = query_interned(query, 3),
            .parent = query_interned(query, 4),
            .lineage = query_interned(query, 5),
            .left = (int32_t)query_int(query, 6),
            .right = (int32_t)query_int(query, 7),
            .deleted = query_int(query, 8) != 0,
        };
        g_array_append_val(rows, row);
    }
    return rows;
}

GArray *ledger_account_parents(Ledger *ledger, const Cluster *cluster)
{
    GArray *parents = g_array_new(FALSE, FALSE, sizeof(AccountParent));
    Query *query = query_for_cluster(ledger, sql_history_account_parents, cluster);
    while (query_next(query)) {
        AccountParent parent = {query_interned(query, 0), query_interned(query, 1), query_time(query, 2)};
        g_array_append_val(parents, parent);
    }
    return parents;
}

Inventory *ledger_inventory(Ledger *ledger, const Cluster *cluster)
{
    GArray *periods = g_array_new(FALSE, FALSE, sizeof(NodePeriod));
    Query *query = query_for_cluster(ledger, sql_nodes_periods, cluster);
    while (query_next(query)) {
        NodePeriod period = {
            .node = query_name(query, 0),
            .window = {query_time(query, 1), query_time(query, 2)},
            .gres = query_tres_set(query, 3),
            .partitions = query_interned(query, 4),
            .origin = (NodeOrigin)query_bounded(query, 5, ORIGIN_JOBS),
        };
        g_array_append_val(periods, period);
    }
    g_autoptr(FactBatch) batch = fact_batch_new(cluster->name);
    read_events(query_for_cluster(ledger, sql_history_cluster_events, cluster), batch);
    return inventory_new(periods, batch->events);
}
