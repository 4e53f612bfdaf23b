#include "placement/agreement.h"

#include "placement/counts.h"

/* How many editions are tried on either side of a stretch. It keeps the work in bounds after years of changes. */
enum { EDITIONS_TRIED_EACH_WAY = 8 };

/* One node, as the stretches go by. */
typedef struct {
    const NodeTimeline *timeline;
    guint next;        /* its first period that has not ended */
    NodePeriod period; /* for the present stretch; `gres` is NULL if there is none */
    GArray *checked;   /* NodePeriod */
} Cursor;

/* A time in which neither a node nor the registration changed. */
typedef struct {
    Window window;
    const Registration *registration; /* NULL if there is none at all */
    GArray *cursors;
    bool has_every_node; /* no node that has been seen with GPUs lacks a description */
} Stretch;

/* Only these come from the undated inventory, so only these can be taken from another edition of it. */
static bool is_from_reading(const NodePeriod *period)
{
    return period->gres != NULL && period->described_at != 0;
}

/* The node as `edition` has it, unless that is NULL. A difference that the registration cannot see is no reason to
 * prefer the edition. */
static NodePeriod period_in_edition(const Stretch *stretch, const Cursor *cursor, const InventoryReading *edition)
{
    NodePeriod period = cursor->period;
    if (edition == NULL || !is_from_reading(&period))
        return period;
    const NodeVersion *version = node_as_read(cursor->timeline->readings, edition->number);
    if (registration_tells_apart(stretch->registration, period.gres, version->gres)) {
        period.gres = version->gres;
        period.described_at = version->described_at;
    }
    return period;
}

/* Whether the period is all that the node had. Events of a node that no inventory lists may be long out of date. */
static bool is_known(const Cursor *cursor)
{
    const NodeReadings *readings = cursor->timeline->readings;
    return cursor->period.gres != NULL && cursor->period.origin != ORIGIN_JOBS &&
           (cursor->period.origin == ORIGIN_INVENTORY || (readings != NULL && readings->as_read->len > 0));
}

/* The GPUs of the known nodes together, as TresCount. */
static GArray *add_up(const Stretch *stretch, const InventoryReading *edition)
{
    GArray *sums = g_array_new(FALSE, FALSE, sizeof(TresCount));
    FOR_EACH (const Cursor, cursor, stretch->cursors) {
        if (!is_known(cursor))
            continue;
        const TresSet *gres = period_in_edition(stretch, cursor, edition).gres;
        for (const TresCount *item = gres->items; item < gres->items + gres->length; item++) {
            if (item->tres->kind == GRES_GPU && item->count > 0)
                ((TresCount *)array_element_for(sums, item->tres))->count += item->count;
        }
    }
    return sums;
}

static bool agrees(const Stretch *stretch, const InventoryReading *edition)
{
    g_autoptr(GArray) sums = add_up(stretch, edition);
    return registration_allows(stretch->registration, sums, stretch->has_every_node);
}

/* The nearest edition that agrees, or NULL. Inventories tend to lag behind the hardware, so later ones come first. */
static const InventoryReading *find_agreeing_edition(const Stretch *stretch, const GArray *editions)
{
    const InventoryReading *all = (const InventoryReading *)editions->data;
    guint current = editions->len - 1;
    while (current > 0 && all[current].horizon > stretch->window.from)
        current--;
    for (guint distance = 0; editions->len > 1 && distance <= EDITIONS_TRIED_EACH_WAY; distance++) {
        if (current + distance < editions->len && agrees(stretch, &all[current + distance]))
            return &all[current + distance];
        if (distance > 0 && distance <= current && agrees(stretch, &all[current - distance]))
            return &all[current - distance];
    }
    return NULL;
}

static int compare_counts(gconstpointer left, gconstpointer right)
{
    return tres_compare(((const TresCount *)left)->tres, ((const TresCount *)right)->tres);
}

static void add_disagreement(const Stretch *stretch, bool has_stand_in, GArray *disagreements)
{
    Disagreement *last =
        disagreements->len > 0 ? &g_array_index(disagreements, Disagreement, disagreements->len - 1) : NULL;
    if (last != NULL && last->window.to == stretch->window.from && last->has_stand_in == has_stand_in) {
        last->window.to = stretch->window.to;
        return;
    }
    g_autoptr(GArray) sums = add_up(stretch, NULL);
    g_array_sort(sums, compare_counts);
    Disagreement disagreement = {stretch->window, stretch->registration->totals,
                                 tres_set_get((const TresCount *)sums->data, sums->len), has_stand_in};
    g_array_append_val(disagreements, disagreement);
}

static void keep_period(GArray *checked, const NodePeriod *period)
{
    NodePeriod *last = checked->len > 0 ? &g_array_index(checked, NodePeriod, checked->len - 1) : NULL;
    if (last != NULL && last->window.to == period->window.from && node_periods_match(last, period) &&
        last->partitions == period->partitions && last->described_at == period->described_at)
        last->window.to = period->window.to;
    else
        g_array_append_vals(checked, period, 1);
}

/* Returns whether an inventory describes any node in the stretch. */
static bool move_cursors(Stretch *stretch)
{
    bool is_described = false;
    stretch->has_every_node = true;
    FOR_EACH (Cursor, cursor, stretch->cursors) {
        const GArray *periods = cursor->timeline->periods;
        const NodePeriod *all = (const NodePeriod *)periods->data;
        while (cursor->next < periods->len && all[cursor->next].window.to <= stretch->window.from)
            cursor->next++;
        bool has_period = cursor->next < periods->len && all[cursor->next].window.from <= stretch->window.from;
        cursor->period = has_period ? all[cursor->next] : (NodePeriod){0};
        cursor->period.window = stretch->window;
        is_described |= has_period && cursor->period.origin == ORIGIN_INVENTORY;
        stretch->has_every_node &= !has_period || is_known(cursor);
    }
    return is_described;
}

static void check_stretch(Stretch *stretch, const GArray *editions, GArray *disagreements)
{
    bool is_contradicted = move_cursors(stretch) && stretch->registration != NULL && !agrees(stretch, NULL);
    const InventoryReading *stand_in = is_contradicted ? find_agreeing_edition(stretch, editions) : NULL;
    /* With a stand-in the figures are right, and only today's inventory is left to mend. */
    if (is_contradicted && disagreements != NULL && (stand_in == NULL || stretch->window.to == TIME_MAX))
        add_disagreement(stretch, stand_in != NULL, disagreements);
    FOR_EACH (Cursor, cursor, stretch->cursors) {
        if (cursor->period.gres == NULL)
            continue;
        NodePeriod period = period_in_edition(stretch, cursor, stand_in);
        if (is_contradicted && stand_in == NULL && period.origin == ORIGIN_INVENTORY) {
            period.origin = ORIGIN_HINT;
            period.seen_with_gpus = cursor->timeline->has_gpus_since <= stretch->window.from;
        }
        keep_period(cursor->checked, &period);
    }
}

/* Every time at which a node or the registration changed, in order and with repeats. */
static GArray *list_changes(const GArray *nodes, const GArray *registrations)
{
    GArray *times = g_array_new(FALSE, FALSE, sizeof(int64_t));
    FOR_EACH (const Registration, registration, registrations)
        g_array_append_val(times, registration->since);
    FOR_EACH (const NodeTimeline, node, nodes) {
        FOR_EACH (const NodePeriod, period, node->periods) {
            g_array_append_val(times, period->window.from);
            g_array_append_val(times, period->window.to);
        }
    }
    g_array_sort(times, compare_uint64);
    return times;
}

GArray *agreement_check(const GArray *nodes, const GArray *editions, const Registrations *registrations,
                        GArray *disagreements)
{
    g_autoptr(GArray) cursors = g_array_new(FALSE, FALSE, sizeof(Cursor));
    FOR_EACH (const NodeTimeline, node, nodes) {
        Cursor cursor = {.timeline = node, .checked = g_array_new(FALSE, FALSE, sizeof(NodePeriod))};
        g_array_append_val(cursors, cursor);
    }
    const GArray *listed = registrations_list(registrations);
    g_autoptr(GArray) times = list_changes(nodes, listed);
    Stretch stretch = {.cursors = cursors};
    guint begun = 0;
    FOR_EACH (const int64_t, time, times) {
        stretch.window = (Window){stretch.window.to, *time};
        while (begun < listed->len && g_array_index(listed, Registration, begun).since <= stretch.window.from)
            stretch.registration = &g_array_index(listed, Registration, begun++);
        if (window_seconds(stretch.window) > 0)
            check_stretch(&stretch, editions, disagreements);
    }

    GArray *periods = g_array_new(FALSE, FALSE, sizeof(NodePeriod));
    FOR_EACH (const Cursor, cursor, cursors) {
        g_array_append_vals(periods, cursor->checked->data, cursor->checked->len);
        g_array_unref(cursor->checked);
    }
    return periods;
}
