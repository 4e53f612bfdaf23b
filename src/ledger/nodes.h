/* nodes.h: the dated history of the inventory. */
#pragma once

#include "ledger/ledger.h"
#include "model/inventory.h"

/* NodeDescription, by node and time. The caller owns the array. */
GArray *ledger_node_descriptions(Ledger *ledger, const Cluster *cluster);

/* Records today's inventory, of NodeDescription, where it differs from the latest. A change dates from the start of
 * `unseen`, the time since the last run, and a retirement from its end. If it `corrects` the latest descriptions, it
 * takes their place instead. Returns the interned names of the nodes whose GPUs changed; the caller owns the array. */
GPtrArray *ledger_describe_nodes(Ledger *ledger, const Cluster *cluster, const GArray *today, Window unseen,
                                 bool corrects);

/* The first time at which two histories disagree about a node's GPUs; TIME_MAX if they never do. */
int64_t inventories_differ_from(const Inventory *a, const Inventory *b);
/* Replaces what ledger_inventory() gives, and marks the days stale from the first difference on. */
void ledger_store_inventory(Ledger *ledger, const Cluster *cluster, const Inventory *inventory);
