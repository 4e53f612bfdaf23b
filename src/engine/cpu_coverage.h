/* cpu_coverage.h: decides for which time the ledger also has every job without GPUs. */
#pragma once

#include "engine/engine.h"

/* Call it once the cluster's own coverage and holdings are up to date. Time is compared with slurmdbd's sums only once,
 * unless it has changed since or this is `from_scratch`. */
void cpu_coverage_update(const EngineSettings *settings, Ledger *ledger, const Cluster *cluster, bool from_scratch);
