/* json_nodes.c: nodes from the `nodes` list of scontrol, slurmrestd and sinfo up to 22.05, or from the `sinfo` list of
 * later releases, whose elements are groups of like nodes in one partition. */
#include "slurm/inventory_text.h"

#include "base/error.h"
#include "base/hostlist.h"
#include "slurm/json/command_json.h"

#include <string.h>

typedef struct {
    NodeTable *table;
    TextPlace place;
    size_t count;
} Reading;

/* `partitions` is a name or a list of names. */
static bool node_add(Reading *reading, const json_t *name, const json_t *gres, const json_t *partitions, GError **error)
{
    g_autoptr(GPtrArray) nodes = g_ptr_array_new();
    if (!json_is_string(name) || !hostlist_expand(json_string_value(name), nodes, NULL) || nodes->len != 1)
        return error_set(error, ERROR_INPUT, "a node has no readable name");
    const char *node = nodes->pdata[0];
    if (!json_is_string(gres) && !json_is_null(gres))
        return error_set(error, ERROR_INPUT, "node %s has no \"gres\"\nhint: save Slurm's output without a filter",
                         node);
    GresList list = gres_list_read(json_is_null(gres) ? "" : json_string_value(gres), error);
    if (list.counted == NULL || !node_table_add(reading->table, node, list, reading->place, error))
        return false;
    for (size_t i = 0; i < MAX(json_array_size(partitions), 1); i++) {
        const json_t *partition = json_is_array(partitions) ? json_array_get(partitions, i) : partitions;
        if (json_is_string(partition))
            node_table_add_partitions(reading->table, node, json_string_value(partition));
    }
    reading->count++;
    return true;
}

static bool node_read(Reading *reading, const json_t *node, GError **error)
{
    const json_t *name = json_object_get(node, "name");
    /* A node that is hidden from the caller keeps its place in the list, with an empty name. */
    bool is_hidden = json_is_null(name) || (json_is_string(name) && json_string_length(name) == 0);
    return is_hidden || json_state_has(json_object_get(node, "state"), "FUTURE") ||
           node_add(reading, name, json_object_get(node, "gres"), json_object_get(node, "partitions"), error);
}

static bool group_read(Reading *reading, const json_t *group, GError **error)
{
    const json_t *names = json_object_get(json_object_get(group, "nodes"), "nodes");
    if (!json_is_array(names))
        return error_set(error, ERROR_INPUT,
                         "a group has no list of nodes\nhint: save Slurm's output without a filter");
    if (json_state_has(json_object_get(json_object_get(group, "node"), "state"), "FUTURE"))
        return true;
    for (size_t i = 0; i < json_array_size(names); i++) {
        if (!node_add(reading, json_array_get(names, i), json_object_get(json_object_get(group, "gres"), "total"),
                      json_object_get(json_object_get(group, "partition"), "name"), error))
            return false;
    }
    return true;
}

static bool element_read(const char *list, const json_t *element, size_t line, void *context, GError **error)
{
    Reading *reading = context;
    reading->place.line = line;
    return strcmp(list, "nodes") == 0 ? node_read(reading, element, error) : group_read(reading, element, error);
}

bool json_nodes_read(const char *name, const char *text, NodeTable *table, GError **error)
{
    static const char *const lists[] = {"nodes", "sinfo", NULL};
    static const char hint[] = "save the whole output of `scontrol -a show nodes --json` or `sinfo -a --json`";
    Reading reading = {.table = table, .place.file = name};
    return command_json_read(&(JsonListReader){name, lists, hint, element_read, &reading}, text, error) &&
           (reading.count > 0 || error_set(error, ERROR_INPUT, "%s lists no nodes\nhint: %s", name, hint));
}
