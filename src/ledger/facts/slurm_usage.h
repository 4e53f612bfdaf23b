/* slurm_usage.h: the ledger's copy of slurmdbd's own sums. Rows that slurmdbd has purged stay. */
#pragma once

#include "ledger/ledger.h"
#include "model/balance.h"

/* UsageRow and AccountUsageRow of one table that start in `window`, by start. The caller owns the arrays. */
GArray *ledger_slurm_usage(Ledger *ledger, const Cluster *cluster, Grain grain, Window window);
GArray *ledger_account_usage(Ledger *ledger, const Cluster *cluster, Grain grain, Window window);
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
/* These add or replace a row. `run` is the run that saw it in the source. */
void ledger_store_slurm_usage(Ledger *ledger, const Cluster *cluster, const UsageRow *row, int64_t run);
void ledger_store_account_usage(Ledger *ledger, const Cluster *cluster, const AccountUsageRow *row, int64_t run);
/* Stores a row from an archive, unless the ledger has a newer one. `is_dated` says that its mod_time is slurmdbd's own.
 * Returns whether it did. */
bool ledger_merge_account_usage(Ledger *ledger, const Cluster *cluster, const AccountUsageRow *row, bool is_dated);
/* UsageRow of the archived rows that have no creation time, hours first. The caller owns the array. */
GArray *ledger_undated_usage(Ledger *ledger, const Cluster *cluster);
/* Removes both kinds of row if they start in `window`, `run` has not seen them, and no purge can have taken them.
 * Returns the starts of the cluster's own rows among them, as int64_t. The caller owns the array. */
GArray *ledger_remove_unseen_usage(Ledger *ledger, const Cluster *cluster, Grain grain, Window window, int64_t run);
