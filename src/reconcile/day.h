/* day.h: reconciles one day's hours with slurmdbd's hour table. No I/O and no clock. */
#pragma once

#include "model/balance.h"
#include "model/finding.h"

/* Covers the day's hours that start before the horizon. Adds a finding for each cause, and one for each stretch of
 * hours with an unexplained remainder beyond `tolerance` seconds. `findings` may be NULL, and must be for a
 * cluster_with_cpus(). The caller owns the result. */
DayBalance *reconcile_day(const DayFacts *facts, int64_t tolerance, GPtrArray *findings);

/* For a cluster_with_cpus(), with account usage. Adds to `lacking` the hours whose sums have more than the ledger's
 * jobs account for, and to `unsummed` those that have no sum of CPUs. Both are sets, as in windows.h. */
void day_find_missing_cpu_jobs(const DayFacts *facts, GArray *lacking, GArray *unsummed);
