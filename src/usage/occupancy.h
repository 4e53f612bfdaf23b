/* occupancy.h: what one cluster's nodes held, had down and had free at one moment. */
#pragma once

#include "model/inventory.h"
#include "model/job.h"

typedef enum { OCCUPANCY_BY_NODE, OCCUPANCY_BY_TYPE, OCCUPANCY_BY_PARTITION } OccupancyKey;

typedef struct {
    const char *name; /* the node, type or partition, interned; NULL if unknown or untyped */
    GresKind kind;
    int64_t held, held_min, held_max;
    int64_t down, free, capacity; /* the last two, and `usable`, mean nothing if `capacity_unknown` */
    int64_t usable;               /* the most of `free` that is not on GPUs in use as another GRES */
    double gpu_equivalents;       /* of what is held; means nothing if `share_unknown` */
    bool capacity_unknown, share_unknown;
} OccupancyRow;

typedef struct Occupancy Occupancy;

/* `inventory` and `mig_shares`, which is as in Config, outlive the result. */
Occupancy *occupancy_new(const Inventory *inventory, int64_t time, OccupancyKey key, GHashTable *mig_shares);
void occupancy_free(Occupancy *occupancy);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Occupancy, occupancy_free)

/* Both ignore what is not in force at that time. One without an end lasts. */
void occupancy_add_job(Occupancy *occupancy, const Job *job);
void occupancy_add_event(Occupancy *occupancy, const EventRow *event);

/* Call it once. The OccupancyRow elements, by name and kind, stay the occupancy's. */
const GPtrArray *occupancy_finish(Occupancy *occupancy);
