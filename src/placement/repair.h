/* repair.h: moves estimated GPUs among each job's nodes until no node is overfilled. */
#pragma once

#include "placement/allocation.h"

/* Every count of `allocations` has been estimated. `allowed` is a snapshot from before that, taken at `checkpoint`. The
 * counts stay within its bounds. As far as a search of linear length can, they are made to meet its capacity limits
 * from the sum `first_limit` on. */
void repair_overfilled_nodes(Network *network, Checkpoint checkpoint, const BoundsAndEvidence *allowed,
                             uint32_t first_limit, const GPtrArray *allocations);
