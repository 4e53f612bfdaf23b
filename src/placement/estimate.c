/* Estimates the counts that the evidence leaves open, by following what Slurm's scheduler does. */
#include "placement/capacity.h"
#include "placement/repair.h"

#include <string.h>

enum {
    DEAD_END_LIMIT = 200, /* how many wrong guesses one job may make */
    RETRY_LIMIT = 24,     /* how often one job may displace others */
};

/* The scheduler gives a per-node request the same count on every node. */
static bool try_even(Solver *solver, Allocation *allocation)
{
    int32_t usable = 0;
    for (uint32_t i = 0; i < allocation->nodes->count; i++)
        usable += network_bounds(solver->network, allocation->on_nodes[i].count).max > 0;
    Bounds whole = network_bounds(solver->network, allocation->whole);
    Bounds first = network_bounds(solver->network, allocation->on_nodes[0].count);
    if (usable == 0 || (bounds_are_exact(whole) ? whole.min % usable != 0 : !bounds_are_exact(first)))
        return false;
    int32_t each = bounds_are_exact(whole) ? whole.min / usable : first.min;
    Checkpoint checkpoint = network_checkpoint(solver->network);
    for (uint32_t i = 0; i < allocation->nodes->count; i++) {
        Variable count = allocation->on_nodes[i].count;
        if (network_bounds(solver->network, count).max > 0)
            network_restrict(solver->network, count, exactly(each), 0);
    }
    return network_attempt(solver->network, checkpoint) == ATTEMPT_COMMITTED;
}

/* A node most likely has only the types that other jobs had there. */
static void try_observed_types(Solver *solver, const Allocation *allocation, const NodeTotal *on_node)
{
    const TypeOnNode *parts = node_parts(allocation, on_node);
    if (on_node->period == NULL || on_node->part_count < 2 || (parts[0].evidence & EVIDENCE_TYPE_OBSERVED) == 0)
        return;
    bool untyped_observed = counts_of(on_node->period->gres, allocation->kind, NULL) > 0;
    for (uint32_t i = 0; i < on_node->part_count; i++) {
        if ((parts[i].evidence & EVIDENCE_TYPE_OBSERVED) == 0 && (parts[i].type != NULL || !untyped_observed))
            network_try(solver->network, parts[i].count, exactly(0), 0);
    }
}

/* A job that shrank most likely kept what the estimate of an earlier day gave it. */
static void try_earlier_counts(Solver *solver, const Allocation *allocation)
{
    const Job *earlier = allocation->final_earlier_row;
    for (size_t i = 0; earlier != NULL && i < earlier->holding_count; i++) {
        const Holding *holding = &earlier->holdings[i];
        int32_t position = holding->kind == allocation->kind ? node_list_find(allocation->nodes, holding->node) : -1;
        const TypeOnNode *part =
            position >= 0 ? node_find_part(allocation, &allocation->on_nodes[position], holding->type) : NULL;
        if (part != NULL)
            network_try(solver->network, part->count, exactly(holding->count), 0);
    }
}

/* Hints are nearly always right but prove nothing, so they are applied after the proofs and before any estimate. */
static void apply_hints(Solver *solver, Allocation *allocation)
{
    const JobRow *row = &allocation->job->row;
    try_earlier_counts(solver, allocation);
    if (allocation->tracked == NULL && allocation->job->presence == PRESENCE_LISTED &&
        allocation->job->may_have_true_types)
        allocation_try_complete_types(solver, allocation, solver->named);
    else if (!row_has_true_types(row) && allocation->job->may_have_true_types)
        allocation_try_complete_types(solver, allocation, allocation->tracked);
    if (allocation->batch_node >= 0 && network_try(solver->network, allocation->on_nodes[allocation->batch_node].count,
                                                   exactly(allocation->batch_count), 0))
        allocation->estimate |= EVIDENCE_ESTIMATE_BATCH;
    for (uint32_t i = 0; i < allocation->nodes->count; i++) {
        const NodeTotal *on_node = &allocation->on_nodes[i];
        bool likely_has_some = on_node->period == NULL || (on_node->period->origin == ORIGIN_HINT &&
                                                           node_period_total(on_node->period, allocation->kind) > 0);
        if (likely_has_some && allocation->total >= (int64_t)allocation->nodes->count)
            network_try(solver->network, on_node->count, at_least(1), 0);
        try_observed_types(solver, allocation, on_node);
    }
    if (row->shape == REQUEST_PER_NODE && try_even(solver, allocation))
        allocation->estimate |= EVIDENCE_ESTIMATE_EVEN;
}

/* One count being guessed: first `preferred`, then the lower ones, then the higher ones. */
typedef struct {
    Checkpoint checkpoint;
    Bounds bounds;
    int32_t preferred, tried;
} Guess;

/* The counts in the order in which they are guessed: the nodes, then the types on them. */
static Variable variable_at(const Allocation *allocation, size_t position)
{
    size_t node_count = allocation->nodes->count;
    return position < node_count ? allocation->on_nodes[position].count
                                 : g_array_index(allocation->parts, TypeOnNode, position - node_count).count;
}

/* Unless GPUs were asked for per node, the scheduler takes all that is free from each node in turn, and a node's types
 * in the order of their devices. A node of unknown size is taken to be like the job's largest. */
static Guess guess_new(const Solver *solver, const Allocation *allocation, size_t position, int32_t likely_size)
{
    Bounds bounds = network_bounds(solver->network, variable_at(allocation, position));
    int32_t preferred = bounds.max;
    const NodeTotal *on_node = position < allocation->nodes->count ? &allocation->on_nodes[position] : NULL;
    if (on_node != NULL && !period_is_complete(on_node->period, allocation->kind)) {
        int32_t observed =
            on_node->period != NULL ? count_clamp(node_period_total(on_node->period, allocation->kind)) : 0;
        preferred = CLAMP(MAX(observed, likely_size), bounds.min, bounds.max);
    }
    /* Jobs that keep displacing each other need new guesses. A hash varies them in a repeatable way. */
    if (allocation->retries > 1) {
        uint32_t mixed = (allocation->retries * 31 + (uint32_t)position) * UINT32_C(2654435761) >> 16;
        preferred = bounds.min + (int32_t)(mixed % ((uint32_t)(bounds.max - bounds.min) + 1));
    }
    return (Guess){network_checkpoint(solver->network), bounds, preferred, 0};
}

static int32_t likely_node_size(const Solver *solver, const Allocation *allocation)
{
    int32_t size = (allocation->total - 1) / (int32_t)allocation->nodes->count + 1;
    for (uint32_t i = 0; i < allocation->nodes->count; i++)
        size = MAX(size, network_bounds(solver->network, allocation->on_nodes[i].count).min);
    return size;
}

/* A depth-first search. Narrowing after each guess rules out nearly every dead end beforehand. */
static bool try_fill(Solver *solver, const Allocation *allocation)
{
    size_t count = allocation->nodes->count + allocation->parts->len;
    int32_t likely_size = likely_node_size(solver, allocation);
    g_autofree Guess *guesses = g_new(Guess, count);
    guesses[0] = guess_new(solver, allocation, 0, likely_size);
    size_t depth = 0;
    for (int dead_ends = 0; dead_ends < DEAD_END_LIMIT;) {
        Guess *guess = &guesses[depth];
        if (guess->tried > guess->bounds.max - guess->bounds.min) {
            if (depth == 0)
                break;
            network_roll_back(solver->network, guesses[--depth].checkpoint);
            continue;
        }
        int32_t value = guess->preferred - guess->tried >= guess->bounds.min ? guess->preferred - guess->tried
                                                                             : guess->bounds.min + guess->tried;
        guess->tried++;
        if (!bounds_are_exact(guess->bounds) &&
            !network_try(solver->network, variable_at(allocation, depth), exactly(value), 0))
            dead_ends++;
        else if (++depth == count)
            return true;
        else
            guesses[depth] = guess_new(solver, allocation, depth, likely_size);
    }
    network_roll_back(solver->network, guesses[0].checkpoint);
    return false;
}

/* Most requests are per node, so a job that does not say is taken as one if that fits. */
static bool try_estimate(Solver *solver, Allocation *allocation)
{
    if (allocation_is_exact(solver, allocation))
        return true;
    Checkpoint checkpoint = network_checkpoint(solver->network);
    if (allocation->job->row.shape == REQUEST_UNKNOWN) {
        allocation->estimate &= ~(uint32_t)EVIDENCE_ESTIMATE_EVEN;
        if (allocation->retries <= 1 && try_even(solver, allocation) && try_fill(solver, allocation)) {
            allocation->estimate |= EVIDENCE_ESTIMATE_EVEN;
            return true;
        }
        network_roll_back(solver->network, checkpoint);
    }
    return try_fill(solver, allocation);
}

/* Drops ever more kinds of evidence until the job fits. It always does once only its own totals are left. */
static void force_estimate(Solver *solver, Allocation *allocation)
{
    for (Rank rank = RANK_NEIGHBOURS; rank > RANK_TOTALS; rank--) {
        for (size_t i = 0; i < allocation->nodes->count + allocation->parts->len; i++)
            network_drop_sums(solver->network, variable_at(allocation, i), rank);
        if (try_estimate(solver, allocation))
            return;
    }
}

/* The job at `position` does not fit. This undoes ever more of the estimates before it until it does, and moves it
 * ahead of those jobs, which are then estimated again. Returns its new position. */
static guint displace(Solver *solver, Allocation **order, const Checkpoint *before, guint position)
{
    Allocation *allocation = order[position];
    guint target = position;
    bool fits = false;
    for (guint distance = 1U << (allocation->retries++ / 2); !fits && target > 0; distance *= 2) {
        target = position - MIN(distance, position);
        network_roll_back(solver->network, before[target]);
        fits = try_estimate(solver, allocation);
    }
    if (!fits)
        force_estimate(solver, allocation);
    memmove(&order[target + 1], &order[target], (position - target) * sizeof(Allocation *));
    order[target] = allocation;
    return target;
}

static void estimate_in_turn(Solver *solver, Allocation **order, guint count)
{
    g_autofree Checkpoint *before = g_new(Checkpoint, count);
    network_renew_allowance(solver->network);
    for (guint next = 0; next < count; next++) {
        before[next] = network_checkpoint(solver->network);
        if (try_estimate(solver, order[next]))
            continue;
        if (network_has_allowance(solver->network) && order[next]->retries < RETRY_LIMIT)
            next = displace(solver, order, before, next);
        else
            force_estimate(solver, order[next]);
    }
}

void estimate_all(Solver *solver, Capacity *capacity, const GPtrArray *allocations)
{
    g_autoptr(GPtrArray) inexact = g_ptr_array_new();
    for (guint i = 0; i < allocations->len; i++) {
        if (!allocation_is_exact(solver, allocations->pdata[i]))
            g_ptr_array_add(inexact, allocations->pdata[i]);
    }
    if (inexact->len == 0)
        return;
    /* The assumed limits are at least as tight as the proved ones, which matter only if one of them cannot be met. */
    uint32_t proved_sums = network_checkpoint(solver->network).sums;
    uint32_t first_limit = capacity_assume(capacity, true) ? proved_sums : 0;
    network_renew_allowance(solver->network);
    for (guint i = 0; i < inexact->len; i++)
        apply_hints(solver, inexact->pdata[i]);
    Checkpoint hinted = network_checkpoint(solver->network);
    g_autofree BoundsAndEvidence *allowed = network_snapshot(solver->network);
    capacity_assume(capacity, false);
    estimate_in_turn(solver, (Allocation **)inexact->pdata, inexact->len);
    repair_overfilled_nodes(solver->network, hinted, allowed, first_limit, inexact);
}
