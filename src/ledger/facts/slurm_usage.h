/* slurm_usage.h: the ledger's copy of slurmdbd's sums for a cluster. Rows that slurmdbd has purged stay. */
#pragma once

#include "ledger/ledger.h"
#include "model/balance.h"

/* The sums of CPUs, memory and billing are stored under grains of their own, so that GPU figures never meet them. */
Grain stored_grain(Grain grain, const Tres *tres);
/* How many of those grains belong to `cluster`, which may be without CPUs. */
unsigned stored_grain_count(const Cluster *cluster);

/* UsageRow of one table that start in `window`, by start. The caller owns the array. */
GArray *ledger_slurm_usage(Ledger *ledger, const Cluster *cluster, Grain grain, Window window);
/* From the start of the oldest hour row to the end of the newest. */
Window ledger_usage_extent(Ledger *ledger, const Cluster *cluster);
/* The starts, as int64_t, of the last `count` hours with rows up to `time`. The caller owns the array. */
GArray *ledger_newest_usage_hours(Ledger *ledger, const Cluster *cluster, int64_t time, int64_t count);

/* The cluster's rows of all three tables that start in `window`. The caller owns the result. */
UsageTables *ledger_usage_tables(Ledger *ledger, const Cluster *cluster, Window window);
void usage_tables_free(UsageTables *tables);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(UsageTables, usage_tables_free)

/* Finds the stored row with the same key as `like`. False if there is none. */
bool ledger_find_slurm_usage(Ledger *ledger, const Cluster *cluster, const UsageRow *like, UsageRow *found);
/* Adds or replaces a row. `run` is the run that saw it in the source. */
void ledger_store_slurm_usage(Ledger *ledger, const Cluster *cluster, const UsageRow *row, int64_t run);
/* UsageRow of the archived rows that have no creation time, hours first. The caller owns the array. */
GArray *ledger_undated_usage(Ledger *ledger, const Cluster *cluster);
/* Removes the rows that start in `window` if `run` has not seen them, and no purge can have taken them. Returns their
 * starts, as int64_t. The caller owns the array. */
GArray *ledger_remove_unseen_usage(Ledger *ledger, const Cluster *cluster, Grain grain, Window window, int64_t run);
