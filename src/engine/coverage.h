/* coverage.h: decides for which time a cluster's figures are complete. That is the time that runs have read, from the
 * first record to the horizon, without the time in which Slurm tracked no GPUs and the hours that lack jobs. */
#pragma once

#include "engine/engine.h"

/* Recomputes the cluster's stale days, and then works its coverage out and stores it with its findings. It may raise
 * cluster->jobs_purged_before. `in_stages` is as in recompute.h. */
bool coverage_update(const EngineSettings *settings, Ledger *ledger, Cluster *cluster, bool in_stages, GError **error);
