/* waits.h: how long jobs with whole GPUs waited, from their eligible time to their start.
 *
 * A wait belongs to the time in which it ended. Each run of a requeued job has its own, and a resize has none. A job
 * counts once under each of its types. Each wait takes eight bytes. */
#pragma once

#include "usage/usage.h"

typedef struct Waits Waits;

Waits *waits_new(void);
void waits_free(Waits *waits);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Waits, waits_free)

/* Comes before each cluster's jobs. Those that began in `unrecorded`, which is as in windows.h, have no true eligible
 * time. It keeps a reference to the array. */
void waits_begin_cluster(Waits *waits, GArray *unrecorded);
/* A UsageQuery.visit_part for a query without keys, whose context is a Waits. Jobs must come in order of their start.
 */
void waits_add_part(const UsagePart *part, void *context);

/* Each percentile is the shortest wait that at least that share of the jobs did not exceed. Its bounds allow for the
 * jobs whose types are estimates. It means nothing if `jobs` is 0. */
typedef struct {
    const char *type; /* interned; NULL if untyped */
    int64_t jobs;     /* whose wait is known */
    int64_t unknown;  /* the others */
    BoundedSeconds median, p90;
} WaitLine;

/* A WaitLine for each type on which a job started, in no order. The caller owns the array. */
GArray *waits_by_type(const Waits *waits);
WaitLine waits_in_all(const Waits *waits);
