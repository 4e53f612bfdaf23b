/* conflicts.h: a day's conflicting evidence, gathered into a bounded number of findings. */
#pragma once

#include "model/finding.h"
#include "model/job.h"

typedef enum {
    CONFLICT_OVER_CAPACITY,
    CONFLICT_NOT_IN_INVENTORY,
    CONFLICT_TYPE_NOT_ON_NODE,
    CONFLICT_STEP_EXCEEDS_JOB,
    CONFLICT_STEP_TYPE,
    CONFLICT_GUESSED_STEP_TYPE,
    CONFLICT_CAPTURE,
    CONFLICT_NODELIST,
    CONFLICT_KIND_COUNT
} ConflictKind;

typedef struct Conflicts Conflicts;

Conflicts *conflicts_new(Window day);
/* Adds one finding for each kind and subject to `findings`, and frees `conflicts`. */
void conflicts_finish(Conflicts *conflicts, GPtrArray *findings);

/* The subject is `node`, or the job if that is NULL. The message follows "job 17 ". `gpu_seconds` are those at stake.
 * Does nothing for a job that began on another day, which has its own turn. */
void conflicts_add(Conflicts *conflicts, ConflictKind kind, const Job *job, const char *node, int64_t gpu_seconds,
                   const char *format, ...) G_GNUC_PRINTF(6, 7);
