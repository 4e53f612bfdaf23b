/* measured.h: a job's jobstats record as evidence for where its GPUs were, and for how busy they were. */
#pragma once

#include "placement/allocation.h"

/* As captured_items(), but with neither types nor indexes: jobstats' numbers are not Slurm's. NULL if the job has no
 * record, or needs none. */
GArray *measured_items(const Allocation *allocation);
/* Gives the job's holdings their utilisation, if they have the record's count on every node. */
void holdings_measure(Job *job);
