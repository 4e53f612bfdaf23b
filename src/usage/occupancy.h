/* occupancy.h: what one cluster's nodes held, had down and had free at given moments. */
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

/* Borrows its arguments. `nodes` is a set as in UsageFilter, or NULL for all, and `mig_shares` is as in UsageQuery. */
Occupancy *occupancy_new(const Inventory *inventory, OccupancyKey key, GHashTable *nodes, GHashTable *mig_shares);
void occupancy_free(Occupancy *occupancy);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Occupancy, occupancy_free)

/* `jobs` are those that run at `time`, and `outages` is from outages_by_node(). The OccupancyRow elements are by name
 * and kind, and last until the next call. */
const GPtrArray *occupancy_at(Occupancy *occupancy, int64_t time, const GPtrArray *jobs, GHashTable *outages);
