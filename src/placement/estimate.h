/* estimate.h: picks the likeliest counts within the proved bounds, by following what the scheduler does. */
#pragma once

#include "placement/capacity.h"

/* Leaves every count of `allocations`, which are ordered by start, exact. */
void estimate_all(Solver *solver, Capacity *capacity, const GPtrArray *allocations);
