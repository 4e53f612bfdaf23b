/* Works out each node's GPUs over time: from the inventory, else from its events, else from its observed capacity. */
#include "placement/counts.h"
#include "placement/placement.h"
#include "placement/registrations.h"

typedef struct {
    const char *node;
    GPtrArray *descriptions, *events, *observed;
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
    g_ptr_array_unref(sources->descriptions);
    g_ptr_array_unref(sources->events);
    g_ptr_array_unref(sources->observed);
    g_free(sources);
}

static NodeSources *sources_of(GHashTable *nodes, const char *node)
{
    NodeSources *sources = g_hash_table_lookup(nodes, node);
    if (sources == NULL) {
        sources = g_new(NodeSources, 1);
        *sources = (NodeSources){node, g_ptr_array_new(), g_ptr_array_new(), g_ptr_array_new()};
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

static void add_period(PeriodList *list, int64_t since, const TresSet *gres, const char *partitions, NodeOrigin origin)
{
    NodePeriod *last = last_period(list);
    if (last != NULL && last->gres == gres && last->partitions == partitions && last->origin == origin)
        return;
    since = last != NULL ? MAX(since, last->window.from) : 0;
    if (last != NULL)
        last->window.to = since;
    NodePeriod period = {list->sources->node, {since, TIME_MAX}, gres, partitions, origin};
    g_array_append_val(list->periods, period);
}

/* When the node changed to `gres`, some time in (`after`, `until`]. It is `until` unless a registration dates it. */
static int64_t date_of_change(const PeriodList *list, const TresSet *gres, int64_t after, int64_t until)
{
    const NodePeriod *last = last_period(list);
    if (last == NULL || last->gres == NULL)
        return until;
    int64_t registered = registrations_find_change(list->registrations, last->gres, gres, after, until);
    return registered != 0 ? registered : until;
}

static void add_events(PeriodList *list, guint count, const char *partitions)
{
    const EventRow *previous = NULL;
    for (guint i = 0; i < count; i++) {
        const EventRow *event = list->sources->events->pdata[i];
        if (previous == NULL || previous->tres != event->tres) {
            const TresSet *gres = separate_untyped(event->tres);
            int64_t since = date_of_change(list, gres, previous != NULL ? previous->start : 0, event->start);
            const NodePeriod *last = last_period(list);
            bool reordered = last != NULL && counts_equal(last->gres, gres);
            /* Without the untyped TRES, GPUs of untracked types are missing from the total. */
            NodeOrigin origin = counts_find(event->tres, GRES_GPU, NULL) != NULL ? ORIGIN_EVENT : ORIGIN_JOBS;
            add_period(list, since, reordered ? last->gres : gres, partitions, origin);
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
static guint count_older_events(const PeriodList *list, const TresSet *first, const NodeDescription *second)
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

static void add_first_description(PeriodList *list)
{
    const NodeSources *sources = list->sources;
    const NodeDescription *first = sources->descriptions->pdata[0];
    const NodeDescription *second = sources->descriptions->len > 1 ? sources->descriptions->pdata[1] : NULL;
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
    add_period(list, since, first->retired ? NULL : first->gres, first->partitions, ORIGIN_INVENTORY);
}

static void add_descriptions(PeriodList *list)
{
    add_first_description(list);
    const GPtrArray *descriptions = list->sources->descriptions;
    for (guint i = 1; i < descriptions->len; i++) {
        const NodeDescription *previous = descriptions->pdata[i - 1];
        const NodeDescription *next = descriptions->pdata[i];
        if (next->retired)
            add_period(list, next->since, NULL, NULL, ORIGIN_INVENTORY);
        else
            add_period(list, date_of_change(list, next->gres, previous->since, next->since), next->gres,
                       next->partitions, ORIGIN_INVENTORY);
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
        add_period(list, registrations_unchanged_since(list->registrations, capacity->first_seen), gres, NULL,
                   ORIGIN_JOBS);
    }
}

static void add_node(const Registrations *registrations, const NodeSources *sources, GArray *periods)
{
    g_autoptr(GArray) own = g_array_new(FALSE, FALSE, sizeof(NodePeriod));
    PeriodList list = {registrations, sources, own};
    if (sources->descriptions->len > 0)
        add_descriptions(&list);
    else if (sources->events->len > 0)
        add_events(&list, sources->events->len, NULL);
    else
        add_observed(&list);
    FOR_EACH (const NodePeriod, period, own) {
        if (period->gres != NULL)
            registrations_clip(registrations, *period, periods);
    }
}

Inventory *placement_inventory(const GArray *descriptions, const GArray *events, const GArray *observed)
{
    g_autoptr(GHashTable) nodes = g_hash_table_new_full(NULL, NULL, NULL, node_sources_free);
    FOR_EACH (NodeDescription, description, descriptions)
        g_ptr_array_add(sources_of(nodes, description->node)->descriptions, description);
    FOR_EACH (EventRow, event, events) {
        /* An event without GPUs may only show that they were not tracked then. */
        if (event->node != NULL && tres_set_total(event->tres, GRES_GPU) > 0)
            g_ptr_array_add(sources_of(nodes, event->node)->events, event);
    }
    FOR_EACH (ObservedCapacity, capacity, observed) {
        if (capacity->count > 0)
            g_ptr_array_add(sources_of(nodes, capacity->node)->observed, capacity);
    }

    g_autoptr(Registrations) registrations = registrations_new(events);
    GArray *periods = g_array_new(FALSE, FALSE, sizeof(NodePeriod));
    GHashTableIter iterator;
    gpointer sources;
    g_hash_table_iter_init(&iterator, nodes);
    while (g_hash_table_iter_next(&iterator, NULL, &sources))
        add_node(registrations, sources, periods);
    return inventory_new(periods, events);
}
