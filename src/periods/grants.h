/* grants.h: how much of each grant was used before a closed period. The close works it out and stores it. */
#pragma once

#include "ledger/audit/frozen.h"
#include "usage/usage.h"

/* The rest are stored under names of their own. For each award with a grant, and each day before the period: what it
 * used, times 3,600 and rounded. That is good enough for a chart. */
#define FIGURE_GRANT_DAY "grant_day"

/* Stores one cluster's part for the period that begins at `start`. */
void grants_store(Ledger *ledger, int64_t start, const Cluster *cluster, const Cluster *frozen,
                  const BillingHistory *history, GHashTable *mig_shares);

/* It has every unit, since a later period can have the grant in another. */
typedef struct {
    Draw draws[GRANT_UNIT_COUNT];
    int64_t adjustments[GRANT_UNIT_COUNT]; /* millionths. They are the award's, so every cluster has the same */
    bool is_whole;                         /* no time before the period was closed without the award */
} EarlierUse;

/* A table from an award's interned id to its EarlierUse. The caller owns it. */
GHashTable *grants_stored(Ledger *ledger, const Cluster *frozen);

/* An amount times 3,600, to the nearest. For hours, that is seconds. */
int64_t exact_seconds(Exact amount);
