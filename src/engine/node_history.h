/* node_history.h: which GPUs each node had over time, from the inventories that runs have read. */
#pragma once

#include "engine/engine.h"
#include "model/inventory.h"

/* Adds today's inventory, of NodeDescription, to the facts, with a finding if a node's GPUs have changed. Every run
 * calls it once the cluster has its new horizon, also without an inventory. `corrects` is as in InventoryReading. */
void node_history_record(const EngineSettings *settings, Ledger *ledger, const Cluster *cluster, const GArray *today,
                         bool corrects);
/* Works the whole history out from the facts, and stores it with its findings. The days in which it has changed become
 * stale. With `from_scratch` the observed capacities are worked out again too, which reads every job in the ledger. */
void node_history_update(const EngineSettings *settings, Ledger *ledger, const Cluster *cluster, bool from_scratch);
/* The history that the facts give, which the caller owns. `disagreements` is as in placement_inventory(). */
Inventory *node_history_from_facts(Ledger *ledger, const Cluster *cluster, GArray *disagreements);
/* The first time at which the stored history is not the one that the facts give; TIME_MAX if it always is. */
int64_t node_history_wrong_from(Ledger *ledger, const Cluster *cluster);
