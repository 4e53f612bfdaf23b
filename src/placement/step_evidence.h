/* step_evidence.h: a job's steps as evidence for where its GPUs were. */
#pragma once

#include "placement/allocation.h"

/* States what the batch, interactive and srun steps prove. A step that contradicts its job is a conflict. */
void step_evidence_apply(Solver *solver, Allocation *allocation);
