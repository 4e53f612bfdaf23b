/* crowds.h: workloads of multi-node jobs without steps, so that only their neighbours tell where their GPUs were. Each
 * spreads that many short jobs evenly over the site's time. */
#pragma once

#include "site.h"

/* Two-node jobs of 50 s with 3 GPUs, on 64 nodes that three jobs with 100 GPUs each share for the whole time. */
void beside_long_jobs_run(Site *site, int jobs);
/* Jobs on two to four nodes keep 64 nodes busy, beside uneven jobs on 16 of them that come and go. */
void staggered_jobs_run(Site *site, int jobs);
/* Each job fills what the one before leaves of two nodes, so a guess about one decides them all. */
void chain_run(Site *site, int jobs);
