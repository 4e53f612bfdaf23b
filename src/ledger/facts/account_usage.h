/* account_usage.h: the ledger's copy of slurmdbd's sums for each association. Rows that slurmdbd has purged stay. */
#pragma once

#include "ledger/ledger.h"

/* AccountUsageRow of one table that start in `window`, by start and association. The caller owns the array. */
GArray *ledger_account_usage(Ledger *ledger, const Cluster *cluster, Grain grain, Window window);

/* Adds or replaces AccountUsageRow that `run` saw in the source. Many rows of one period cost little more than one. */
void ledger_store_account_usage(Ledger *ledger, const Cluster *cluster, const GArray *rows, int64_t run);
/* Likewise for rows from an archive, which replace only older ones. Returns the starts of the hours that changed, as
 * int64_t. The caller owns the array. */
GArray *ledger_store_archived_account_usage(Ledger *ledger, const Cluster *cluster, const GArray *rows);
/* Removes the rows that start in `window` if `run` has not seen them, and no purge can have taken them. */
void ledger_remove_unseen_account_usage(Ledger *ledger, const Cluster *cluster, Grain grain, Window window,
                                        int64_t run);

/* Adds a sentence to `faults` for each of the first few rows that are not as a run wrote them. */
void ledger_check_account_usage(Ledger *ledger, GPtrArray *faults);
/* Moves in the rows of format 1, which had a table row for each. */
void ledger_pack_account_usage(Ledger *ledger);
