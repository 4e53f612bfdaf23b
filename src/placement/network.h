/* network.h: unknown counts tied together by sums, whose bounds narrow until nothing changes. Every kind of evidence
 * is such a sum. What is added can be taken back, which is how conflicting evidence is set aside. */
#pragma once

#include "model/job.h"

typedef struct Network Network;

typedef uint32_t Variable;
#define NO_VARIABLE UINT32_MAX

typedef struct {
    Bounds bounds;
    uint16_t min_evidence, max_evidence; /* Evidence bits */
} BoundsAndEvidence;

/* When no estimate satisfies every sum, the highest rank is given up first. */
typedef enum { RANK_TOTALS, RANK_TYPES, RANK_STEPS, RANK_NEIGHBOURS } Rank;

typedef struct {
    guint variables, sums, terms, changes;
} Checkpoint;

Network *network_new(void);
void network_free(Network *network);

Variable network_add_variable(Network *network, Bounds bounds, uint16_t evidence);
/* States that `total` is the sum of `parts`. `evidence` is credited with whatever follows from that. */
void network_add_sum(Network *network, Variable total, const Variable *parts, size_t count, uint16_t evidence,
                     Rank rank);
/* States that the count lies within `bounds`. */
void network_restrict(Network *network, Variable variable, Bounds bounds, uint16_t evidence);

/* Take one only when all that was stated has been committed. */
Checkpoint network_checkpoint(const Network *network);
/* Narrows until nothing changes. On a contradiction it goes back to `checkpoint` and returns false. */
bool network_commit(Network *network, Checkpoint checkpoint);
void network_roll_back(Network *network, Checkpoint checkpoint);
/* network_restrict() and network_commit() in one. */
bool network_try(Network *network, Variable variable, Bounds bounds, uint16_t evidence);
/* Whether a sum ties the count to that of another job. */
bool network_has_neighbours(const Network *network, Variable variable);
/* Moves the bounds past the values that turn out impossible when tried. This finds what narrowing one sum at a time
 * misses where several jobs compete for several nodes. */
void network_probe(Network *network, Variable variable, uint16_t evidence);
/* Gives up, for good, the sums of at least that rank in which `unknown` takes part. */
void network_drop_sums(Network *network, Variable variable, Rank rank);

Bounds network_bounds(const Network *network, Variable variable);
/* A copy of the present Knowledge of every Unknown, which the caller frees. */
BoundsAndEvidence *network_snapshot(const Network *network);

static inline Bounds exactly(int32_t count)
{
    return (Bounds){count, count};
}

static inline Bounds at_least(int32_t count)
{
    return (Bounds){count, INT32_MAX};
}

static inline Bounds at_most(int32_t count)
{
    return (Bounds){0, count};
}

static inline bool bounds_are_exact(Bounds bounds)
{
    return bounds.min == bounds.max;
}
