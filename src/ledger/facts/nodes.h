/* nodes.h: what inventories and jobs have shown about the nodes, and the history that is worked out from it. */
#pragma once

#include "ledger/ledger.h"
#include "model/inventory.h"

/* NodeDescription, by node and time. The caller owns the array. */
GArray *ledger_node_descriptions(Ledger *ledger, const Cluster *cluster);
/* Replaces the node's description with the same `since`, if there is one. */
void ledger_store_node_description(Ledger *ledger, const Cluster *cluster, const NodeDescription *description);

/* ObservedCapacity, by node and TRES. The caller owns the array. */
GArray *ledger_observed_capacities(Ledger *ledger, const Cluster *cluster);
/* Keeps the larger count and the earlier time. */
void ledger_observe_capacity(Ledger *ledger, const Cluster *cluster, const ObservedCapacity *observed);

/* The history of the nodes, as the last run worked it out. The caller owns the result. */
Inventory *ledger_inventory(Ledger *ledger, const Cluster *cluster);
void ledger_store_inventory(Ledger *ledger, const Cluster *cluster, const Inventory *inventory);
