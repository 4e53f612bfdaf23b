/* The Down and Planned Down columns, node by node. */
#include "reconcile/replay/replay.h"

#include "reconcile/replay/rollup.h"

/* One of the three pointers is set. */
typedef struct {
    int64_t time;
    int64_t sign; /* 1 where it begins, -1 where it ends */
    const EventRow *event;
    const Reservation *maintenance;
    const Holding *holding;
} Edge;

/* One node, as the sweep over its edges goes through the day. */
typedef struct {
    Worksheet *sheet;
    const char *node;
    GPtrArray *events, *maintenance; /* those in force, oldest first */
    int64_t *held;                   /* for each TRES */
} NodeState;

static void add_edges(const Worksheet *sheet, GArray *edges, Window window, Edge edge)
{
    window = window_intersect(window, sheet->facts->day);
    if (window_seconds(window) == 0)
        return;
    Edge pair[] = {edge, edge};
    pair[0].time = window.from;
    pair[0].sign = 1;
    pair[1].time = window.to;
    pair[1].sign = -1;
    g_array_append_vals(edges, pair, G_N_ELEMENTS(pair));
}

static GArray *edges_of(GHashTable *by_node, const char *node)
{
    GArray *edges = g_hash_table_lookup(by_node, node);
    if (edges == NULL) {
        edges = g_array_new(FALSE, FALSE, sizeof(Edge));
        g_hash_table_insert(by_node, (gpointer)node, edges);
    }
    return edges;
}

/* From each node that has an event or is under maintenance to its Edge array. */
static GHashTable *collect_edges(const Worksheet *sheet)
{
    const DayFacts *facts = sheet->facts;
    GHashTable *by_node = g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)g_array_unref);
    for (guint i = 0; i < facts->events->len; i++) {
        const EventRow *event = &g_array_index(facts->events, EventRow, i);
        if (event->node != NULL)
            add_edges(sheet, edges_of(by_node, event->node), event_window(event), (Edge){.event = event});
    }
    for (guint i = 0; i < sheet->reservations->len; i++) {
        const Reservation *reservation = sheet->reservations->pdata[i];
        for (guint n = 0; reservation_is_maintenance(reservation) && n < reservation->nodes->len; n++)
            add_edges(sheet, edges_of(by_node, reservation->nodes->pdata[n]), reservation->window,
                      (Edge){.maintenance = reservation});
    }
    for (size_t i = 0; g_hash_table_size(by_node) > 0 && i < facts->job_count; i++) {
        const Job *job = facts->jobs[i];
        for (size_t h = 0; h < job->holding_count; h++) {
            const Holding *holding = &job->holdings[h];
            GArray *edges = g_hash_table_lookup(by_node, holding->node);
            if (edges != NULL)
                add_edges(sheet, edges, job_counted_span(sheet, job), (Edge){.holding = holding});
        }
    }
    return by_node;
}

static int compare_edges(gconstpointer a, gconstpointer b)
{
    int64_t first = ((const Edge *)a)->time;
    int64_t second = ((const Edge *)b)->time;
    return (first > second) - (first < second);
}

static void apply_edge(NodeState *state, const Edge *edge)
{
    if (edge->holding != NULL) {
        for (size_t t = 0; t < state->sheet->tres_count; t++) {
            const Tres *tres = state->sheet->tres[t];
            if (tres->kind == edge->holding->kind && (tres->type == NULL || tres->type == edge->holding->type))
                state->held[t] += edge->sign * edge->holding->count;
        }
        return;
    }
    GPtrArray *list = edge->event != NULL ? state->events : state->maintenance;
    gpointer item = edge->event != NULL ? (gpointer)edge->event : (gpointer)edge->maintenance;
    if (edge->sign > 0)
        g_ptr_array_add(list, item);
    else
        g_ptr_array_remove(list, item);
}

/* The event that the rollup counts first; NULL if it counts none. */
static const EventRow *first_counted_event(const NodeState *state)
{
    for (guint i = 0; i < state->events->len; i++) {
        if (!event_is_maintenance(state->events->pdata[i]))
            return state->events->pdata[i];
    }
    return NULL;
}

/* The inventory's count if it has one, else the most that anything shows. */
static int64_t node_capacity(const NodePeriod *period, const EventRow *event, const Tres *tres)
{
    int64_t known = node_period_count(period, tres);
    if (event == NULL)
        return known;
    int64_t recorded = tres->type == NULL ? tres_set_total(event->tres, tres->kind) : tres_set_count(event->tres, tres);
    bool is_described = period != NULL && period->origin == ORIGIN_INVENTORY;
    if (is_described && (known > 0 || tres->type == NULL))
        return known;
    return recorded > 0 ? recorded : known;
}

static void account_stretch(const NodeState *state, Hour *hour, const NodePeriod *period, int64_t seconds)
{
    const Reservation *maintenance = state->maintenance->len > 0 ? state->maintenance->pdata[0] : NULL;
    const EventRow *counted = first_counted_event(state);
    const EventRow *event = counted != NULL || state->events->len == 0 ? counted : state->events->pdata[0];
    Figures class = maintenance != NULL ? (Figures){.planned_down = 1} : event_ledger_class(event);
    EntrySubject node = node_subject(state->node);

    for (size_t t = 0; t < state->sheet->tres_count; t++) {
        const Tres *tres = state->sheet->tres[t];
        int64_t capacity = node_capacity(period, event, tres) * seconds;
        int64_t lost = MAX(0, capacity - state->held[t] * seconds);
        hour->cells[t].ledger = figures_add(hour->cells[t].ledger, class, lost);
        if (counted == NULL) {
            hour_enter(hour, t, maintenance != NULL ? CAUSE_MAINTENANCE_RESERVATION : CAUSE_MAINTENANCE_EVENT,
                       maintenance != NULL ? reservation_subject(maintenance) : node, figures_scale(class, -lost));
            continue;
        }
        int64_t recorded = tres_set_count(counted->tres, tres) * seconds;
        hour_enter(hour, t, CAUSE_JOB_ON_DOWN_NODE, node, figures_scale(class, capacity - lost));
        hour_enter(hour, t, CAUSE_EVENT_COUNT_DIFFERS, node, figures_scale(class, recorded - capacity));
        hour_enter(hour, t, maintenance != NULL ? CAUSE_DOWN_IN_RESERVATION : CAUSE_POWERED_DOWN_AS_DOWN, node,
                   figures_scale(figures_add(event_class(counted, hour->release), class, -1), recorded));
        for (guint i = 0; i < state->events->len; i++) {
            const EventRow *other = state->events->pdata[i];
            if (other != counted && !event_is_maintenance(other))
                hour_enter(
                    hour, t, CAUSE_EVENT_OVERLAP, node,
                    figures_scale(event_class(other, hour->release), tres_set_count(other->tres, tres) * seconds));
        }
    }
}

/* Nothing about the node's events, reservations or jobs changes within `window`. */
static void account_window(const NodeState *state, Window window)
{
    HourRange range = worksheet_hours(state->sheet, window);
    for (Hour *hour = range.first; hour < range.end; hour++) {
        Window part = window_intersect(window, hour->registered);
        while (part.from < part.to) {
            const NodePeriod *period = inventory_node_at(state->sheet->facts->inventory, state->node, part.from);
            int64_t until = period != NULL ? MIN(period->window.to, part.to) : part.to;
            account_stretch(state, hour, period, until - part.from);
            part.from = until;
        }
    }
}

static void account_node(gpointer node, gpointer node_edges, gpointer context)
{
    NodeState *state = context;
    GArray *edges = node_edges;
    state->node = node;
    g_array_sort(edges, compare_edges);
    for (guint i = 0; i < edges->len; i++) {
        const Edge *edge = &g_array_index(edges, Edge, i);
        if (state->events->len > 0 || state->maintenance->len > 0)
            account_window(state, (Window){edge[-1].time, edge->time});
        apply_edge(state, edge);
    }
}

/* The sweep explains each event's own seconds. This adds what reservations on its node and controller outages
 * change. */
static void attribute_hour(const Worksheet *sheet, Hour *hour)
{
    for (guint i = 0; i < hour->node_events->len; i++) {
        const EventRow *event = hour->node_events->pdata[i];
        if (event_is_maintenance(event))
            continue;
        Figures extra = figures_add(rollup_event_effect(hour, event), event_class(event, hour->release),
                                    -window_overlap(event_window(event), hour->registered));
        for (size_t t = 0; !figures_are_zero(extra) && t < sheet->tres_count; t++)
            hour_enter(hour, t, CAUSE_DOWN_IN_RESERVATION, node_subject(event->node),
                       figures_scale(extra, tres_set_count(event->tres, sheet->tres[t])));
    }
    for (size_t t = 0; hour->outage_counts && t < sheet->tres_count; t++)
        hour_enter(hour, t, CAUSE_CONTROLLER_OUTAGE, NO_SUBJECT,
                   (Figures){.down = rollup_outage_seconds(sheet, hour, sheet->tres[t])});
}

void downtime_account(Worksheet *sheet)
{
    g_autoptr(GHashTable) by_node = collect_edges(sheet);
    g_autoptr(GPtrArray) events = g_ptr_array_new();
    g_autoptr(GPtrArray) maintenance = g_ptr_array_new();
    g_autofree int64_t *held = g_new0(int64_t, sheet->tres_count);
    g_hash_table_foreach(by_node, account_node, &(NodeState){sheet, NULL, events, maintenance, held});
    for (size_t i = 0; i < sheet->hour_count; i++)
        attribute_hour(sheet, &sheet->hours[i]);
}
