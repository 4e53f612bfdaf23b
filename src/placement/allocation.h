/* allocation.h: one job row's GPUs, shards or MPS as variables of the network. Slurm records only the job's total, so
 * there is a variable for each node, for each type, and for each type on each node, tied together by sums. */
#pragma once

#include "model/inventory.h"
#include "placement/conflicts.h"
#include "placement/counts.h"
#include "placement/evidence.h"
#include "placement/network.h"
#include "placement/nodes.h"

/* What all the allocations of one day share. */
typedef struct {
    const Inventory *inventory;
    Network *network;
    Conflicts *conflicts;
    GArray *terms;        /* Variable: scratch space for the parts of a sum */
    GArray *positions;    /* uint32_t: scratch space for node_list_select() */
    const TresSet *named; /* the TRES that the rows from sacct name, which were tracked at about that time */
} Solver;

/* What the job holds of one type on one node. */
typedef struct {
    const char *type;
    const char *indexes; /* from a capture */
    Variable count;
    uint32_t type_index; /* in Allocation.of_types */
    uint32_t evidence;   /* the EVIDENCE_TYPE bits */
} TypeOnNode;

/* What the job holds on one node. Its parts come in the order in which the scheduler would use their types. */
typedef struct {
    const char *node;
    const NodePeriod *period; /* NULL if nothing is known of the node */
    Variable count;
    uint32_t first_part, part_count;
    bool captured;
} NodeTotal;

/* What the job holds of one type on all its nodes. */
typedef struct {
    const char *type;
    Variable count;
} TypeTotal;

typedef struct {
    Job *job;
    GresKind kind;
    int32_t total;          /* as the row has it */
    Variable whole;         /* what the job held: `total`, or at most that if job->total_is_limit */
    const TresSet *tracked; /* the cluster's tracked TRES, or NULL if unknown */
    const NodeList *nodes;
    NodeTotal *on_nodes;             /* one for each of `nodes` */
    GArray *parts, *of_types;        /* TypeOnNode by node, and TypeTotal */
    int32_t batch_node, batch_count; /* a batch step outside the job's first node; -1 if there is none */
    const Job *final_earlier_row;    /* the row whose counts this one kept, if an earlier day placed it; or NULL */
    uint32_t estimate;               /* the EVIDENCE_ESTIMATE bits */
    bool is_from_jobstats;           /* the nodes that are `captured` have their counts from there */
    uint32_t retries;                /* how often other jobs' estimates left it no room */
} Allocation;

/* Adds to the network all that the job's own rows prove, given the inventory. The job must hold some of `kind`. */
Allocation *allocation_new(Solver *solver, Job *job, GresKind kind);
void allocation_free(Allocation *allocation);

/* Whether nothing is left to find out. */
bool allocation_is_exact(const Solver *solver, const Allocation *allocation);
/* Limits each `tracked` type to the count in the job's row, unless that contradicts other evidence. */
void allocation_try_complete_types(Solver *solver, const Allocation *allocation, const TresSet *tracked);
/* Whether a typed count in the job's or a step's TRES may be one that Slurm made up. */
bool allocation_type_may_be_guess(const Allocation *allocation, const char *type);

typedef struct {
    CapturedGres gres;
    uint32_t position; /* of its node in the job's list */
} CapturedItem;

/* The job's capture as CapturedItem elements by position, which the caller owns. NULL if there is none, or if it does
 * not fit the row's nodes and total, which is reported as a conflict. */
GArray *captured_items(Solver *solver, const Allocation *allocation);
/* Adds `items` to the network without committing them. False if one has a type that its node cannot hold. */
bool captured_apply(Solver *solver, Allocation *allocation, const GArray *items);
/* Adds what the batch, interactive and srun steps prove. A step that contradicts its job is reported as a conflict. */
void step_evidence_apply(Solver *solver, Allocation *allocation);

/* NULL if the node cannot hold that type. */
TypeOnNode *node_find_part(const Allocation *allocation, const NodeTotal *on_node, const char *type);
/* NULL if no node can hold that type. */
const TypeTotal *allocation_find_type(const Allocation *allocation, const char *type);

static inline TypeOnNode *node_parts(const Allocation *allocation, const NodeTotal *on_node)
{
    return &g_array_index(allocation->parts, TypeOnNode, on_node->first_part);
}

/* The GPU-seconds of `count` units over the job's span; 0 for shards and MPS. */
static inline int64_t allocation_gpu_seconds(const Allocation *allocation, int32_t count)
{
    return allocation->kind == GRES_GPU ? count * window_seconds(allocation->job->span) : 0;
}

/* Whether `period`, which may be NULL, gives all that the node has of a kind. Events omit untracked shards and MPS. */
static inline bool period_is_complete(const NodePeriod *period, GresKind kind)
{
    return period != NULL && (period->origin == ORIGIN_INVENTORY ||
                              (period->origin == ORIGIN_EVENT && node_period_total(period, kind) > 0));
}
