#include "ledger/nodes.h"

#include "ledger/clusters.h"
#include "ledger/days.h"
#include "ledger/history.h"
#include "ledger/query.h"

GArray *ledger_node_descriptions(Ledger *ledger, const Cluster *cluster)
{
    GArray *descriptions = g_array_new(FALSE, FALSE, sizeof(NodeDescription));
    Query *query = query_for_cluster(ledger, sql_nodes_descriptions, cluster);
    while (query_next(query)) {
        NodeDescription description = {
            .node = query_name(query, 0),
            .gres = query_tres_set(query, 1),
            .partitions = query_interned(query, 2),
            .since = query_time(query, 3),
            .retired = query_int(query, 4) != 0,
        };
        g_array_append_val(descriptions, description);
    }
    return descriptions;
}

static void store_description(Ledger *ledger, const Cluster *cluster, const NodeDescription *description)
{
    Query *query = query_for_cluster(ledger, sql_nodes_describe, cluster);
    query_bind_int(query, ":node", ledger_name_id(ledger, description->node));
    query_bind_int(query, ":since", description->since);
    query_bind_int(query, ":gres", ledger_tres_set_id(ledger, description->gres));
    query_bind_text(query, ":partitions", description->partitions);
    query_bind_int(query, ":retired", description->retired);
    query_run(query);
}

GPtrArray *ledger_describe_nodes(Ledger *ledger, const Cluster *cluster, const GArray *today, Window unseen,
                                 bool corrects)
{
    g_autoptr(GArray) history = ledger_node_descriptions(ledger, cluster);
    g_autoptr(GHashTable) latest = g_hash_table_new(NULL, NULL);
    for (guint i = 0; i < history->len; i++) {
        NodeDescription *description = &g_array_index(history, NodeDescription, i);
        g_hash_table_insert(latest, (gpointer)description->node, description);
    }

    GPtrArray *changed = g_ptr_array_new();
    for (guint i = 0; i < today->len; i++) {
        NodeDescription description = g_array_index(today, NodeDescription, i);
        const NodeDescription *last = g_hash_table_lookup(latest, description.node);
        g_hash_table_remove(latest, description.node);
        if (last != NULL && !last->retired && last->gres == description.gres &&
            last->partitions == description.partitions)
            continue;
        if (last != NULL && last->gres != description.gres && !corrects)
            g_ptr_array_add(changed, (gpointer)description.node);
        description.since = last == NULL ? 0 : MAX(last->since, corrects ? 0 : unseen.from);
        store_description(ledger, cluster, &description);
    }

    for (guint i = 0; i < history->len; i++) {
        NodeDescription description = g_array_index(history, NodeDescription, i);
        if (g_hash_table_lookup(latest, description.node) != &g_array_index(history, NodeDescription, i) ||
            description.retired)
            continue;
        description.retired = true;
        description.since = MAX(description.since + 1, unseen.to);
        store_description(ledger, cluster, &description);
    }
    return changed;
}

static bool differ_at(const Inventory *a, const Inventory *b, const char *node, int64_t time)
{
    const NodePeriod *left = inventory_node_at(a, node, time);
    const NodePeriod *right = inventory_node_at(b, node, time);
    if (left == NULL || right == NULL)
        return left != right;
    return left->gres != right->gres || left->origin != right->origin;
}

int64_t inventories_differ_from(const Inventory *a, const Inventory *b)
{
    int64_t first = TIME_MAX;
    const GArray *const both[] = {inventory_periods(a), inventory_periods(b)};
    for (size_t side = 0; side < G_N_ELEMENTS(both); side++) {
        for (guint i = 0; i < both[side]->len; i++) {
            const NodePeriod *period = &g_array_index(both[side], NodePeriod, i);
            if (period->window.from < first && differ_at(a, b, period->node, period->window.from))
                first = period->window.from;
            if (period->window.to < first && differ_at(a, b, period->node, period->window.to))
                first = period->window.to;
        }
    }
    return first;
}

static void store_period(Ledger *ledger, const Cluster *cluster, const NodePeriod *period)
{
    int64_t node = ledger_name_id(ledger, period->node);
    Query *query = query_for_cluster(ledger, sql_nodes_add_period, cluster);
    query_bind_int(query, ":node", node);
    query_bind_window(query, period->window);
    query_bind_int(query, ":gres", ledger_tres_set_id(ledger, period->gres));
    query_bind_text(query, ":partitions", period->partitions);
    query_bind_int(query, ":origin", period->origin);
    query_run(query);
    for (size_t i = 0; i < period->gres->length; i++) {
        const TresCount *item = &period->gres->items[i];
        query = query_for_cluster(ledger, sql_nodes_add_capacity, cluster);
        query_bind_int(query, ":node", node);
        query_bind_int(query, ":time", period->window.from);
        query_bind_int(query, ":gres", item->tres->kind);
        query_bind_int(query, ":type", ledger_name_id(ledger, item->tres->type));
        query_bind_int(query, ":count", item->count);
        query_run(query);
    }
}

void ledger_store_inventory(Ledger *ledger, const Cluster *cluster, const Inventory *inventory)
{
    g_autoptr(Inventory) stored = ledger_inventory(ledger, cluster);
    int64_t from = MAX(inventories_differ_from(stored, inventory), ledger_first_record(ledger, cluster));
    ledger_mark_stale(ledger, cluster, (Window){from, cluster->horizon}, STALE_ALL);

    query_run(query_for_cluster(ledger, sql_nodes_clear_periods, cluster));
    query_run(query_for_cluster(ledger, sql_nodes_clear_capacity, cluster));
    const GArray *periods = inventory_periods(inventory);
    for (guint i = 0; i < periods->len; i++)
        store_period(ledger, cluster, &g_array_index(periods, NodePeriod, i));
}
