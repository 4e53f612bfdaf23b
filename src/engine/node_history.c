#include "engine/node_history.h"

#include "ledger/audit/findings.h"
#include "ledger/derived/days.h"
#include "ledger/facts/clusters.h"
#include "ledger/facts/events.h"
#include "ledger/facts/nodes.h"
#include "placement/placement.h"

static void report_changes(const EngineSettings *settings, Ledger *ledger, const Cluster *cluster,
                           const GPtrArray *changed, int64_t since)
{
    g_autofree char *nodes = hostlist_compress((const char *const *)changed->pdata, changed->len);
    g_autoptr(GPtrArray) findings = findings_new();
    findings_add(findings, finding_kind(FINDING_INVENTORY_CHANGED), nodes, (Window){since, since + 1}, 0,
                 "the inventory has other GPUs on %s than before; jobs before %s keep the old ones. If the old entry "
                 "was a mistake, run with --correct-inventory",
                 nodes, calendar_format(settings->calendar, since).text);
    ledger_add_findings(ledger, cluster, SCOPE_RECORD, 0, findings, settings->now);
}

void node_history_record(const EngineSettings *settings, Ledger *ledger, const Cluster *cluster, const GArray *today,
                         int64_t last_run_to, bool corrects)
{
    if (today->len == 0)
        return;
    g_autoptr(GArray) history = ledger_node_descriptions(ledger, cluster);
    g_autoptr(GHashTable) latest = g_hash_table_new(NULL, NULL);
    FOR_EACH (NodeDescription, description, history)
        g_hash_table_insert(latest, (gpointer)description->node, description);

    g_autoptr(GPtrArray) changed = g_ptr_array_new();
    for (guint i = 0; i < today->len; i++) {
        NodeDescription description = g_array_index(today, NodeDescription, i);
        const NodeDescription *last = g_hash_table_lookup(latest, description.node);
        g_hash_table_remove(latest, description.node);
        if (last != NULL && !last->retired && last->gres == description.gres &&
            last->partitions == description.partitions)
            continue;
        if (last != NULL && last->gres != description.gres && !corrects)
            g_ptr_array_add(changed, (gpointer)description.node);
        description.since = last == NULL ? 0 : MAX(last->since, corrects ? 0 : last_run_to);
        ledger_store_node_description(ledger, cluster, &description);
    }

    for (guint i = 0; i < history->len; i++) {
        NodeDescription description = g_array_index(history, NodeDescription, i);
        if (g_hash_table_lookup(latest, description.node) != &g_array_index(history, NodeDescription, i) ||
            description.retired)
            continue;
        description.retired = true;
        description.since = MAX(description.since + 1, cluster->horizon);
        ledger_store_node_description(ledger, cluster, &description);
    }
    if (changed->len > 0)
        report_changes(settings, ledger, cluster, changed, last_run_to);
}

static gint compare_event_starts(gconstpointer a, gconstpointer b)
{
    return COMPARE(((const EventRow *)a)->start, ((const EventRow *)b)->start);
}

static Inventory *history_from_facts(Ledger *ledger, const Cluster *cluster)
{
    g_autoptr(GArray) descriptions = ledger_node_descriptions(ledger, cluster);
    g_autoptr(GArray) observed = ledger_observed_capacities(ledger, cluster);
    g_autoptr(GArray) events = ledger_events(ledger, cluster, ALL_TIME);
    g_array_sort(events, compare_event_starts);
    return placement_inventory(descriptions, events, observed);
}

static bool differ_at(const Inventory *a, const Inventory *b, const char *node, int64_t time)
{
    const NodePeriod *left = inventory_node_at(a, node, time);
    const NodePeriod *right = inventory_node_at(b, node, time);
    if (left == NULL || right == NULL)
        return left != right;
    return left->gres != right->gres || left->origin != right->origin;
}

static int64_t first_difference(const Inventory *a, const Inventory *b)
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

void node_history_update(Ledger *ledger, const Cluster *cluster)
{
    g_autoptr(Inventory) stored = ledger_inventory(ledger, cluster);
    g_autoptr(Inventory) history = history_from_facts(ledger, cluster);
    int64_t changed_from = first_difference(stored, history);
    int64_t first_record = ledger_first_record(ledger, cluster);
    ledger_mark_stale(ledger, cluster, (Window){MAX(changed_from, first_record), cluster->horizon}, STALE_ALL);
    ledger_store_inventory(ledger, cluster, history);
}

int64_t node_history_wrong_from(Ledger *ledger, const Cluster *cluster)
{
    g_autoptr(Inventory) stored = ledger_inventory(ledger, cluster);
    g_autoptr(Inventory) history = history_from_facts(ledger, cluster);
    return first_difference(stored, history);
}
