/* recompute.h: works out and stores the holdings, sums, balances and corrections of a ledger's stale days. */
#pragma once

#include "engine/engine.h"

/* Commits now and then if `in_stages`, which suits a backfill. A day is not covered until it is done. */
bool recompute_cluster(const EngineSettings *settings, Ledger *ledger, const Cluster *cluster, bool in_stages,
                       GError **error);
/* Every cluster, without a commit. */
bool recompute_ledger(const EngineSettings *settings, Ledger *ledger, GError **error);
