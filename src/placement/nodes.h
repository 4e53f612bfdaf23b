/* nodes.h: the nodes of a job row, and where a step's nodes are among them. */
#pragma once

#include "model/job.h"

typedef struct {
    GHashTable *positions; /* name to position + 1; NULL if the list is short enough to search */
    uint32_t count;
    const char *names[]; /* interned, in the list's order, each once */
} NodeList;

/* A list that is empty or cannot be read gives the one name NULL. */
NodeList *node_list_new(const char *hostlist);
void node_list_free(NodeList *list);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(NodeList, node_list_free)

/* -1 if the interned `name` is not in the list. */
int32_t node_list_find(const NodeList *list, const char *name);

/* Fills `positions`, of uint32_t, with those of the nodes of `hostlist`, ascending and each once. Returns how many of
 * its nodes are not in the list; 1 if it cannot be read. */
uint32_t node_list_select(const NodeList *list, const char *hostlist, GArray *positions);

/* The interned name if the row has just one node, else NULL. Kept in the job's memo. */
const char *job_only_node(Job *job);
/* The job's nodes, which last as long as the job. Kept in its memo. */
const NodeList *job_nodes(Job *job);
