/* moments.h: goes through the moments of a request, in one pass over each cluster's jobs. */
#pragma once

#include "report/occupancy/request.h"

typedef struct {
    int64_t first, every, count;
} Moments;

/* Those of a request that has `every`, whether they are covered or not. */
Moments moments_of_series(const Selection *selection, const OccupancyRequest *request);

/* It lasts for the call only. */
typedef struct {
    const char *cluster;
    int64_t time;
    const GPtrArray *jobs; /* Job: all that run, by start; whole but for their steps if the request is by job */
    const GPtrArray *rows; /* OccupancyRow; NULL if it is by job */
} Moment;

typedef void (*MomentVisitor)(const Moment *moment, void *context);

/* Visits the covered moments, by cluster and then by time. It says in notes which are not covered, and appends an
 * object for each such stretch to the array `not_covered`, unless that is NULL. */
bool moments_visit(const Selection *selection, const OccupancyRequest *request, MomentVisitor visit, void *context,
                   json_t *not_covered, GError **error) G_GNUC_WARN_UNUSED_RESULT;
