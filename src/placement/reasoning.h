/* reasoning.h: a holding's evidence in plain words. */
#pragma once

#include "model/job.h"

/* Why the job holds `count`, of all types together, on the holding's node: "a02 holds 3: the batch step ran there
 * with 3". `held` is the job's total of that kind. The caller frees it. */
char *reasoning_for_node(const Job *job, const Holding *holding, int32_t count, HeldCount held);

/* Why the holding has its type. NULL where there is nothing to say, as for untyped shards. The caller frees it. */
char *reasoning_for_type(const Holding *holding);
