#include "placement/readings.h"

#include "placement/counts.h"

#include <stdlib.h>

/* An inventory that comes back to a node's earlier GPUs within this time is taken to have been wrong meanwhile. Cards
 * are seldom swapped and swapped back so soon, and a wrong file is seldom left for longer. */
enum { MISTAKE_SECONDS = 14 * DAY_SECONDS };

typedef struct {
    InventoryReading reading; /* first, so that it can be searched by number */
    bool changes_gpus;
    int64_t since; /* of those changes */
} Reading;

static int compare_readings(const void *left, const void *right)
{
    return COMPARE(((const InventoryReading *)left)->number, ((const InventoryReading *)right)->number);
}

static int compare_descriptions(gconstpointer left, gconstpointer right)
{
    return COMPARE(((const NodeDescription *)left)->reading, ((const NodeDescription *)right)->reading);
}

/* A horizon that a later run found to be earlier came from a wrong time in the source, and gives way to that run's. */
static GArray *ordered_readings(const GArray *stored)
{
    GArray *readings = g_array_sized_new(FALSE, FALSE, sizeof(Reading), stored->len);
    FOR_EACH (const InventoryReading, reading, stored)
        g_array_append_vals(readings, &(Reading){.reading = *reading}, 1);
    g_array_sort(readings, compare_readings);
    int64_t horizon = TIME_MAX;
    for (guint i = readings->len; i-- > 0;) {
        InventoryReading *reading = &g_array_index(readings, Reading, i).reading;
        reading->horizon = horizon = MIN(horizon, reading->horizon);
    }
    return readings;
}

/* NULL only in a damaged ledger. */
static Reading *find_reading(const GArray *readings, int64_t number)
{
    InventoryReading key = {.number = number};
    return readings->len > 0 ? bsearch(&key, readings->data, readings->len, sizeof(Reading), compare_readings) : NULL;
}

static void node_readings_free(gpointer data)
{
    NodeReadings *node = data;
    g_array_unref(node->as_read);
    g_array_unref(node->believed);
    g_array_unref(node->dated);
    g_free(node);
}

static NodeReadings *node_named(GHashTable *nodes, const char *name)
{
    NodeReadings *node = g_hash_table_lookup(nodes, name);
    if (node == NULL) {
        node = g_new(NodeReadings, 1);
        *node = (NodeReadings){g_array_new(FALSE, FALSE, sizeof(NodeVersion)),
                               g_array_new(FALSE, FALSE, sizeof(NodeVersion)),
                               g_array_new(FALSE, FALSE, sizeof(NodePeriod))};
        g_hash_table_insert(nodes, (gpointer)name, node);
    }
    return node;
}

static void add_version(GArray *versions, const NodeDescription *description, Reading *reading)
{
    const NodeVersion *last = versions->len > 0 ? &g_array_index(versions, NodeVersion, versions->len - 1) : NULL;
    int64_t until = reading->reading.horizon;
    NodeVersion version = {.gres = description->gres,
                           .partitions = description->partitions,
                           .retired = description->retired,
                           .reading = description->reading,
                           .since = last != NULL ? MIN(description->since, until) : 0,
                           .until = until,
                           .described_at = MAX(reading->reading.read_at, 1)};
    if (last != NULL && !counts_equal(last->gres, version.gres)) {
        reading->changes_gpus = true;
        reading->since = version.since;
    }
    g_array_append_val(versions, version);
}

/* Only the latest word of each dated entry counts, which is how a mistake in one is put right. */
static void add_dated(GArray *dated, const NodeDescription *description)
{
    for (guint i = dated->len; i-- > 0;) {
        if (window_equal(g_array_index(dated, NodePeriod, i).window, description->dates))
            g_array_remove_index(dated, i);
    }
    NodePeriod period = {description->node, description->dates, description->gres, description->partitions,
                         .origin = ORIGIN_INVENTORY};
    if (!description->retired)
        g_array_append_val(dated, period);
}

/* An entry that lies within another is an exception to it. */
static int compare_widest_first(gconstpointer left, gconstpointer right)
{
    Window a = ((const NodePeriod *)left)->window, b = ((const NodePeriod *)right)->window;
    return a.from != b.from ? COMPARE(a.from, b.from) : COMPARE(b.to, a.to);
}

/* `run --correct-inventory` may come days after the change that it is about, so it marks the latest one. */
static void move_corrections_to_changes(GArray *readings)
{
    Reading *latest_change = NULL;
    FOR_EACH (Reading, reading, readings) {
        if (reading->changes_gpus)
            latest_change = reading;
        if (reading->reading.corrects && latest_change != NULL)
            latest_change->reading.corrects = true;
    }
}

/* Gives the GPUs of `right` to the versions before it, as far back as those had the same ones. */
static void correct_before(NodeVersion *versions, guint right)
{
    const TresSet *wrong = versions[right - 1].gres;
    for (guint i = right; i-- > 0 && counts_equal(versions[i].gres, wrong);) {
        versions[i].gres = versions[right].gres;
        versions[i].described_at = versions[right].described_at;
    }
}

static void apply_corrections(GArray *believed, const GArray *readings)
{
    NodeVersion *versions = (NodeVersion *)believed->data;
    for (guint i = 1; i < believed->len; i++) {
        if (find_reading(readings, versions[i].reading)->reading.corrects)
            correct_before(versions, i);
    }
}

/* A node's first description was a mistake if it soon gave way to a type that jobs had already held there. */
static void correct_first_description(GArray *believed, const ObservedCapacity *observed)
{
    NodeVersion *versions = (NodeVersion *)believed->data;
    guint next = 1;
    while (next < believed->len && counts_equal(versions[0].gres, versions[next].gres))
        next++;
    if (next < believed->len && observed->tres->type != NULL && observed->first_seen < versions[0].until &&
        versions[next].since - versions[0].until <= MISTAKE_SECONDS &&
        tres_set_count(versions[0].gres, observed->tres) == 0 &&
        tres_set_count(versions[next].gres, observed->tres) > 0)
        correct_before(versions, next);
}

/* The version that `last` comes back to after a short absence that no registration bears out; else `last` itself. */
static guint version_before_mistake(const NodeVersion *versions, guint last, const Registrations *registrations)
{
    int64_t earliest = versions[last].since - MISTAKE_SECONDS;
    for (guint i = last; i > 0 && versions[i].since >= earliest; i--) {
        if (!counts_equal(versions[i - 1].gres, versions[last].gres))
            continue;
        bool happened = registrations_find_change(registrations, versions[i - 1].gres, versions[i].gres,
                                                  versions[i].since - 1, versions[i].until) != 0;
        return happened ? last : i - 1;
    }
    return last;
}

/* It works backwards, because the latest inventory is the likeliest to be right. */
static void drop_mistakes(GArray *believed, const Registrations *registrations)
{
    NodeVersion *versions = (NodeVersion *)believed->data;
    for (guint last = believed->len; last-- > 1;) {
        guint before = version_before_mistake(versions, last, registrations);
        for (guint i = before + 1; i < last; i++)
            versions[i].gres = versions[last].gres;
    }
    for (guint i = 1; i < believed->len; i++) {
        if (counts_equal(versions[i - 1].gres, versions[i].gres))
            versions[i].described_at = versions[i - 1].described_at;
    }
}

static GArray *list_editions(const GArray *readings)
{
    GArray *editions = g_array_new(FALSE, TRUE, sizeof(InventoryReading));
    g_array_set_size(editions, 1);
    FOR_EACH (const Reading, reading, readings) {
        InventoryReading edition = reading->reading;
        edition.horizon = reading->since;
        if (reading->changes_gpus)
            g_array_append_val(editions, edition);
    }
    return editions;
}

Readings *readings_new(const NodeFacts *facts, const Registrations *registrations)
{
    g_autoptr(GArray) readings = ordered_readings(facts->readings);
    g_autoptr(GArray) descriptions = g_array_new(FALSE, FALSE, sizeof(NodeDescription));
    g_array_append_vals(descriptions, facts->descriptions->data, facts->descriptions->len);
    g_array_sort(descriptions, compare_descriptions);

    GHashTable *nodes = g_hash_table_new_full(NULL, NULL, NULL, node_readings_free);
    FOR_EACH (const NodeDescription, description, descriptions) {
        Reading *reading = find_reading(readings, description->reading);
        if (description_is_dated(description))
            add_dated(node_named(nodes, description->node)->dated, description);
        else if (reading != NULL)
            add_version(node_named(nodes, description->node)->as_read, description, reading);
    }
    move_corrections_to_changes(readings);

    GHashTableIter iterator;
    g_hash_table_iter_init(&iterator, nodes);
    for (gpointer value = NULL; g_hash_table_iter_next(&iterator, NULL, &value);) {
        NodeReadings *node = value;
        g_array_append_vals(node->believed, node->as_read->data, node->as_read->len);
        apply_corrections(node->believed, readings);
        drop_mistakes(node->believed, registrations);
        g_array_sort(node->dated, compare_widest_first);
    }
    FOR_EACH (const ObservedCapacity, observed, facts->observed) {
        const NodeReadings *node = g_hash_table_lookup(nodes, observed->node);
        if (node != NULL)
            correct_first_description(node->believed, observed);
    }
    Readings *result = g_new(Readings, 1);
    *result = (Readings){nodes, list_editions(readings)};
    return result;
}

void readings_free(Readings *readings)
{
    g_hash_table_unref(readings->nodes);
    g_array_unref(readings->editions);
    g_free(readings);
}

const NodeVersion *node_as_read(const NodeReadings *node, int64_t reading)
{
    guint i = node->as_read->len - 1;
    while (i > 0 && g_array_index(node->as_read, NodeVersion, i).reading > reading)
        i--;
    return &g_array_index(node->as_read, NodeVersion, i);
}
