/* daily_sums.h: each day's sums of the holdings, which answer reports by node and type without reading any job. */
#pragma once

#include "ledger/ledger.h"
#include "model/job.h"

typedef void (*DailySumVisitor)(const DailySum *sum, void *context);

/* Visits the sums of the days that start in `window`, by day. */
void ledger_visit_daily_sums(Ledger *ledger, const Cluster *cluster, Window window, DailySumVisitor visit,
                             void *context);
/* Replaces the day's sums by `sums`, a set of DailySum. */
void ledger_store_daily_sums(Ledger *ledger, const Cluster *cluster, Window day, GHashTable *sums);
