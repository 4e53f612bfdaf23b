/* agreement.h: holds the nodes' history against the cluster's registrations, stretch by stretch. */
#pragma once

#include "placement/readings.h"

typedef struct {
    GArray *periods;              /* NodePeriod, by time, and only where the cluster listed the node */
    const NodeReadings *readings; /* NULL if no inventory ever described it */
    int64_t has_gpus_since;       /* as its jobs and events show; TIME_MAX if they do not */
} NodeTimeline;

/* The NodePeriod elements of all `nodes`, which are NodeTimeline. Where a registration contradicts them, they give way
 * to the nearest of `editions` that it bears out, and failing that become ORIGIN_HINT. Each contradiction that a person
 * should know of is appended to `disagreements`, unless that is NULL. The caller owns the result. */
GArray *agreement_check(const GArray *nodes, const GArray *editions, const Registrations *registrations,
                        GArray *disagreements);
