/* lines.h: the steps that fill a Statement in, for the files of this folder only. */
#pragma once

#include "report/statement/statement.h"
#include "usage/usage.h"

/* Sets the window, the awards and the currency. */
bool statement_choose_scope(Statement *statement, GError **error);

/* Adds up the usage of `clusters`, of Cluster, and fills in the lines of every table. */
void statement_add_usage(Statement *statement, Ledger *ledger, const GArray *clusters);
/* Puts pseudonyms in the place of user names, and then sorts the users and the accounts. */
void statement_finish_names(Statement *statement);
/* Adds the lines of one cluster's nodes. Both sums are by node and type, on the statement's timeline. `used_while_down`
 * has the GPUs that jobs held during `outages`. */
void statement_add_nodes(Statement *statement, Ledger *ledger, const Cluster *cluster, GHashTable *outages, Usage *used,
                         Usage *used_while_down);
void node_line_free(NodeLine *node);
