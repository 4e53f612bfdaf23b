/* day_figures.h: works one day's figures out from the stored facts. `run` stores them and `verify` compares them with
 * what is stored, and both go through these steps. */
#pragma once

#include "ledger/day_walk.h"
#include "placement/placement.h"

/* A walk whose jobs have all that placement needs. */
DayWalk *day_figures_walk(Ledger *ledger, const Cluster *cluster);

/* `had_holdings` is false for a job that was never placed. */
typedef void (*PlacementChange)(const Job *job, bool had_holdings, void *context);
/* Places the jobs of `day`, to which the walk has just moved, calling `changed` for each whose holdings are not the
 * stored ones. It does not use the ledger. Returns how many began in the day. */
size_t day_place_jobs(const DayWalk *walk, DayJobs held, Window day, GPtrArray *findings, PlacementChange changed,
                      void *context);

typedef struct {
    DayFacts facts;   /* these last until the walk moves on */
    GHashTable *sums; /* from daily_sums_of() */
    DayBalance *balance;
} DayFigures;

/* Adds up and reconciles the day whose jobs were just placed. */
DayFigures day_figures_make(DayWalk *walk, const Cluster *cluster, int64_t tolerance, GPtrArray *findings);
void day_figures_clear(DayFigures *figures);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(DayFigures, day_figures_clear)
