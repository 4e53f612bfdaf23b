/* steps.h: reads a job's steps. */
#pragma once

#include "ledger/ledger.h"
#include "model/job.h"

/* `jobs` are ordered by ledger id. */
void ledger_attach_steps(Ledger *ledger, Job *const *jobs, size_t count);
/* Sets follows_resize, and can add the steps that Slurm filed under the earlier rows of the job's run. */
void ledger_follow_resizes(Ledger *ledger, const Cluster *cluster, Job *job, bool with_steps);
