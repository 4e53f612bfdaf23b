/* Works out each node's GPUs over time: from the inventory, else from its events, else from its observed capacity. */
#include "placement/agreement.h"
#include "placement/counts.h"
#include "placement/placement.h"

typedef struct {
    const char *node;
    const NodeReadings *readings; /* NULL if no inventory ever described it */
    GPtrArray *events, *observed;
} NodeSources;

/* One node's periods while they are worked out. Each lasts until the next, and a NULL `gres` is a gap. */
typedef struct {
    const Registrations *registrations;
    const NodeSources *sources;
    GArray *periods;
} PeriodList;

static void node_sources_free(gpointer data)
{
    NodeSources *sources = data;
    g_ptr_array_unref(sources->events);
    g_ptr_array_unref(sources->observed);
    g_free(sources);
}

static NodeSources *sources_of(GHashTable *nodes, const char *node)
{
    NodeSources *sources = g_hash_table_lookup(nodes, node);
    if (sources == NULL) {
        sources = g_new(NodeSources, 1);
        *sources = (NodeSources){node, NULL, g_ptr_array_new(), g_ptr_array_new()};
        g_hash_table_insert(nodes, (gpointer)node, sources);
    }
    return sources;
}

/* Slurm's untyped count includes the typed ones. This takes them off it, as a NodeDescription needs. */
static const TresSet *separate_untyped(const TresSet *tres)
{
    g_autoptr(GArray) items = g_array_new(FALSE, FALSE, sizeof(TresCount));
    for (GresKind kind = 0; kind < GRES_KIND_COUNT; kind++) {
        int64_t untyped = tres_set_total(tres, kind);
        for (size_t i = 0; i < tres->length; i++) {
            if (!count_is_typed(&tres->items[i], kind))
                continue;
            g_array_append_val(items, tres->items[i]);
            untyped -= tres->items[i].count;
        }
        if (untyped > 0)
            g_array_append_vals(items, &(TresCount){tres_get(kind, NULL), untyped}, 1);
    }
    return tres_set_get((const TresCount *)items->data, items->len);
}

static NodePeriod *last_period(const PeriodList *list)
{
    return list->periods->len > 0 ? &g_array_index(list->periods, NodePeriod, list->periods->len - 1) : NULL;
}

/* Only the start of the period's window counts. */
static void add_period(PeriodList *list, NodePeriod period)
{
    NodePeriod *last = last_period(list);
    if (last != NULL && node_periods_match(last, &period) && last->partitions == period.partitions)
        return;
    period.node = list->sources->node;
    period.window = (Window){last != NULL ? MAX(period.window.from, last->window.from) : 0, TIME_MAX};
    if (last != NULL)
        last->window.to = period.window.from;
    g_array_append_val(list->periods, period);
}

/* When a registration in (`after`, `until`] shows the node changing to `gres`. If none does, `otherwise`. */
static int64_t date_of_change(const PeriodList *list, const TresSet *gres, int64_t after, int64_t until,
                              int64_t otherwise)
{
    const NodePeriod *last = last_period(list);
    if (last == NULL || last->gres == NULL)
        return otherwise;
    int64_t registered = registrations_find_change(list->registrations, last->gres, gres, after, until);
    return registered != 0 ? registered : otherwise;
}

static void add_events(PeriodList *list, guint count, const char *partitions)
{
    const EventRow *previous = NULL;
    for (guint i = 0; i < count; i++) {
        const EventRow *event = list->sources->events->pdata[i];
        if (previous == NULL || previous->tres != event->tres) {
            const TresSet *gres = separate_untyped(event->tres);
            int64_t since =
                date_of_change(list, gres, previous != NULL ? previous->start : 0, event->start, event->start);
            const NodePeriod *last = last_period(list);
            bool reordered = last != NULL && counts_equal(last->gres, gres);
            /* Without the untyped TRES, GPUs of untracked types are missing from the total. */
            NodeOrigin origin = counts_find(event->tres, GRES_GPU, NULL) != NULL ? ORIGIN_EVENT : ORIGIN_JOBS;
            add_period(list, (NodePeriod){.window.from = since,
                                          .gres = reordered ? last->gres : gres,
                                          .partitions = partitions,
                                          .origin = origin});
        }
        previous = event;
    }
}

static bool event_contradicts(const EventRow *event, const TresSet *gres)
{
    for (size_t i = 0; i < event->tres->length; i++) {
        const TresCount *item = &event->tres->items[i];
        if (item->tres->kind != GRES_GPU || item->count == 0)
            continue;
        if (item->tres->type == NULL
                ? item->count != node_period_total(&(NodePeriod){.gres = gres}, GRES_GPU)
                : item->count != tres_set_count(gres, item->tres) && counts_of(gres, GRES_GPU, NULL) == 0)
            return true;
    }
    return false;
}

/* How many of the node's first events show hardware from before its first description, which has no date. */
static guint count_older_events(const PeriodList *list, const TresSet *first, const NodeVersion *second)
{
    const GPtrArray *events = list->sources->events;
    guint count = 0;
    for (; count < events->len; count++) {
        const EventRow *event = events->pdata[count];
        if (!event_contradicts(event, first))
            break;
        if (second != NULL && (event->start >= second->since || !event_contradicts(event, second->gres)))
            break;
    }
    if (count == 0)
        return 0;
    /* If the totals moved from the description to the events and never back, it is the description that is old. */
    const EventRow *oldest = events->pdata[0];
    const TresSet *gres = separate_untyped(oldest->tres);
    bool newer = registrations_find_change(list->registrations, first, gres, 0, oldest->start) != 0 &&
                 registrations_find_change(list->registrations, gres, first, oldest->start, TIME_MAX) == 0;
    return newer ? 0 : count;
}

/* A node that the inventory leaves out keeps its GPUs for as long as the cluster lists it. Up to 22.05, scontrol hides
 * cloud nodes that are powered down. */
static void add_version(PeriodList *list, const NodeVersion *version, int64_t since)
{
    bool is_gone = version->retired && !registrations_list_nodes(list->registrations);
    add_period(list, (NodePeriod){.window.from = since,
                                  .gres = is_gone ? NULL : version->gres,
                                  .partitions = version->partitions,
                                  .origin = ORIGIN_INVENTORY,
                                  .described_at = version->described_at});
}

/* The first version with other GPUs than the first of all, or NULL. */
static const NodeVersion *first_change(const GArray *versions)
{
    FOR_EACH (const NodeVersion, version, versions) {
        if (!counts_equal(version->gres, g_array_index(versions, NodeVersion, 0).gres))
            return version;
    }
    return NULL;
}

static void add_first_version(PeriodList *list, const GArray *versions)
{
    const NodeSources *sources = list->sources;
    const NodeVersion *first = &g_array_index(versions, NodeVersion, 0);
    const NodeVersion *second = first_change(versions);
    guint older = count_older_events(list, first->gres, second);
    int64_t since = 0;
    if (older > 0) {
        add_events(list, older, first->partitions);
        const EventRow *last = sources->events->pdata[older - 1];
        int64_t until = second != NULL ? second->since : TIME_MAX;
        if (older < sources->events->len)
            until = MIN(until, ((const EventRow *)sources->events->pdata[older])->start);
        since =
            registrations_find_change(list->registrations, last_period(list)->gres, first->gres, last->start, until);
        if (since == 0) /* the cards were presumably swapped while the node was down */
            since = MIN(MAX(last->start, last->end), until);
    }
    add_version(list, first, since);
}

/* An inventory may show a change late, after other changes to the node that left its GPUs as they were. */
static void drop_periods_from(PeriodList *list, int64_t time)
{
    while (list->periods->len > 1 && last_period(list)->window.from > time &&
           last_period(list)[-1].gres == last_period(list)->gres) {
        g_array_set_size(list->periods, list->periods->len - 1);
        last_period(list)->window.to = TIME_MAX;
    }
}

static void add_versions(PeriodList *list, const GArray *versions)
{
    add_first_version(list, versions);
    int64_t unchanged_since = 0;
    for (guint i = 1; i < versions->len; i++) {
        const NodeVersion *next = &g_array_index(versions, NodeVersion, i);
        if (counts_equal(next[-1].gres, next->gres)) {
            add_version(list, next, next->since);
        } else {
            unchanged_since = date_of_change(list, next->gres, unchanged_since, next->until, next->since);
            drop_periods_from(list, unchanged_since);
            add_version(list, next, unchanged_since);
        }
    }
}

static int compare_observed(gconstpointer left, gconstpointer right)
{
    const ObservedCapacity *a = *(const ObservedCapacity *const *)left;
    const ObservedCapacity *b = *(const ObservedCapacity *const *)right;
    return a->first_seen != b->first_seen ? COMPARE(a->first_seen, b->first_seen) : tres_compare(b->tres, a->tres);
}

/* An observed capacity is taken to hold since the cluster's totals last changed. The newest type comes first, because
 * it is the likeliest one after a swap of cards. */
static void add_observed(PeriodList *list)
{
    GPtrArray *observed = list->sources->observed;
    g_ptr_array_sort(observed, compare_observed);
    g_autoptr(GArray) items = g_array_new(FALSE, FALSE, sizeof(TresCount));
    FOR_EACH_POINTER (const ObservedCapacity, capacity, observed) {
        g_array_prepend_vals(items, &(TresCount){capacity->tres, capacity->count}, 1);
        const TresSet *gres = separate_untyped(tres_set_get((const TresCount *)items->data, items->len));
        int64_t since = registrations_unchanged_since(list->registrations, capacity->first_seen);
        add_period(list, (NodePeriod){.window.from = since, .gres = gres, .origin = ORIGIN_JOBS});
    }
}

/* Puts `dated` in the place of whatever the periods, which are in order, have for its time. */
static void overrule(GArray *periods, const NodePeriod *dated)
{
    g_autoptr(GArray) before = g_array_new(FALSE, FALSE, sizeof(NodePeriod));
    g_array_append_vals(before, periods->data, periods->len);
    g_array_set_size(periods, 0);
    const Window sides[] = {{0, dated->window.from}, {dated->window.to, TIME_MAX}};
    for (size_t side = 0; side < G_N_ELEMENTS(sides); side++) {
        FOR_EACH (const NodePeriod, period, before) {
            NodePeriod part = *period;
            part.window = window_intersect(part.window, sides[side]);
            if (window_seconds(part.window) > 0)
                g_array_append_val(periods, part);
        }
        if (side == 0)
            g_array_append_vals(periods, dated, 1);
    }
}

/* As with an observed capacity, a node that had GPUs is taken to have had some since the totals last changed. */
static int64_t has_gpus_since(const Registrations *registrations, const NodeSources *sources)
{
    int64_t first = sources->events->len > 0 ? ((const EventRow *)sources->events->pdata[0])->start : TIME_MAX;
    FOR_EACH_POINTER (const ObservedCapacity, capacity, sources->observed)
        first = MIN(first, capacity->first_seen);
    return first < TIME_MAX ? registrations_unchanged_since(registrations, first) : TIME_MAX;
}

static NodeTimeline timeline_of(const Registrations *registrations, const NodeSources *sources)
{
    g_autoptr(GArray) own = g_array_new(FALSE, FALSE, sizeof(NodePeriod));
    PeriodList list = {registrations, sources, own};
    const NodeReadings *readings = sources->readings;
    if (readings != NULL && readings->believed->len > 0)
        add_versions(&list, readings->believed);
    else if (sources->events->len > 0)
        add_events(&list, sources->events->len, NULL);
    else
        add_observed(&list);
    for (guint i = 0; readings != NULL && i < readings->dated->len; i++)
        overrule(own, &g_array_index(readings->dated, NodePeriod, i));

    GArray *periods = g_array_new(FALSE, FALSE, sizeof(NodePeriod));
    FOR_EACH (const NodePeriod, period, own) {
        if (period->gres != NULL)
            registrations_clip(registrations, *period, periods);
    }
    return (NodeTimeline){periods, readings, has_gpus_since(registrations, sources)};
}

static void timeline_clear(gpointer timeline)
{
    g_array_unref(((NodeTimeline *)timeline)->periods);
}

/* From each interned name to its NodeSources. */
static GHashTable *sources_by_node(const NodeFacts *facts, const Readings *readings)
{
    GHashTable *nodes = g_hash_table_new_full(NULL, NULL, NULL, node_sources_free);
    FOR_EACH (const NodeDescription, description, facts->descriptions)
        sources_of(nodes, description->node)->readings = g_hash_table_lookup(readings->nodes, description->node);
    FOR_EACH (EventRow, event, facts->events) {
        /* An event without GPUs may only show that they were not tracked then. */
        if (event->node != NULL && tres_set_total(event->tres, GRES_GPU) > 0)
            g_ptr_array_add(sources_of(nodes, event->node)->events, event);
    }
    FOR_EACH (ObservedCapacity, capacity, facts->observed) {
        if (capacity->count > 0)
            g_ptr_array_add(sources_of(nodes, capacity->node)->observed, capacity);
    }
    return nodes;
}

Inventory *placement_inventory(const NodeFacts *facts, GArray *disagreements)
{
    g_autoptr(Registrations) registrations = registrations_new(facts->events);
    g_autoptr(Readings) readings = readings_new(facts, registrations);
    g_autoptr(GHashTable) nodes = sources_by_node(facts, readings);
    g_autoptr(GArray) timelines = g_array_new(FALSE, FALSE, sizeof(NodeTimeline));
    g_array_set_clear_func(timelines, timeline_clear);
    GHashTableIter iterator;
    g_hash_table_iter_init(&iterator, nodes);
    for (gpointer sources = NULL; g_hash_table_iter_next(&iterator, NULL, &sources);) {
        NodeTimeline timeline = timeline_of(registrations, sources);
        g_array_append_val(timelines, timeline);
    }
    return inventory_new(agreement_check(timelines, readings->editions, registrations, disagreements), facts->events);
}
