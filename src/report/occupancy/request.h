/* request.h: what `gpuledger occupancy` is asked for. */
#pragma once

#include "report/selection.h"
#include "usage/occupancy.h"

/* More than a year at five minutes. */
enum { OCCUPANCY_MOMENT_LIMIT = 200000 };

typedef struct {
    OccupancyKey key; /* unless `by_job` */
    bool by_job;
    GHashTable *nodes; /* a set as in UsageFilter, or NULL for all */
    int64_t every;     /* the seconds between the moments of the selection's window; 0 for just one moment */
    const int64_t *at; /* that moment, or NULL for each cluster's newest */
} OccupancyRequest;
