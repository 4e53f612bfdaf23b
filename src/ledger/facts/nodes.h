/* nodes.h: what inventories and jobs have shown about the nodes, and the history that is worked out from it. */
#pragma once

#include "ledger/ledger.h"
#include "model/inventory.h"

/* InventoryReading, in order. The caller owns the array. */
GArray *ledger_inventory_readings(Ledger *ledger, const Cluster *cluster);
/* All zero if there is none. */
InventoryReading ledger_last_inventory_reading(Ledger *ledger, const Cluster *cluster);
void ledger_add_inventory_reading(Ledger *ledger, const Cluster *cluster, const InventoryReading *reading);

/* NodeDescription, by node and reading. The caller owns the array. */
GArray *ledger_node_descriptions(Ledger *ledger, const Cluster *cluster);
void ledger_add_node_description(Ledger *ledger, const Cluster *cluster, const NodeDescription *description);

/* ObservedCapacity, by node and TRES. The caller owns the array. */
GArray *ledger_observed_capacities(Ledger *ledger, const Cluster *cluster);
/* Takes in a job that began at `first_seen`. Keeps the larger count and the earlier time. */
void ledger_observe_capacity(Ledger *ledger, const Cluster *cluster, const ObservedCapacity *observed);
void ledger_clear_observed_capacities(Ledger *ledger, const Cluster *cluster);

/* The jobs of at most one node that have the same node list and GRES. */
typedef struct {
    const char *node; /* interned */
    const TresSet *tres;
    int64_t first_start;
} SingleNodeJobs;

/* All SingleNodeJobs, which takes a pass over every job. The caller owns the array. */
GArray *ledger_single_node_jobs(Ledger *ledger, const Cluster *cluster);
/* Only of the jobs that began on `node` at `start`. */
GArray *ledger_single_node_jobs_at(Ledger *ledger, const Cluster *cluster, const char *node, int64_t start);

/* The history of the nodes, as the last run worked it out. The caller owns the result. */
Inventory *ledger_inventory(Ledger *ledger, const Cluster *cluster);
void ledger_store_inventory(Ledger *ledger, const Cluster *cluster, const Inventory *inventory);
