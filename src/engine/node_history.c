#include "engine/node_history.h"

#include "base/windows.h"
#include "engine/import/observed_capacity.h"
#include "ledger/audit/findings.h"
#include "ledger/derived/days.h"
#include "ledger/facts/clusters.h"
#include "ledger/facts/events.h"
#include "ledger/facts/nodes.h"
#include "placement/placement.h"

#include <inttypes.h>

static gint compare_event_starts(gconstpointer a, gconstpointer b)
{
    return COMPARE(((const EventRow *)a)->start, ((const EventRow *)b)->start);
}

Inventory *node_history_from_facts(Ledger *ledger, const Cluster *cluster, GArray *disagreements)
{
    g_autoptr(GArray) readings = ledger_inventory_readings(ledger, cluster);
    g_autoptr(GArray) descriptions = ledger_node_descriptions(ledger, cluster);
    g_autoptr(GArray) observed = ledger_observed_capacities(ledger, cluster);
    g_autoptr(GArray) events = ledger_events(ledger, cluster, ALL_TIME);
    g_array_sort(events, compare_event_starts);
    return placement_inventory(&(NodeFacts){readings, descriptions, events, observed}, disagreements);
}

/* Adds to `windows` the time in which `other` lacks one of the periods of `one`, or has it differently. */
static void add_unmatched(GArray *windows, const Inventory *one, const Inventory *other)
{
    FOR_EACH (const NodePeriod, period, inventory_periods(one)) {
        /* Jobs of any time get a finding if their node is in no inventory. */
        if (inventory_describes(one, period->node) != inventory_describes(other, period->node))
            windows_add(windows,
                        inventory_describes(one, NULL) == inventory_describes(other, NULL) ? period->window : ALL_TIME);
        for (Window rest = period->window; rest.from < rest.to;) {
            const NodePeriod *match = inventory_node_at(other, period->node, rest.from);
            Window part = {rest.from, match != NULL ? MIN(match->window.to, rest.to) : rest.to};
            if (match == NULL || !node_periods_match(period, match))
                windows_add(windows, part);
            rest.from = part.to;
        }
    }
}

/* The time in which jobs may be placed differently, as in windows.h. */
static GArray *differences(const Inventory *a, const Inventory *b)
{
    GArray *windows = windows_new(NO_TIME);
    add_unmatched(windows, a, b);
    add_unmatched(windows, b, a);
    return windows;
}

/* Only the GPUs, since shards and MPS are not compared. The caller frees it. */
static char *gpu_words(const TresSet *set)
{
    GString *words = g_string_new(NULL);
    for (const TresCount *item = set->items; item < set->items + set->length; item++) {
        if (item->tres->kind == GRES_GPU && item->tres->type != NULL && item->count > 0)
            g_string_append_printf(words, "%s%" PRId64 " %s", words->len > 0 ? ", " : " (", item->count,
                                   item->tres->type);
    }
    if (words->len > 0)
        g_string_append_c(words, ')');
    return g_string_free(words, FALSE);
}

static void add_finding(GPtrArray *findings, const Disagreement *disagreement, Window window, const Calendar *calendar)
{
    bool goes_on = disagreement->window.to == TIME_MAX;
    g_autofree char *registered = gpu_words(disagreement->registered);
    g_autofree char *described = gpu_words(disagreement->described);
    const char *effect = disagreement->has_stand_in
                             ? "An inventory of another date agrees with Slurm, and is used instead"
                             : "The inventory is only a hint for that time, so more of the split by node and type is "
                               "estimated; totals are not affected";
    Finding *finding = findings_add(
        findings, finding_kind(FINDING_INVENTORY_DISAGREES), "inventory", window, 0,
        "from %s %s%s, Slurm registered %" PRId64 " GPUs%s, but the inventory has %" PRId64 "%s. %s",
        calendar_format(calendar, window.from).text, goes_on ? "on" : "to ",
        goes_on ? "" : calendar_format(calendar, window.to).text, tres_set_total(disagreement->registered, GRES_GPU),
        registered, node_period_total(&(NodePeriod){.gres = disagreement->described}, GRES_GPU), described, effect);
    finding_advise(finding, goes_on ? "bring the inventory up to date with every node, or correct its dates" : NULL);
}

void node_history_update(const EngineSettings *settings, Ledger *ledger, const Cluster *cluster, bool from_scratch)
{
    observed_capacities_repair(ledger, cluster, from_scratch);
    g_autoptr(GArray) disagreements = g_array_new(FALSE, FALSE, sizeof(Disagreement));
    g_autoptr(Inventory) history = node_history_from_facts(ledger, cluster, disagreements);
    g_autoptr(Inventory) stored = ledger_inventory(ledger, cluster);
    g_autoptr(GArray) changed = differences(stored, history);
    Window recorded = {ledger_first_record(ledger, cluster), cluster->horizon};
    FOR_EACH (const Window, window, changed)
        ledger_mark_stale(ledger, cluster, window_intersect(*window, recorded), STALE_ALL);
    ledger_store_inventory(ledger, cluster, history);

    g_autoptr(GPtrArray) findings = findings_new();
    FOR_EACH (const Disagreement, disagreement, disagreements) {
        Window window = window_intersect(disagreement->window, (Window){recorded.from, recorded.to + 1});
        if (window_seconds(window) > 0)
            add_finding(findings, disagreement, window, settings->calendar);
    }
    ledger_replace_findings(ledger, cluster, SCOPE_NODES, 0, findings, settings->now);
}

int64_t node_history_wrong_from(Ledger *ledger, const Cluster *cluster)
{
    g_autoptr(Inventory) stored = ledger_inventory(ledger, cluster);
    g_autoptr(Inventory) history = node_history_from_facts(ledger, cluster, NULL);
    g_autoptr(GArray) wrong = differences(stored, history);
    return wrong->len > 0 ? windows_extent(wrong).from : TIME_MAX;
}
