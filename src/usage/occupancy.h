/* occupancy.h: what one cluster's nodes held, had down and had free at one moment. */
#pragma once

#include "model/inventory.h"
#include "model/job.h"

typedef enum { OCCUPANCY_BY_NODE, OCCUPANCY_BY_TYPE, OCCUPANCY_BY_PARTITION, OCCUPANCY_KEY_COUNT } OccupancyKey;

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

/* Borrows its arguments. `outages` is from outages_by_node(), and `mig_shares` is as in UsageQuery. */
Occupancy *occupancy_new(const Inventory *inventory, GHashTable *outages, int64_t time, OccupancyKey key,
                         GHashTable *mig_shares);
void occupancy_free(Occupancy *occupancy);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Occupancy, occupancy_free)

/* Ignores a job that is not running at that time. One without an end still is. */
void occupancy_add_job(Occupancy *occupancy, const Job *job);

/* Call it once. The OccupancyRow elements, by name and kind, stay the occupancy's. */
const GPtrArray *occupancy_finish(Occupancy *occupancy);
