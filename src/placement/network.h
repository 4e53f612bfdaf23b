/* network.h: a constraint network. Each variable is a count with a lower and an upper bound, and each piece of evidence
 * is a bound or a sum of variables. For example, if a + b = 5 and b is at most 4, then a is at least 1. Whatever is
 * added can be rolled back, which is how conflicting evidence is set aside. */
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
    int64_t work;
} Checkpoint;

Network *network_new(void);
void network_free(Network *network);

Variable network_add_variable(Network *network, Bounds bounds, uint16_t evidence);
/* Requires `total` to be the sum of `parts`. Bounds that follow from this are credited to `evidence`. */
void network_add_sum(Network *network, Variable total, const Variable *parts, size_t count, uint16_t evidence,
                     Rank rank);
/* Requires the variable to lie within `bounds`. */
void network_restrict(Network *network, Variable variable, Bounds bounds, uint16_t evidence);

/* A point to roll back to. Take it only when all that was added has been committed. */
Checkpoint network_checkpoint(const Network *network);
/* Narrows all bounds as far as the sums allow. On a contradiction it rolls back to `checkpoint` and returns false. */
bool network_commit(Network *network, Checkpoint checkpoint);
void network_roll_back(Network *network, Checkpoint checkpoint);
/* network_restrict() and network_commit() in one. */
bool network_try(Network *network, Variable variable, Bounds bounds, uint16_t evidence);

/* Work that is rolled back is wasted. One change can reach the whole network, so a stage of the solution may waste only
 * in proportion to the network's size. This begins a stage. */
void network_renew_allowance(Network *network);
bool network_has_allowance(const Network *network);

typedef enum { ATTEMPT_COMMITTED, ATTEMPT_CONTRADICTED, ATTEMPT_ABANDONED } Attempt;

/* network_commit() for what can be done without. Once the allowance is spent, a change that reaches far is abandoned
 * and rolled back. */
Attempt network_attempt(Network *network, Checkpoint checkpoint);

/* Whether a sum ties the count to that of another job. */
bool network_has_neighbours(const Network *network, Variable variable);
/* Moves the bounds past the values that turn out impossible when tried. This finds what narrowing one sum at a time
 * misses where several jobs compete for several nodes. */
void network_probe(Network *network, Variable variable, uint16_t evidence);
/* Sets the count whatever the sums say. After this the network can only be read, or overruled again. */
void network_overrule(Network *network, Variable variable, int32_t count);
/* Gives up, for good, the sums of at least that rank in which `unknown` takes part. */
void network_drop_sums(Network *network, Variable variable, Rank rank);

/* A sum as it was added. */
typedef struct {
    Variable total;
    uint32_t part_count;
    uint16_t evidence;
} SumOutline;

/* Sums are numbered from 0 in the order in which they were added, so a Checkpoint has their count. */
SumOutline network_sum(const Network *network, uint32_t sum);
Variable network_sum_part(const Network *network, uint32_t sum, uint32_t part);

Bounds network_bounds(const Network *network, Variable variable);
/* A copy of the present bounds and evidence of every variable, which the caller frees. */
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
