/* day_walk.h: goes through a cluster's days in order, holding in memory only the jobs that bear on the current one. */
#pragma once

#include "ledger/jobs.h"
#include "ledger/preload.h"
#include "model/balance.h"

typedef struct DayWalk DayWalk;

/* The jobs that began in the next `lookahead_days` days are held as well. `cluster` must outlive the walk. */
DayWalk *day_walk_new(Ledger *ledger, const Cluster *cluster, JobParts parts, int lookahead_days);
void day_walk_free(DayWalk *walk);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(DayWalk, day_walk_free)

/* Has the next day's jobs read on another thread. That sees only what is committed, so the jobs, their steps and their
 * captures must be, and must not change during the walk. */
void day_walk_read_ahead(DayWalk *walk);
/* Takes what jobs it can from `preload`, which may be NULL. Not together with reading ahead. */
void day_walk_use_preload(DayWalk *walk, Preload *preload);

/* By start and then key. A caller may change their holdings; the next days then see the change. */
typedef struct {
    Job *const *jobs;
    size_t count;
    size_t first_of_day, end_of_day; /* which of them began in the day */
} DayJobs;

/* Moves to a later day. The result lasts until the next move. */
DayJobs day_walk_move(DayWalk *walk, Window day);
const Inventory *day_walk_inventory(const DayWalk *walk);
/* The facts of the current day, which last until the next call. A day with a reservation always has account usage. */
const DayFacts *day_walk_facts(DayWalk *walk, bool with_account_usage);
