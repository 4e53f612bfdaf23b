/* capacity.h: jobs that share a node and a time cannot together hold more than the node has. */
#pragma once

#include "placement/allocation.h"

typedef struct Capacity Capacity;

/* What happens to a job after `known_until` changes nothing: it counts as still running then. */
Capacity *capacity_new(Solver *solver, int64_t known_until);
void capacity_free(Capacity *capacity);

/* What a job holds on one node, of one type or of all. */
typedef struct {
    const Job *job;
    Variable variable;  /* NO_UNKNOWN if the next two say it */
    int32_t min, count; /* proved, and best */
} Load;

/* Jobs are added in order of their start. `period` is the node's at that start. */
void capacity_add_node_load(Capacity *capacity, const NodePeriod *period, GresKind kind, Load load);
/* Only has an effect on a node with several types of GPU. */
void capacity_add_type_load(Capacity *capacity, const NodePeriod *period, const char *type, Load load);

/* Notes that what other jobs hold on `node` before `time` can tell something about one of the day's jobs. */
void capacity_watch(Capacity *capacity, const char *node, int64_t time);
bool capacity_is_watched(const Capacity *capacity, const char *node, int64_t time);

/* Reports the nodes that are over capacity, and states what the others prove. */
void capacity_prove(Capacity *capacity);
/* States, as far as it can, that estimates overfill no node either: for the nodes of known size, or for those of which
 * only sightings tell. */
void capacity_assume(Capacity *capacity, bool known_size);

/* Picks the likeliest counts within the proved bounds and the nodes' capacity. `allocations` are ordered by start. */
void estimate_all(Solver *solver, Capacity *capacity, const GPtrArray *allocations);
