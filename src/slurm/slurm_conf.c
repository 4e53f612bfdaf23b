#include "slurm/inventory_text.h"

#include "base/error.h"
#include "base/hostlist.h"
#include "slurm/conf_file.h"

/* All text is interned. */
typedef struct {
    const char *node;
    GresList gres;
    const char *features;
    bool is_future; /* a placeholder for hardware that is not there yet */
    TextPlace place;
} ConfNode;

/* A partition or a node set. Both may be defined before their nodes, so they are resolved at the end. */
typedef struct {
    const char *name, *nodes, *feature;
    TextPlace place;
} NodeGroup;

typedef struct {
    const char *cluster;
    ConfNode default_node;
    const char *default_partition_nodes;
    GArray *nodes;      /* ConfNode */
    GArray *partitions; /* NodeGroup */
    GHashTable *sets;   /* NodeGroup by name */
} SlurmConf;

static const char *line_get_interned(const ConfLine *line, const char *key, const char *otherwise)
{
    const char *value = conf_line_get(line, key);
    return value != NULL ? g_intern_string(value) : otherwise;
}

static TextPlace line_place(const ConfLine *line)
{
    return (TextPlace){g_intern_string(line->file), line->number};
}

static bool is_default(const ConfLine *line)
{
    return g_ascii_strcasecmp(line->pairs[0].value, "DEFAULT") == 0;
}

static bool node_line_read(SlurmConf *conf, const ConfLine *line, GError **error)
{
    const char *gres = conf_line_get(line, "Gres");
    const char *state = conf_line_get(line, "State");
    ConfNode node = conf->default_node;
    node.place = line_place(line);
    node.features = line_get_interned(line, "Features", line_get_interned(line, "Feature", node.features));
    if (state != NULL)
        node.is_future = g_ascii_strcasecmp(state, "FUTURE") == 0;
    if (gres != NULL)
        node.gres = gres_list_read(gres, error);
    if (node.gres.counted == NULL)
        return false;
    if (is_default(line)) {
        conf->default_node = node;
        return true;
    }

    g_autoptr(GPtrArray) names = g_ptr_array_new();
    if (!hostlist_expand(line->pairs[0].value, names, error))
        return false;
    if (names->len == 0)
        return error_set(error, ERROR_INPUT, "NodeName= names no node");
    if (conf->nodes->len + names->len > HOSTLIST_NODE_LIMIT)
        return error_set(error, ERROR_INPUT, "the file has more than %d nodes", HOSTLIST_NODE_LIMIT);
    for (guint i = 0; i < names->len; i++) {
        node.node = names->pdata[i];
        g_array_append_val(conf->nodes, node);
    }
    return true;
}

static NodeGroup group_read(const ConfLine *line, const char *default_nodes)
{
    return (NodeGroup){g_intern_string(line->pairs[0].value), line_get_interned(line, "Nodes", default_nodes),
                       line_get_interned(line, "Feature", NULL), line_place(line)};
}

static bool line_read(const ConfLine *line, void *context, GError **error)
{
    SlurmConf *conf = context;
    const char *key = line->pairs[0].key;
    bool is_node = g_ascii_strcasecmp(key, "NodeName") == 0;
    conf->cluster = line_get_interned(line, "ClusterName", conf->cluster);
    if (conf_line_get(line, "Name") != NULL || conf_line_get(line, "AutoDetect") != NULL)
        return error_set(error, ERROR_INPUT,
                         "this is gres.conf, which need not list every GPU\nhint: use slurm.conf or the output of "
                         "`scontrol show node` instead");
    if (!is_node && conf_line_get(line, "Gres") != NULL)
        return error_set(error, ERROR_INPUT,
                         "Gres= is not on a NodeName= line\nhint: end the line above with a backslash");
    if (is_node && line->has_excess)
        return error_set(error, ERROR_INPUT,
                         "the line has something other than Key=value pairs\nhint: quote a value that has spaces");
    if (is_node)
        return node_line_read(conf, line, error);

    if (g_ascii_strcasecmp(key, "NodeSet") == 0) {
        NodeGroup *set = g_new(NodeGroup, 1);
        *set = group_read(line, "");
        g_hash_table_insert(conf->sets, (gpointer)set->name, set);
    } else if (g_ascii_strcasecmp(key, "PartitionName") == 0) {
        NodeGroup partition = group_read(line, conf->default_partition_nodes);
        if (is_default(line))
            conf->default_partition_nodes = partition.nodes;
        else
            g_array_append_val(conf->partitions, partition);
    }
    return true;
}

static bool node_has_feature(const ConfNode *node, const char *feature)
{
    g_auto(GStrv) features = g_strsplit(node->features, ",", -1);
    return g_strv_contains((const char *const *)features, feature);
}

/* Appends the names in a group's Nodes=, and the nodes with its Feature=. */
static bool group_expand(const SlurmConf *conf, const NodeGroup *group, GPtrArray *names, GError **error)
{
    bool has_all = g_ascii_strcasecmp(group->nodes, "ALL") == 0;
    for (guint i = 0; (has_all || group->feature != NULL) && i < conf->nodes->len; i++) {
        const ConfNode *node = &g_array_index(conf->nodes, ConfNode, i);
        if (has_all || node_has_feature(node, group->feature))
            g_ptr_array_add(names, (gpointer)node->node);
    }
    if (has_all || hostlist_expand(group->nodes, names, error))
        return true;
    g_prefix_error(error, "%s:%zu: ", group->place.file, group->place.line);
    return false;
}

static bool partition_add(const SlurmConf *conf, const NodeGroup *partition, NodeTable *table, GError **error)
{
    g_autoptr(GPtrArray) names = g_ptr_array_new();
    g_autoptr(GHashTable) expanded_sets = g_hash_table_new(NULL, NULL);
    if (!group_expand(conf, partition, names, error))
        return false;
    /* A set's nodes join the end of `names`. */
    for (guint i = 0; i < names->len; i++) {
        NodeGroup *set = g_hash_table_lookup(conf->sets, names->pdata[i]);
        if (set != NULL && g_hash_table_add(expanded_sets, set) && !group_expand(conf, set, names, error))
            return false;
        node_table_add_partitions(table, names->pdata[i], partition->name);
    }
    return true;
}

static bool conf_add(const SlurmConf *conf, NodeTable *table, GError **error)
{
    FOR_EACH (const ConfNode, node, conf->nodes) {
        if (!node->is_future && !node_table_add(table, node->node, node->gres, node->place, error)) {
            g_prefix_error(error, "%s:%zu: ", node->place.file, node->place.line);
            return false;
        }
    }
    FOR_EACH (const NodeGroup, group, conf->partitions) {
        if (!partition_add(conf, group, table, error))
            return false;
    }
    return true;
}

bool slurm_conf_read(const char *path, const char *text, const char *cluster, NodeTable *table, GError **error)
{
    g_autoptr(GArray) nodes = g_array_new(FALSE, FALSE, sizeof(ConfNode));
    g_autoptr(GArray) partitions = g_array_new(FALSE, FALSE, sizeof(NodeGroup));
    g_autoptr(GHashTable) sets = g_hash_table_new_full(NULL, NULL, NULL, g_free);
    SlurmConf conf = {.default_node = {.gres.counted = tres_set_get(NULL, 0), .features = ""},
                      .default_partition_nodes = "",
                      .nodes = nodes,
                      .partitions = partitions,
                      .sets = sets};
    if (!conf_text_visit(path, text, line_read, &conf, error))
        return false;
    if (nodes->len == 0)
        return error_set(error, ERROR_INPUT,
                         "%s has no NodeName= lines\nhint: for dynamic nodes, use the output of `scontrol show node`",
                         path);
    bool is_other_cluster = cluster != NULL && conf.cluster != NULL && g_ascii_strcasecmp(cluster, conf.cluster) != 0;
    return is_other_cluster || conf_add(&conf, table, error);
}
