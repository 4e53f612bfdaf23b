/* node_history.h: which GPUs each node had over time, from the inventories that runs have read. */
#pragma once

#include "engine/engine.h"
#include "model/inventory.h"

/* Records today's inventory, of NodeDescription, where it differs from the latest. A change dates from `last_run_to`,
 * the end of what earlier runs covered, and a retirement from the horizon. If today's `corrects` the latest, it takes
 * its place instead. */
void node_history_record(const EngineSettings *settings, Ledger *ledger, const Cluster *cluster, const GArray *today,
                         int64_t last_run_to, bool corrects);
/* Works the history out from the facts and stores it. The days from its first change on become stale. */
void node_history_update(Ledger *ledger, const Cluster *cluster);
/* The first time at which the stored history is not the one that the facts give; TIME_MAX if it always is. */
int64_t node_history_wrong_from(Ledger *ledger, const Cluster *cluster);
