#include "model/inventory.h"

typedef struct {
    guint first, count; /* in Inventory.periods */
    bool described;
} NodeHistory;

typedef struct {
    int64_t since;
    const TresSet *tres;
} Tracking;

struct Inventory {
    GArray *periods;
    GHashTable *histories; /* interned name to NodeHistory */
    GArray *trackings;     /* by time */
    bool described;
};

static int compare_periods(gconstpointer left, gconstpointer right)
{
    const NodePeriod *a = left, *b = right;
    int order = node_name_compare(a->node, b->node);
    return order != 0 ? order : COMPARE(a->window.from, b->window.from);
}

static int compare_trackings(gconstpointer left, gconstpointer right)
{
    const Tracking *a = left, *b = right;
    return COMPARE(a->since, b->since);
}

static void index_periods(Inventory *inventory)
{
    NodeHistory *history = NULL;
    for (guint i = 0; i < inventory->periods->len; i++) {
        const NodePeriod *period = &g_array_index(inventory->periods, NodePeriod, i);
        if (history == NULL || period[-1].node != period->node) {
            history = g_new0(NodeHistory, 1);
            history->first = i;
            g_hash_table_insert(inventory->histories, (gpointer)period->node, history);
        }
        history->count++;
        if (period->origin == ORIGIN_INVENTORY || period->origin == ORIGIN_HINT)
            history->described = inventory->described = true;
    }
}

Inventory *inventory_new(GArray *periods, const GArray *events)
{
    Inventory *inventory = g_new0(Inventory, 1);
    inventory->periods = periods;
    inventory->histories = g_hash_table_new_full(NULL, NULL, NULL, g_free);
    inventory->trackings = g_array_new(FALSE, FALSE, sizeof(Tracking));
    g_array_sort(periods, compare_periods);
    index_periods(inventory);

    /* A registration lasts until the next one: jobs run on while the controller is away. */
    FOR_EACH (const EventRow, event, events) {
        Tracking tracking = {event->start, event->tres};
        if (event->node == NULL && event->state == 0)
            g_array_append_val(inventory->trackings, tracking);
    }
    g_array_sort(inventory->trackings, compare_trackings);
    return inventory;
}

void inventory_free(Inventory *inventory)
{
    g_array_unref(inventory->periods);
    g_hash_table_unref(inventory->histories);
    g_array_unref(inventory->trackings);
    g_free(inventory);
}

const GArray *inventory_periods(const Inventory *inventory)
{
    return inventory->periods;
}

const NodePeriod *inventory_node_at(const Inventory *inventory, const char *node, int64_t time)
{
    const NodeHistory *history = g_hash_table_lookup(inventory->histories, node);
    if (history == NULL)
        return NULL;
    const NodePeriod *periods = &g_array_index(inventory->periods, NodePeriod, history->first);
    guint low = 0;
    guint high = history->count - 1;
    while (low < high) {
        guint middle = low + (high - low) / 2;
        if (periods[middle].window.to <= time)
            low = middle + 1;
        else
            high = middle;
    }
    return window_contains(periods[low].window, time) ? &periods[low] : NULL;
}

bool inventory_describes(const Inventory *inventory, const char *node)
{
    if (node == NULL)
        return inventory->described;
    const NodeHistory *history = g_hash_table_lookup(inventory->histories, node);
    return history != NULL && history->described;
}

const TresSet *inventory_tracked_at(const Inventory *inventory, int64_t time)
{
    guint begun = 0;
    guint later = inventory->trackings->len;
    while (begun < later) {
        guint middle = begun + (later - begun) / 2;
        if (g_array_index(inventory->trackings, Tracking, middle).since <= time)
            begun = middle + 1;
        else
            later = middle;
    }
    return begun > 0 ? g_array_index(inventory->trackings, Tracking, begun - 1).tres : NULL;
}

int64_t node_period_total(const NodePeriod *period, GresKind kind)
{
    int64_t total = 0;
    for (size_t i = 0; i < period->gres->length; i++) {
        if (period->gres->items[i].tres->kind == kind)
            total += period->gres->items[i].count;
    }
    return total;
}

bool node_period_proves_some(const NodePeriod *period, GresKind kind)
{
    return period != NULL && node_period_total(period, kind) > 0 &&
           (period->origin != ORIGIN_HINT || (kind == GRES_GPU && period->seen_with_gpus));
}
