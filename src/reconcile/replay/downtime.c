/* The Down and Planned Down columns, node by node. */
#include "reconcile/replay/replay.h"

#include "model/cpus.h"
#include "reconcile/replay/rollup.h"

/* The start or the end of an outage, or of a job's holding on the node. One of the two pointers is set. */
typedef struct {
    int64_t time;
    int64_t sign; /* 1 where it begins, -1 where it ends */
    const Outage *outage;
    const Holding *holding;
} Edge;

/* One node, as the sweep over its edges goes through the day. */
typedef struct {
    Worksheet *sheet;
    const char *node;
    const Outage *outage; /* NULL while the node is up */
    int64_t *held;        /* for each TRES */
} NodeState;

static void add_edges(const Worksheet *sheet, GArray *edges, Window window, const Outage *outage,
                      const Holding *holding)
{
    window = window_intersect(window, sheet->facts->day);
    const Edge pair[] = {{window.from, 1, outage, holding}, {window.to, -1, outage, holding}};
    if (window_seconds(window) > 0)
        g_array_append_vals(edges, pair, G_N_ELEMENTS(pair));
}

/* A table from each node that has an outage to its Edge array. */
static GHashTable *collect_edges(const Worksheet *sheet)
{
    const DayFacts *facts = sheet->facts;
    GHashTable *by_node = array_table_new();
    GHashTableIter iterator;
    g_hash_table_iter_init(&iterator, facts->outages);
    for (gpointer node = NULL, value = NULL; g_hash_table_iter_next(&iterator, &node, &value);) {
        const GArray *outages = value;
        GArray *edges = g_array_new(FALSE, FALSE, sizeof(Edge));
        FOR_EACH (const Outage, outage, outages)
            add_edges(sheet, edges, outage->window, outage, NULL);
        g_hash_table_insert(by_node, node, edges);
    }
    for (size_t i = 0; g_hash_table_size(by_node) > 0 && i < facts->job_count; i++) {
        const Job *job = facts->jobs[i];
        for (size_t h = 0; h < job->holding_count; h++) {
            GArray *edges = g_hash_table_lookup(by_node, job->holdings[h].node);
            if (edges != NULL)
                add_edges(sheet, edges, job_counted_span(sheet, job), NULL, &job->holdings[h]);
        }
    }
    return by_node;
}

static int compare_edges(gconstpointer a, gconstpointer b)
{
    return COMPARE(((const Edge *)a)->time, ((const Edge *)b)->time);
}

static void apply_edge(NodeState *state, const Edge *edge)
{
    if (edge->outage != NULL)
        state->outage = edge->sign > 0 ? edge->outage : NULL;
    for (size_t t = 0; edge->holding != NULL && t < state->sheet->tres_count; t++) {
        const Tres *tres = state->sheet->tres[t];
        if (tres->kind == edge->holding->kind && (tres->type == NULL || tres->type == edge->holding->type))
            state->held[t] += edge->sign * edge->holding->count;
    }
}

/* The event that the rollup counts first; NULL if it counts none. */
static const EventRow *first_counted_event(const NodeState *state)
{
    for (guint i = 0; i < state->outage->events->len; i++) {
        if (!event_is_maintenance(state->outage->events->pdata[i]))
            return state->outage->events->pdata[i];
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
    bool is_described = period != NULL && period->origin == ORIGIN_INVENTORY && tres_is_gres(tres);
    if (is_described && (known > 0 || tres->type == NULL))
        return known;
    return recorded > 0 ? recorded : known;
}

static void account_stretch(const NodeState *state, Hour *hour, const NodePeriod *period, int64_t seconds)
{
    const ReservationRow *maintenance = state->outage->maintenance;
    const EventRow *counted = first_counted_event(state);
    const EventRow *event =
        counted != NULL || state->outage->events->len == 0 ? counted : state->outage->events->pdata[0];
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
        FOR_EACH_POINTER (const EventRow, other, state->outage->events) {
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
    FOR_EACH (const Edge, edge, edges) {
        if (state->outage != NULL)
            account_window(state, (Window){edge[-1].time, edge->time});
        apply_edge(state, edge);
    }
}

/* The sweep explains each event's own seconds. This adds what reservations on its node and controller outages
 * change. */
static void attribute_hour(const Worksheet *sheet, Hour *hour)
{
    FOR_EACH_POINTER (const EventRow, event, hour->node_events) {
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

/* No inventory has CPUs, so the sweep knows those of a node in maintenance only while it has an event. The rest of the
 * reservation's own count is Planned Down too, unless a job held it. */
static void account_cpus_in_maintenance(const Worksheet *sheet, Hour *hour, size_t t, const Reservation *reservation)
{
    Window window = window_intersect(reservation->window, hour->registered);
    int64_t seconds = tres_set_count(reservation->row->tres, sheet->tres[t]) * window_seconds(window);
    FOR_EACH_POINTER (const EventRow, event, hour->node_events) {
        if (g_hash_table_contains(reservation->node_set, event->node))
            seconds -= tres_set_count(event->tres, sheet->tres[t]) * window_overlap(event_window(event), window);
    }
    FOR_EACH_POINTER (const Job, job, sheet->irregular_jobs) {
        if (job->row.reservation == reservation->row->id)
            seconds -= job->row.cpus * job_held_seconds(job, TRES_CPU, window_intersect(job->span, window));
    }
    /* Jobs from before the reservation may run on in it, and nothing tells how many of their CPUs are on its nodes. */
    HourCell *cell = &hour->cells[t];
    seconds = MAX(0, MIN(seconds, cell->registered - figures_occupied(cell->ledger)));
    cell->ledger.planned_down += seconds;
    hour_enter(hour, t, CAUSE_MAINTENANCE_RESERVATION, reservation_subject(reservation->row),
               (Figures){.planned_down = -seconds});
}

static void account_cpus(const Worksheet *sheet, Hour *hour)
{
    for (size_t t = 0; t < sheet->tres_count; t++) {
        for (guint i = 0; sheet->tres[t]->kind == TRES_CPU && i < hour->reservations->len; i++) {
            const Reservation *reservation = hour->reservations->pdata[i];
            if (reservation_is_maintenance(reservation->row))
                account_cpus_in_maintenance(sheet, hour, t, reservation);
        }
    }
}

void downtime_account(Worksheet *sheet)
{
    g_autoptr(GHashTable) by_node = collect_edges(sheet);
    g_autofree int64_t *held = g_new0(int64_t, sheet->tres_count);
    g_hash_table_foreach(by_node, account_node, &(NodeState){sheet, NULL, NULL, held});
    for (size_t i = 0; i < sheet->hour_count; i++) {
        account_cpus(sheet, &sheet->hours[i]);
        attribute_hour(sheet, &sheet->hours[i]);
    }
}
