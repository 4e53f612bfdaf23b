/* refresh.h: works out the holdings, sums, balances and corrections of a ledger's stale days. */
#pragma once

#include "cli/command.h"

/* Commits now and then if `in_stages`, which suits a backfill: until a day is done, reports call it not covered. */
bool refresh_cluster(const Invocation *call, Ledger *ledger, const Cluster *cluster, bool in_stages, GError **error);
/* Every cluster, without a commit. */
bool refresh_ledger(const Invocation *call, Ledger *ledger, GError **error);
