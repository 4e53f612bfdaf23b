/* sums.h: fills sums of usage from the ledger, for reports and statements alike. */
#pragma once

#include "ledger/ledger.h"
#include "periods/job_cache.h"

/* Adds the cluster's usage in `window` to each Usage of `sums`, in one pass. A closed period gives its figures as they
 * were closed, unless `restated`. Check the ledger afterwards. */
void sums_add_cluster(const GPtrArray *sums, Ledger *ledger, const Cluster *cluster, Window window, bool restated);
/* The same through `cache`, unless that is NULL. See job_cache_add() for what the sums then lack. */
void sums_add_cached(const GPtrArray *sums, Ledger *ledger, JobCache *cache, const Cluster *cluster, Window window,
                     bool restated);
