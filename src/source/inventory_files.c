#include "source/inventory_files.h"

#include "slurm/inventory_text.h"
#include "slurm/saved_text.h"
#include "source/commands/program.h"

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

GArray *inventory_read(const InventorySettings *settings, const char *cluster, GError **error)
{
    g_autoptr(NodeTable) table = node_table_new();
    for (size_t i = 0; i < settings->count; i++) {
        const InventoryEntry *entry = &settings->entries[i];
        if (entry->cluster != NULL && g_ascii_strcasecmp(entry->cluster, cluster) != 0)
            continue;
        g_autofree char *name = entry->file != NULL ? g_strdup(entry->file) : g_strjoinv(" ", entry->command);
        g_autofree char *text = entry_text(entry, settings->command_timeout, error);
        if (text == NULL || !inventory_text_read(name, text, entry->cluster == NULL ? cluster : NULL, table, error)) {
            g_prefix_error(error, "inventory: ");
            return NULL;
        }
    }
    return node_table_descriptions(table);
}
