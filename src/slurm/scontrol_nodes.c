#include "slurm/inventory_text.h"

#include "base/error.h"
#include "base/hostlist.h"
#include "slurm/saved_text.h"

#include <string.h>

/* The first of each key counts, since free text (Reason, Comment, Extra) comes last. */
typedef struct {
    TextPlace place;
    const char *node, *gres, *partitions;
} NodeRecord;

static bool record_add(const NodeRecord *record, NodeTable *table, GError **error)
{
    if (record->gres == NULL)
        return error_set(error, ERROR_INPUT,
                         "node %s has no Gres=\nhint: save the whole output of `scontrol show node`", record->node);
    g_autoptr(GPtrArray) nodes = g_ptr_array_new();
    GresList gres = gres_list_read(record->gres, error);
    if (gres.counted == NULL || !hostlist_expand(record->node, nodes, error))
        return false;
    if (nodes->len != 1)
        return error_set(error, ERROR_INPUT, "NodeName= must name one node");
    if (!node_table_add(table, nodes->pdata[0], gres, record->place, error))
        return false;
    if (record->partitions != NULL)
        node_table_add_partitions(table, nodes->pdata[0], record->partitions);
    return true;
}

static bool record_finish(const NodeRecord *record, NodeTable *table, GError **error)
{
    if (record->node == NULL || record_add(record, table, error))
        return true;
    g_prefix_error(error, "%s:%zu: ", record->place.file, record->place.line);
    return false;
}

static void field_take(const char *word, const char *key, const char **value)
{
    if (*value == NULL && g_ascii_strncasecmp(word, key, strlen(key)) == 0)
        *value = word + strlen(key);
}

bool scontrol_nodes_read(const char *name, const char *text, NodeTable *table, GError **error)
{
    g_autofree char *copy = g_strdup(text);
    char *rest = copy;
    NodeRecord record = {0};
    size_t number = 1;
    for (char *line; (line = saved_text_next_line(&rest)) != NULL; number++) {
        char *words = NULL;
        const char *word = strtok_r(line, " \t", &words);
        const char *node = NULL;
        field_take(word != NULL ? word : "", "NodeName=", &node);
        if (node != NULL) {
            if (!record_finish(&record, table, error))
                return false;
            record = (NodeRecord){.place = {name, number}, .node = node};
        }
        for (; word != NULL; word = strtok_r(NULL, " \t", &words)) {
            field_take(word, "Gres=", &record.gres);
            field_take(word, "Partitions=", &record.partitions);
        }
    }
    if (record.node == NULL)
        return error_set(error, ERROR_INPUT, "%s has no NodeName=\nhint: save the whole output of `scontrol show node`",
                         name);
    return record_finish(&record, table, error);
}
