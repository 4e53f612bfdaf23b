/* submit_line.h: how an sbatch, salloc or srun command line asked for GPUs. */
#pragma once

#include "model/facts.h"

/* `component` is the offset in a heterogeneous job, else 0. The arguments of the user's own program do not count. */
RequestShape submit_line_shape(const char *line, uint32_t component);
