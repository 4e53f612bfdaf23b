#include "slurm/node_table.h"

#include "base/error.h"
#include "base/hostlist.h"
#include "slurm/gres_string.h"

#include <string.h>

struct NodeTable {
    GHashTable *entries; /* by node */
};

typedef struct {
    const TresSet *gres;
    const char *uncounted;
    TextPlace place;
    GHashTable *partitions; /* interned names; NULL if none is known */
} NodeEntry;

static void entry_free(void *data)
{
    NodeEntry *entry = data;
    if (entry->partitions != NULL)
        g_hash_table_unref(entry->partitions);
    g_free(entry);
}

NodeTable *node_table_new(void)
{
    NodeTable *table = g_new(NodeTable, 1);
    table->entries = g_hash_table_new_full(NULL, NULL, NULL, entry_free);
    return table;
}

void node_table_free(NodeTable *table)
{
    g_hash_table_unref(table->entries);
    g_free(table);
}

/* Whether `detailed` has as many of a kind as `other`, and at least as many of each of its types. */
static bool kind_refines(const TresSet *detailed, const TresSet *other, GresKind kind)
{
    int64_t difference = 0;
    for (size_t i = 0; i < detailed->length; i++)
        difference += detailed->items[i].tres->kind == kind ? detailed->items[i].count : 0;
    for (size_t i = 0; i < other->length; i++) {
        const TresCount *item = &other->items[i];
        if (item->tres->kind != kind)
            continue;
        if (item->tres->type != NULL && tres_set_count(detailed, item->tres) < item->count)
            return false;
        difference -= item->count;
    }
    return difference == 0;
}

/* NULL if the two disagree. */
static const TresSet *gres_merge(const TresSet *a, const TresSet *b)
{
    g_autofree TresCount *items = g_new(TresCount, a->length + b->length);
    size_t length = 0;
    for (GresKind kind = 0; kind < GRES_KIND_COUNT; kind++) {
        const TresSet *detailed = kind_refines(a, b, kind) ? a : b;
        if (detailed != a && !kind_refines(b, a, kind))
            return NULL;
        for (size_t i = 0; i < detailed->length; i++) {
            if (detailed->items[i].tres->kind == kind)
                items[length++] = detailed->items[i];
        }
    }
    return tres_set_get(items, length);
}

static const char *gres_words(const TresSet *gres)
{
    return gres->length > 0 ? gres->text : "no GPUs";
}

GresList gres_list_read(const char *text, GError **error)
{
    return (GresList){gres_string_capacity(text, error), gres_string_uncounted(text)};
}

bool node_table_add(NodeTable *table, const char *node, GresList list, TextPlace place, GError **error)
{
    const TresSet *gres = list.counted;
    NodeEntry *entry = g_hash_table_lookup(table->entries, node);
    if (entry == NULL) {
        if (g_hash_table_size(table->entries) == HOSTLIST_NODE_LIMIT)
            return error_set(error, ERROR_INPUT, "the inventory has more than %d nodes", HOSTLIST_NODE_LIMIT);
        entry = g_new(NodeEntry, 1);
        *entry = (NodeEntry){.gres = gres, .place = {g_intern_string(place.file), place.line}};
        g_hash_table_insert(table->entries, (gpointer)node, entry);
    }
    if (entry->uncounted == NULL)
        entry->uncounted = list.uncounted;
    if (entry->gres == gres)
        return true;
    const TresSet *merged = gres_merge(entry->gres, gres);
    if (merged == NULL)
        return error_set(error, ERROR_INPUT,
                         "node %s has %s here, but %s at %s:%zu\nhint: remove the description that is out of date, or "
                         "give each its 'cluster'",
                         node, gres_words(gres), gres_words(entry->gres), entry->place.file, entry->place.line);
    entry->gres = merged;
    return true;
}

void node_table_add_partitions(NodeTable *table, const char *node, const char *partitions)
{
    NodeEntry *entry = g_hash_table_lookup(table->entries, node);
    g_auto(GStrv) names = g_strsplit(partitions, ",", -1);
    for (char **name = names; entry != NULL && *name != NULL; name++) {
        if (**name == '\0' || strcmp(*name, "(null)") == 0 || !g_utf8_validate(*name, -1, NULL))
            continue;
        if (entry->partitions == NULL)
            entry->partitions = g_hash_table_new(NULL, NULL);
        g_hash_table_add(entry->partitions, (gpointer)g_intern_string(*name));
    }
}

static const char *partitions_join(GHashTable *partitions)
{
    if (partitions == NULL)
        return NULL;
    guint count = 0;
    g_autofree const char **names = (const char **)g_hash_table_get_keys_as_array(partitions, &count);
    hostlist_sort(names, count);
    g_autofree char *joined = g_strjoinv(",", (char **)names);
    return g_intern_string(joined);
}

GArray *node_table_descriptions(const NodeTable *table)
{
    guint count = 0;
    g_autofree const char **nodes = (const char **)g_hash_table_get_keys_as_array(table->entries, &count);
    hostlist_sort(nodes, count);
    GArray *descriptions = g_array_sized_new(FALSE, FALSE, sizeof(NodeDescription), count);
    for (guint i = 0; i < count; i++) {
        const NodeEntry *entry = g_hash_table_lookup(table->entries, nodes[i]);
        NodeDescription description = {.node = nodes[i],
                                       .gres = entry->gres,
                                       .partitions = partitions_join(entry->partitions),
                                       .uncounted = entry->uncounted};
        g_array_append_val(descriptions, description);
    }
    return descriptions;
}
