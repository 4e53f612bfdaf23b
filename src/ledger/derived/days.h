/* days.h: which local days are stale, meaning that their facts are newer than what was worked out from them. */
#pragma once

#include "ledger/ledger.h"
#include "model/balance.h"

typedef enum {
    STALE_PLACEMENT = 1, /* the jobs that began in the day need placing again */
    STALE_ALL = 2,       /* its sums and its balance need working out as well */
} Staleness;

/* Marks each day that `window` touches. */
void ledger_mark_stale(Ledger *ledger, const Cluster *cluster, Window window, Staleness staleness);
/* Marks each day that has ever been worked out. */
void ledger_mark_all_stale(Ledger *ledger, const Cluster *cluster);
/* Marks, among the days that `window` touches, only the ones that were stored with DayBalance.differs_from_replay. */
void ledger_mark_differing_stale(Ledger *ledger, const Cluster *cluster, Window window);
/* The days that are at least that stale, as in windows.h. The caller owns the array. */
GArray *ledger_stale_windows(Ledger *ledger, const Cluster *cluster, Staleness staleness);
/* `balance` is NULL if the day's jobs were only placed. */
void ledger_mark_up_to_date(Ledger *ledger, const Cluster *cluster, Window day, const DayBalance *balance);
/* Removes every cluster's days, with their sums and balances. */
void ledger_clear_days(Ledger *ledger);
