/* runs.h: the record of each run, and of the rows that it found changed. */
#pragma once

#include "ledger/ledger.h"
#include "model/run.h"

/* Returns the run's number. `window` is NULL if none was asked for. */
int64_t ledger_record_run(Ledger *ledger, int64_t now, const char *source, const char *config_digest,
                          const Window *window);
/* A run that was interrupted has no such record. */
void ledger_record_run_cluster(Ledger *ledger, int64_t run, const ClusterResult *result);
/* Keeps the earlier values of a row that changed in the source or left it. */
void ledger_add_revision(Ledger *ledger, const Cluster *cluster, const char *subject, const char *earlier_values,
                         int64_t now);
/* Since when the runs have found the cluster's present horizon; TIME_MAX if the last one found another. */
int64_t ledger_horizon_unmoved_since(Ledger *ledger, const Cluster *cluster);
/* The horizons, as int64_t, that the finished runs without a window found, in their order. The caller owns the array.
 */
GArray *ledger_run_horizons(Ledger *ledger, const Cluster *cluster);
