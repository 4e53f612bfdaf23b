#include "source/inventory_files.h"

#include "base/error.h"
#include "base/program.h"
#include "slurm/inventory_text.h"
#include "slurm/saved_text.h"

static char *entry_text(const InventoryEntry *entry, uint32_t timeout, GError **error)
{
    /* Without these, nodes of hidden partitions would look retired. */
    static const char *const environment[] = {"SCONTROL_ALL=1", "SINFO_ALL=1", NULL};
    if (entry->file != NULL)
        return saved_text_read(entry->file, error);
    Program program = {
        .argv = (const char *const *)entry->command, .environment = environment, .timeout_seconds = timeout};
    char *text = program_run(&program, error);
    if (text != NULL)
        saved_text_tidy(text);
    return text;
}

/* The entries that have the same dates, which together describe the nodes of that time. */
typedef struct {
    Window dates;
    bool is_live;
    NodeTable *table;
    char *name; /* of the first */
} EntryGroup;

static void group_clear(gpointer data)
{
    EntryGroup *group = data;
    node_table_free(group->table);
    g_free(group->name);
}

static NodeTable *table_for(GArray *groups, Window dates, bool is_live, const char *name)
{
    FOR_EACH (const EntryGroup, group, groups) {
        if (window_equal(group->dates, dates) && group->is_live == is_live)
            return group->table;
    }
    EntryGroup group = {dates, is_live, node_table_new(), g_strdup(name)};
    g_array_append_val(groups, group);
    return group.table;
}

static bool entry_read(const InventoryEntry *entry, uint32_t timeout, const char *cluster, GArray *groups,
                       GError **error)
{
    g_autofree char *name = entry->file != NULL ? g_strdup(entry->file) : g_strjoinv(" ", entry->command);
    g_autofree char *text = entry_text(entry, timeout, error);
    const char *wanted = entry->cluster == NULL ? cluster : NULL;
    bool is_live = entry->command != NULL && entry->dates.to == TIME_MAX;
    return text != NULL &&
           inventory_text_read(name, text, wanted, table_for(groups, entry->dates, is_live, name), error) &&
           (!is_live || inventory_text_read(name, text, wanted, table_for(groups, NO_TIME, false, name), error));
}

/* An entry that lies within another is an exception to it. If they only overlap, nothing says which counts. */
static bool check_overlap(const EntryGroup *first, const EntryGroup *second, GError **error)
{
    if (first->dates.from >= second->dates.from || first->dates.to >= second->dates.to ||
        window_overlap(first->dates, second->dates) == 0)
        return true;
    g_autoptr(GArray) earlier = node_table_descriptions(first->table);
    g_autoptr(GArray) later = node_table_descriptions(second->table);
    g_autoptr(GHashTable) gres_of = g_hash_table_new(NULL, NULL);
    FOR_EACH (const NodeDescription, description, earlier)
        g_hash_table_insert(gres_of, (gpointer)description->node, (gpointer)description->gres);
    FOR_EACH (const NodeDescription, description, later) {
        const TresSet *gres = g_hash_table_lookup(gres_of, description->node);
        if (gres != NULL && gres != description->gres)
            return error_set(error, ERROR_INPUT,
                             "inventory: %s and %s give node %s different GPUs, and their dates overlap\n"
                             "hint: give the first a `to` that is the `from` of the second",
                             first->name, second->name, description->node);
    }
    return true;
}

GArray *inventory_read(const InventorySettings *settings, const char *cluster, GError **error)
{
    g_autoptr(GArray) groups = g_array_new(FALSE, FALSE, sizeof(EntryGroup));
    g_array_set_clear_func(groups, group_clear);
    for (size_t i = 0; i < settings->count; i++) {
        const InventoryEntry *entry = &settings->entries[i];
        if (entry->cluster != NULL && g_ascii_strcasecmp(entry->cluster, cluster) != 0)
            continue;
        if (!entry_read(entry, settings->command_timeout, cluster, groups, error)) {
            g_prefix_error(error, "inventory: ");
            return NULL;
        }
    }
    g_autoptr(GArray) all = g_array_new(FALSE, FALSE, sizeof(NodeDescription));
    FOR_EACH (const EntryGroup, group, groups) {
        FOR_EACH (const EntryGroup, other, groups) {
            if (!check_overlap(group, other, error))
                return NULL;
        }
        g_autoptr(GArray) descriptions = node_table_descriptions(group->table);
        FOR_EACH (NodeDescription, description, descriptions) {
            description->dates = group->dates;
            description->is_live = group->is_live;
        }
        g_array_append_vals(all, descriptions->data, descriptions->len);
    }
    return g_steal_pointer(&all);
}
