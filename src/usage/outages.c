#include "usage/outages.h"

#include "base/hostlist.h"

/* The start or the end of one event or reservation. */
typedef struct {
    int64_t time;
    bool is_start, is_event;
    gconstpointer row;
} Edge;

static void add_edges(GHashTable *by_node, const char *node, Window window, gconstpointer row, bool is_event)
{
    if (window_seconds(window) == 0)
        return;
    const Edge edges[] = {{window.from, true, is_event, row}, {window.to, false, is_event, row}};
    g_array_append_vals(array_table_get(by_node, node, sizeof(Edge)), edges, G_N_ELEMENTS(edges));
}

static int compare_edges(gconstpointer a, gconstpointer b)
{
    return COMPARE(((const Edge *)a)->time, ((const Edge *)b)->time);
}

static void outage_clear(gpointer outage)
{
    g_ptr_array_unref(((Outage *)outage)->events);
}

static GArray *outages_between(GArray *edges)
{
    GArray *outages = g_array_new(FALSE, FALSE, sizeof(Outage));
    g_array_set_clear_func(outages, outage_clear);
    g_autoptr(GPtrArray) events = g_ptr_array_new();
    g_autoptr(GPtrArray) reservations = g_ptr_array_new();
    g_array_sort(edges, compare_edges);
    for (guint i = 0; i + 1 < edges->len; i++) {
        const Edge *edge = &g_array_index(edges, Edge, i);
        GPtrArray *in_force = edge->is_event ? events : reservations;
        if (edge->is_start)
            g_ptr_array_add(in_force, (gpointer)edge->row);
        else
            g_ptr_array_remove(in_force, (gpointer)edge->row);
        if (edge->time == edge[1].time || events->len + reservations->len == 0)
            continue;
        Outage outage = {{edge->time, edge[1].time},
                         g_ptr_array_sized_new(events->len),
                         reservations->len > 0 ? reservations->pdata[0] : NULL};
        for (guint k = 0; k < events->len; k++)
            g_ptr_array_add(outage.events, events->pdata[k]);
        g_array_append_val(outages, outage);
    }
    return outages;
}

GHashTable *outages_by_node(const GArray *events, const GArray *reservations)
{
    GHashTable *by_node = array_table_new();
    FOR_EACH (const EventRow, event, events) {
        if (event->node != NULL)
            add_edges(by_node, event->node, event_window(event), event, true);
    }
    FOR_EACH (const ReservationRow, row, reservations) {
        g_autoptr(GPtrArray) nodes = g_ptr_array_new();
        if (!reservation_is_maintenance(row) || !hostlist_expand(row->nodelist, nodes, NULL))
            continue;
        for (guint n = 0; n < nodes->len; n++)
            add_edges(by_node, nodes->pdata[n], reservation_window(row), row, false);
    }
    GHashTableIter iterator;
    g_hash_table_iter_init(&iterator, by_node);
    for (gpointer edges = NULL; g_hash_table_iter_next(&iterator, NULL, &edges);)
        g_hash_table_iter_replace(&iterator, outages_between(edges));
    return by_node;
}

static bool is_saving_power(const EventRow *event)
{
    enum { BASE_MASK = 0xf, BASE_DOWN = 1, DRAIN_FLAG = 0x200, FAIL_FLAG = 0x2000 };
    return event_is_power_down(event) && (event->state & BASE_MASK) != BASE_DOWN &&
           (event->state & (DRAIN_FLAG | FAIL_FLAG)) == 0;
}

OutageKind outage_kind(const Outage *outage)
{
    if (outage->maintenance != NULL)
        return OUTAGE_MAINTENANCE;
    FOR_EACH_POINTER (const EventRow, event, outage->events) {
        if (!is_saving_power(event))
            return OUTAGE_UNPLANNED;
    }
    return OUTAGE_POWER_SAVING;
}

OutageRange outages_in(GHashTable *outages, const char *node, Window window)
{
    const GArray *of_node = g_hash_table_lookup(outages, node);
    if (of_node == NULL)
        return (OutageRange){NULL, NULL};
    /* A binary search, since a node that powers down when it is idle has thousands of outages. */
    const Outage *all = (const void *)of_node->data;
    guint first = 0;
    for (guint end = of_node->len; first < end;) {
        guint middle = first + (end - first) / 2;
        if (all[middle].window.to <= window.from)
            first = middle + 1;
        else
            end = middle;
    }
    guint end = first;
    while (end < of_node->len && all[end].window.from < window.to)
        end++;
    return (OutageRange){all + first, all + end};
}
