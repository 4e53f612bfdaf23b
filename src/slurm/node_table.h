/* node_table.h: gathers what several lines or files say about the nodes. Names are interned. */
#pragma once

#include "model/inventory.h"

typedef struct NodeTable NodeTable;

typedef struct {
    const char *file;
    size_t line;
} TextPlace;

NodeTable *node_table_new(void);
void node_table_free(NodeTable *table);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(NodeTable, node_table_free)

/* A node's Gres= list, read once for all the nodes that share it. */
typedef struct {
    const TresSet *counted; /* NULL if the list is bad */
    const char *uncounted;  /* as in NodeDescription */
} GresList;
GresList gres_list_read(const char *text, GError **error);

/* A node may be described again with the same counts, and then the description that names their types is kept. Any
 * other difference is an ERROR_INPUT that names the earlier place. */
bool node_table_add(NodeTable *table, const char *node, GresList list, TextPlace place, GError **error);
/* `partitions` has names between commas. Does nothing for a node that was not added. */
void node_table_add_partitions(NodeTable *table, const char *node, const char *partitions);

/* NodeDescription, in natural order. The caller owns the array. */
GArray *node_table_descriptions(const NodeTable *table);
