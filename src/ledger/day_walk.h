/* day_walk.h: goes through a cluster's days in order, holding in memory only the jobs that are relevant to the current
 * one. */
#pragma once

#include "ledger/jobs.h"
#include "model/balance.h"

typedef struct DayWalk DayWalk;

/* The jobs that began in the next `lookahead_days` days are held as well. `cluster` must outlive the walk. */
DayWalk *day_walk_new(Ledger *ledger, const Cluster *cluster, JobParts parts, int lookahead_days);
void day_walk_free(DayWalk *walk);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(DayWalk, day_walk_free)

/* From now on another thread reads the next day's jobs. It sees only what is committed, so commit the jobs, their steps
 * and their captures first, and do not change them during the walk. */
void day_walk_read_ahead(DayWalk *walk);

/* For a walk that changes nothing, and will move only within `days`: their jobs are then read on two cores. The ledger
 * knows of a failure on the other core only once the walk is freed. */
void day_walk_plan(DayWalk *walk, Window days);

/* By start and then key. A caller may change their holdings; the next days then see the change. */
typedef struct {
    Job *const *jobs;
    size_t count;
    size_t first_of_day, end_of_day; /* which of them began in the day */
    size_t first_new;                /* the jobs from here on were read by this move */
} DayJobs;

/* Moves to a later day. The result lasts until the next move, and each of its jobs until the move after that. */
DayJobs day_walk_move(DayWalk *walk, Window day);
const Inventory *day_walk_inventory(const DayWalk *walk);
/* The facts of the current day, which last until the next call. A day with a reservation always has account usage.
 * The caller sets `outages`. */
DayFacts day_walk_facts(DayWalk *walk, bool with_account_usage);
