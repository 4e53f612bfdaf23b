/* estimate.h: picks the likeliest counts within the proved bounds, by following what the scheduler does. */
#pragma once

#include "placement/allocation.h"

/* States the hints that are nearly always right. They go before any job's estimate, so that they can inform it. */
void estimate_state_hints(Solver *solver, Allocation *allocation);

/* Leaves every count of `allocations`, which are ordered by start, exact. */
void estimate_all(Solver *solver, const GPtrArray *allocations);
