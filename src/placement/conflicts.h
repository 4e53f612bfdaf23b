/* conflicts.h: turns a day's conflicting evidence into a bounded number of findings. */
#pragma once

#include "model/finding.h"
#include "model/job.h"

/* Stands for FINDING_STEP_TYPE_MISMATCH where Slurm only guessed the step's type, which makes it a notice. */
#define CONFLICT_GUESSED_STEP_TYPE FINDING_CODE_COUNT

typedef struct Conflicts Conflicts;

Conflicts *conflicts_new(Window day);
/* Adds one finding for each kind and subject to `findings`, and frees `conflicts`. */
void conflicts_finish(Conflicts *conflicts, GPtrArray *findings);

/* The subject is `node`, or the job if that is NULL. The message follows "job 17 ". `gpu_seconds` are those at stake.
 * Does nothing for a job that began on another day, because it is reported with that day. */
void conflicts_add(Conflicts *conflicts, FindingCode code, const Job *job, const char *node, int64_t gpu_seconds,
                   const char *format, ...) G_GNUC_PRINTF(6, 7);
