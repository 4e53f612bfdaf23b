/* inventory_text.h: the texts in which Slurm describes nodes. `name` is the file or command that messages name.
 * Failures are ERROR_INPUT. */
#pragma once

#include "slurm/node_table.h"

/* Tells the format from the content. A slurm.conf that names a cluster other than `cluster` adds nothing, unless
 * `cluster` is NULL. */
bool inventory_text_read(const char *name, const char *text, const char *cluster, NodeTable *table, GError **error);

/* `scontrol show node`, with or without -d and -o. */
bool scontrol_nodes_read(const char *name, const char *text, NodeTable *table, GError **error);
/* The JSON of `scontrol show nodes`, of sinfo, or of slurmrestd's /nodes. */
bool json_nodes_read(const char *name, const char *text, NodeTable *table, GError **error);
/* sinfo's output with a column of nodes and one of GRES, in any order, with or without its header. */
bool sinfo_read(const char *name, const char *text, NodeTable *table, GError **error);
/* slurm.conf, whose includes start at the folder of `path`. */
bool slurm_conf_read(const char *path, const char *text, const char *cluster, NodeTable *table, GError **error);
