/* derive.h: from stored facts to holdings, in the same way for `run`, which stores them, and `verify`. */
#pragma once

#include "ledger/day_walk.h"
#include "placement/placement.h"

/* The history of the nodes, from the stored facts. The caller owns it. */
Inventory *derive_inventory(Ledger *ledger, const Cluster *cluster);
DayWalk *derive_walk(Ledger *ledger, const Cluster *cluster);

/* `had_holdings` is false for a job that was never placed. */
typedef void (*PlacementChange)(const Job *job, bool had_holdings, void *context);
/* Moves the walk to `day` and places its jobs, calling `changed` for each whose holdings are not the stored ones.
 * Returns how many began in the day. */
size_t derive_holdings(DayWalk *walk, Window day, GPtrArray *findings, PlacementChange changed, void *context);
/* The facts that the walk's day is reconciled on. */
const DayFacts *derive_facts(DayWalk *walk, const Cluster *cluster);
