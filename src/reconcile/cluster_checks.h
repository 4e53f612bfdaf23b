/* cluster_checks.h: findings about a cluster's present state, which belong to no one day. */
#pragma once

#include "model/finding.h"
#include "model/inventory.h"
#include "model/job.h"

/* Slurm kills a job at its limit, but OverTimeLimit, KillWait and an epilog can each keep the row open a while. */
enum { RUNAWAY_MARGIN_SECONDS = HOUR_SECONDS };

/* Whether a job without an end is past its time limit and the margin, or past `runaway_after` seconds if it has no
 * limit. Time spent suspended is not taken off. */
bool job_is_overdue(const Job *job, int64_t runaway_after);
/* Adds a finding if the job is still overdue when its `suspensions`, of SuspensionRow, are taken off. */
void check_runaway(const Job *job, const GArray *suspensions, int64_t runaway_after, const Calendar *calendar,
                   GPtrArray *findings);

/* Adds a notice for each GPU type, and for shards and MPS, that nodes have at `time` but Slurm does not track. */
void check_tracked_tres(const Inventory *inventory, int64_t time, GPtrArray *findings);
