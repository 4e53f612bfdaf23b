/* source_checks.h: the findings about the state of the source: times in the future, and clusters that have stopped or
 * left. */
#pragma once

#include "engine/engine.h"
#include "source/source.h"

/* Call it for each chosen cluster of the ledger, with its new horizon, before the run is recorded for it. */
void check_source_state(const EngineSettings *settings, Ledger *ledger, const Source *source, const Cluster *cluster);
