/* capacity.h: jobs that share a node and a time cannot together hold more than the node has. */
#pragma once

#include "placement/allocation.h"

typedef struct Capacity Capacity;

/* What happens after `known_until` is ignored, so that a later run gets the same result. A job that ends later counts
 * as still running. */
Capacity *capacity_new(Solver *solver, int64_t known_until);
void capacity_free(Capacity *capacity);

/* What a job holds on one node, of one type or of all. */
typedef struct {
    const Job *job;
    Variable variable;  /* NO_VARIABLE if the load is already known */
    int32_t min, count; /* of a known load: its proved minimum and its best count */
} Load;

/* Jobs are added in order of their start. `period` is the node's at that start. */
void capacity_add_node_load(Capacity *capacity, const NodePeriod *period, GresKind kind, Load load);
/* Only has an effect on a node with several types of GPU. */
void capacity_add_type_load(Capacity *capacity, const NodePeriod *period, const char *type, Load load);

/* Marks `node` as one where jobs that start before `time` can narrow the bounds of one of the day's jobs. */
void capacity_watch(Capacity *capacity, const char *node, int64_t time);
bool capacity_is_watched(const Capacity *capacity, const char *node, int64_t time);

/* Reports the nodes that are over capacity, and adds the limits of the other nodes to the network. */
void capacity_prove(Capacity *capacity);
/* Adds limits that keep the estimates within each node's capacity, where they can be met. `known_size` chooses between
 * the nodes of known size and those that have only an observed capacity. Returns whether all could be. */
bool capacity_assume(Capacity *capacity, bool known_size);

/* Picks the likeliest counts within the proved bounds and the nodes' capacity. `allocations` are ordered by start. */
void estimate_all(Solver *solver, Capacity *capacity, const GPtrArray *allocations);
