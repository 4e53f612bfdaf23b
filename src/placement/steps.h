/* steps.h: a step's part of its job's holdings. Steps run inside their job and never add to its total. */
#pragma once

#include "model/job.h"

/* What is worked out once for all the steps of a job. */
typedef struct StepPlacer StepPlacer;

/* `job` has its holdings and steps, and outlives the result, which the caller owns. */
StepPlacer *step_placer_new(const Job *job);
void step_placer_free(StepPlacer *placer);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(StepPlacer, step_placer_free)

typedef struct {
    Window window;           /* the step's, clipped to the job's span */
    const Holding *holdings; /* ordered as a job's; they last until the placer's next call */
    size_t holding_count;    /* 0 if the step recorded no GRES, or has no time or no node in this row */
} StepUse;

/* `step` is one of the job's. The best counts add up to the step's total where the job's holdings allow it, and no
 * count or bound is above the job's own. Types are the job's. */
StepUse step_placer_place(StepPlacer *placer, const StepRow *step);

/* Whether no step other than extern ran on `node`, one of the job's, during this row. False for a job without any
 * step, whose steps may have been purged or never stored, and for a NULL node. */
bool step_placer_node_unused(StepPlacer *placer, const char *node);

/* The step's time within the job's span. A step without an end lasts as long as the job. */
static inline Window step_window(const Job *job, const StepRow *step)
{
    int64_t from = CLAMP(step->start, job->span.from, job->span.to);
    return (Window){from, step->end != 0 ? CLAMP(step->end, from, job->span.to) : job->span.to};
}
