/* refresh.h: works out the holdings, sums, balances and corrections of a ledger's stale days. */
#pragma once

#include "cli/command.h"
#include "ledger/preload.h"

/* Starts reading the jobs that are placed again once the horizon moves on from `cluster`'s. */
Preload *refresh_preload(Ledger *ledger, const Cluster *cluster);
/* Commits now and then if `in_stages`, which suits a backfill: until a day is done, reports call it not covered.
 * `preload` may be NULL. */
bool refresh_cluster(const Invocation *call, Ledger *ledger, const Cluster *cluster, bool in_stages, Preload *preload,
                     GError **error);
/* Every cluster, without a commit. */
bool refresh_ledger(const Invocation *call, Ledger *ledger, GError **error);
