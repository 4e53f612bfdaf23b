/* days.h: which local days have facts that are newer than what was worked out from them. */
#pragma once

#include "ledger/ledger.h"
#include "model/balance.h"

typedef enum {
    STALE_PLACEMENT = 1, /* the jobs that began in the day need placing again */
    STALE_ALL = 2,       /* its sums and its balance need working out as well */
} Staleness;

/* Marks each day that `window` touches. */
void ledger_mark_stale(Ledger *ledger, const Cluster *cluster, Window window, Staleness staleness);
/* Marks, among those days, only the ones with an hour that differs from the replay. */
void ledger_mark_irregular_stale(Ledger *ledger, const Cluster *cluster, Window window);
/* The days that are at least that stale, as a set of windows. The caller owns it. */
GArray *ledger_stale_windows(Ledger *ledger, const Cluster *cluster, Staleness staleness);

/* `balance` is NULL if the day's jobs were only placed. */
void ledger_mark_fresh(Ledger *ledger, const Cluster *cluster, Window day, const DayBalance *balance);
/* See DayFacts.follows_purged_jobs. */
bool ledger_day_follows_purged_jobs(Ledger *ledger, const Cluster *cluster, Window day);

/* Sets the ledger's time zone. Whatever was worked out in another is dropped, and its days are stale. */
void ledger_count_days_in(Ledger *ledger, const char *zone, int64_t now);
