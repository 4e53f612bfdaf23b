/* shrink.h: a job that shrinks gives up whole nodes and keeps what it has on the others, so its rows are evidence for
 * each other. Both functions do nothing if the job did not just give up nodes, or if other evidence contradicts it. */
#pragma once

#include "placement/allocation.h"

/* `earlier` is the row that ended in the resize, and is in the network too. */
void shrink_link(Solver *solver, const Allocation *allocation, const Allocation *earlier);
/* `earlier` already has its final holdings. */
void shrink_link_to_final(Solver *solver, Allocation *allocation, Job *earlier);
