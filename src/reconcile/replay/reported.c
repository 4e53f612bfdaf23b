/* The Reported column: the GPUs of the registered nodes. */
#include "model/node_lists.h"
#include "reconcile/replay/replay.h"

/* What is known of the nodes of one registration, in seconds of one TRES. */
typedef struct {
    int64_t known;
    int64_t untyped; /* GPUs that the inventory gives no type, and that Slurm may know as this one */
    bool incomplete;
} KnownCapacity;

int64_t node_period_count(const NodePeriod *period, const Tres *tres)
{
    int64_t count = 0;
    for (size_t i = 0; period != NULL && i < period->gres->length; i++) {
        const TresCount *item = &period->gres->items[i];
        if (item->tres == tres || (tres->type == NULL && item->tres->kind == tres->kind))
            count += item->count;
    }
    return count;
}

static int64_t untyped_count(const NodePeriod *period, const Tres *tres)
{
    for (size_t i = 0; period != NULL && tres->type != NULL && i < period->gres->length; i++) {
        const TresCount *item = &period->gres->items[i];
        if (item->tres->kind == tres->kind && item->tres->type == NULL)
            return item->count;
    }
    return 0;
}

static void tally_period(const Worksheet *sheet, const NodePeriod *period, int64_t seconds, KnownCapacity *tallies)
{
    for (size_t t = 0; t < sheet->tres_count; t++) {
        tallies[t].known += node_period_count(period, sheet->tres[t]) * seconds;
        tallies[t].untyped += untyped_count(period, sheet->tres[t]) * seconds;
        tallies[t].incomplete |= period == NULL || period->origin != ORIGIN_INVENTORY || !tres_is_gres(sheet->tres[t]);
    }
}

static void tally_node(const Worksheet *sheet, const char *node, Window window, KnownCapacity *tallies)
{
    while (window.from < window.to) {
        const NodePeriod *period = inventory_node_at(sheet->facts->inventory, node, window.from);
        int64_t until = period != NULL ? MIN(period->window.to, window.to) : window.to;
        tally_period(sheet, period, until - window.from, tallies);
        window.from = until;
    }
}

/* Counts one second of each node that stays the same all through `window`, and leaves only the others in `nodes`. */
static void tally_steady_nodes(const Worksheet *sheet, GPtrArray *nodes, Window window, KnownCapacity *tallies)
{
    guint kept = 0;
    for (guint i = 0; i < nodes->len; i++) {
        const NodePeriod *period = inventory_node_at(sheet->facts->inventory, nodes->pdata[i], window.from);
        if (period == inventory_node_at(sheet->facts->inventory, nodes->pdata[i], window.to - 1))
            tally_period(sheet, period, 1, tallies);
        else
            nodes->pdata[kept++] = nodes->pdata[i];
    }
    g_ptr_array_set_size(nodes, (gint)kept);
}

/* The registered capacity is used unless the inventory contradicts it. A registered 0 gives way to any known GPUs. */
static int64_t best_capacity(KnownCapacity tally, int64_t registered)
{
    if (registered == 0)
        return tally.known;
    return tally.incomplete ? registered : CLAMP(registered, tally.known, tally.known + tally.untyped);
}

/* `own` is the part of the registration that no earlier one covers. */
static void account_registration(Worksheet *sheet, const EventRow *registration, Window own)
{
    g_autoptr(GPtrArray) nodes = g_ptr_array_new();
    bool has_nodes = hostlist_expand(registration_nodelist(registration), nodes, NULL) && nodes->len > 0;
    g_autofree KnownCapacity *steady = g_new0(KnownCapacity, sheet->tres_count);
    g_autofree KnownCapacity *tallies = g_new0(KnownCapacity, sheet->tres_count);
    tally_steady_nodes(sheet, nodes, window_intersect(own, sheet->facts->day), steady);

    HourRange range = worksheet_hours(sheet, event_window(registration));
    for (Hour *hour = range.first; hour < range.end; hour++) {
        Window part = window_intersect(own, hour->window);
        int64_t seconds = window_seconds(part);
        int64_t doubled = window_overlap(event_window(registration), hour->window) - seconds;
        for (size_t t = 0; t < sheet->tres_count; t++)
            tallies[t] = (KnownCapacity){steady[t].known * seconds, steady[t].untyped * seconds,
                                         steady[t].incomplete || !has_nodes};
        for (guint i = 0; i < nodes->len; i++)
            tally_node(sheet, nodes->pdata[i], part, tallies);

        for (size_t t = 0; t < sheet->tres_count; t++) {
            int64_t count = tres_set_count(registration->tres, sheet->tres[t]);
            int64_t capacity = best_capacity(tallies[t], count * seconds);
            hour->cells[t].ledger.capacity += capacity;
            hour_enter(hour, t, count == 0 ? CAUSE_TYPED_CAPACITY_MISSING : CAUSE_CAPACITY_DIFFERS, NO_SUBJECT,
                       (Figures){.capacity = count * seconds - capacity});
            hour_enter(hour, t, CAUSE_REGISTRATION_OVERLAP, NO_SUBJECT, (Figures){.capacity = count * doubled});
        }
    }
}

/* Where nothing is registered, there were at least the GPUs that were in use or down. */
static void raise_unregistered(const Worksheet *sheet, Hour *hour)
{
    for (size_t t = 0; t < sheet->tres_count; t++) {
        HourCell *cell = &hour->cells[t];
        int64_t shortfall = figures_occupied(cell->ledger) - cell->ledger.capacity;
        if (cell->registered != 0 || shortfall <= 0)
            continue;
        cell->ledger.capacity += shortfall;
        FindingCode cause = cell->replay.capacity != 0 ? CAUSE_EVENTS_PURGED : CAUSE_TYPED_CAPACITY_MISSING;
        hour_enter(hour, t, cause, NO_SUBJECT, (Figures){.capacity = -shortfall});
    }
}

void reported_account(Worksheet *sheet)
{
    const GArray *events = sheet->facts->events;
    int64_t covered_to = 0;
    FOR_EACH (const EventRow, event, events) {
        Window window = event_window(event);
        if (event->node != NULL || event->state != 0 || window_overlap(window, sheet->facts->day) == 0)
            continue;
        account_registration(sheet, event, (Window){MAX(window.from, covered_to), window.to});
        covered_to = MAX(covered_to, window.to);
    }
    for (size_t i = 0; i < sheet->hour_count; i++)
        raise_unregistered(sheet, &sheet->hours[i]);
}
