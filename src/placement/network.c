#include "placement/network.h"

#define NO_TERM UINT32_MAX

/* Sums that contradict each other can narrow a wide bound by one unit at a time, almost without end. Consistent sums
 * settle in a few visits each, so this many visits for each sum count as a contradiction. */
enum { VISITS_PER_SUM = 256 };
enum { PROBE_LIMIT = 8 };

/* Work is counted in the terms that are looked at. */
enum {
    ALLOWANCE_PER_TERM = 16,
    SPARE_ALLOWANCE = 1000000, /* so that a small network is searched in full */
    NEARBY_WORK = 256,         /* what an attempt may always take */
};

typedef struct {
    BoundsAndEvidence known;
    uint32_t last_term; /* the head of the list of its terms */
    uint32_t term_count;
} VariableState;

typedef struct {
    Variable variable;
    uint32_t sum;
    uint32_t previous_term; /* of the same variable */
} Term;

typedef struct {
    int64_t min, max;    /* of the parts together */
    uint32_t total_term; /* the parts' terms follow it */
    uint32_t part_count;
    int32_t widest; /* no part's bounds are further apart */
    uint16_t evidence;
    Rank rank;
    bool queued, dropped;
} Sum;

typedef struct {
    Variable variable;
    BoundsAndEvidence before;
} Change;

struct Network {
    GArray *variables, *terms, *sums, *changes, *queue;
    bool contradicted;
    int64_t work, wasted; /* what has led to the present state, and what this stage has rolled back */
    int64_t work_limit;   /* of the commit that is under way */
};

static VariableState *state_of(const Network *network, Variable variable)
{
    return &g_array_index(network->variables, VariableState, variable);
}

static Term *term_at(const Network *network, uint32_t term)
{
    return &g_array_index(network->terms, Term, term);
}

static Sum *sum_at(const Network *network, uint32_t sum)
{
    return &g_array_index(network->sums, Sum, sum);
}

Network *network_new(void)
{
    Network *network = g_new0(Network, 1);
    network->variables = g_array_new(FALSE, FALSE, sizeof(VariableState));
    network->terms = g_array_new(FALSE, FALSE, sizeof(Term));
    network->sums = g_array_new(FALSE, FALSE, sizeof(Sum));
    network->changes = g_array_new(FALSE, FALSE, sizeof(Change));
    network->queue = g_array_new(FALSE, FALSE, sizeof(uint32_t));
    network->work_limit = INT64_MAX;
    return network;
}

void network_free(Network *network)
{
    g_array_unref(network->variables);
    g_array_unref(network->terms);
    g_array_unref(network->sums);
    g_array_unref(network->changes);
    g_array_unref(network->queue);
    g_free(network);
}

Variable network_add_variable(Network *network, Bounds bounds, uint16_t evidence)
{
    VariableState state = {{bounds, bounds.min > 0 ? evidence : 0, evidence}, NO_TERM, 0};
    g_array_append_val(network->variables, state);
    return network->variables->len - 1;
}

static void enqueue(Network *network, uint32_t index)
{
    Sum *sum = sum_at(network, index);
    if (!sum->queued && !sum->dropped) {
        sum->queued = true;
        g_array_append_val(network->queue, index);
    }
}

void network_add_sum(Network *network, Variable total, const Variable *parts, size_t count, uint16_t evidence,
                     Rank rank)
{
    Sum sum = {.total_term = network->terms->len, .part_count = (uint32_t)count, .evidence = evidence, .rank = rank};
    g_array_set_size(network->terms, sum.total_term + sum.part_count + 1);
    for (uint32_t i = 0; i <= count; i++) {
        Variable variable = i == 0 ? total : parts[i - 1];
        VariableState *state = state_of(network, variable);
        *term_at(network, sum.total_term + i) = (Term){variable, network->sums->len, state->last_term};
        state->last_term = sum.total_term + i;
        state->term_count++;
        if (i > 0) {
            sum.min += state->known.bounds.min;
            sum.max += state->known.bounds.max;
            sum.widest = MAX(sum.widest, state->known.bounds.max - state->known.bounds.min);
        }
    }
    g_array_append_val(network->sums, sum);
    enqueue(network, network->sums->len - 1);
}

/* Keeps the sums of the parts up to date, so that a visit to a sum of thousands need not add them up. */
static void assign(Network *network, Variable variable, BoundsAndEvidence known, bool wake)
{
    VariableState *state = state_of(network, variable);
    Bounds before = state->known.bounds;
    state->known = known;
    if (before.min == known.bounds.min && before.max == known.bounds.max)
        return;
    for (uint32_t term = state->last_term; term != NO_TERM; term = term_at(network, term)->previous_term) {
        Sum *sum = sum_at(network, term_at(network, term)->sum);
        if (term != sum->total_term) {
            sum->min += known.bounds.min - before.min;
            sum->max += known.bounds.max - before.max;
            sum->widest = MAX(sum->widest, known.bounds.max - known.bounds.min);
        }
        if (wake)
            enqueue(network, term_at(network, term)->sum);
    }
}

/* A bound that moves is credited to `evidence`. One that is only confirmed gains `confirming` as further evidence. */
static void narrow(Network *network, Variable variable, int64_t min, int64_t max, uint16_t evidence,
                   uint16_t confirming)
{
    Change change = {variable, state_of(network, variable)->known};
    BoundsAndEvidence known = change.before;
    if (MAX(min, known.bounds.min) > MIN(max, known.bounds.max)) {
        network->contradicted = true;
        return;
    }
    if (min <= known.bounds.min && max >= known.bounds.max && confirming == 0)
        return;
    if (min >= known.bounds.min && min > 0) {
        known.min_evidence = min > known.bounds.min ? evidence : known.min_evidence | confirming;
        known.bounds.min = (int32_t)min;
    }
    if (max <= known.bounds.max) {
        known.max_evidence = max < known.bounds.max ? evidence : known.max_evidence | confirming;
        known.bounds.max = (int32_t)max;
    }
    network->work += state_of(network, variable)->term_count;
    if (network->work > network->work_limit)
        return;
    g_array_append_val(network->changes, change);
    assign(network, variable, known, true);
}

void network_restrict(Network *network, Variable variable, Bounds bounds, uint16_t evidence)
{
    narrow(network, variable, bounds.min, bounds.max, evidence, evidence);
}

static void visit(Network *network, Sum *sum)
{
    const Term *terms = term_at(network, sum->total_term);
    narrow(network, terms[0].variable, sum->min, sum->max, sum->evidence, 0);
    Bounds total = network_bounds(network, terms[0].variable);
    if (network->contradicted || MIN(total.max - sum->min, sum->max - total.min) >= sum->widest)
        return;
    network->work += sum->part_count;
    if (network->work > network->work_limit)
        return;
    int32_t widest = 0;
    for (uint32_t i = 1; i <= sum->part_count; i++) {
        Bounds part = network_bounds(network, terms[i].variable);
        narrow(network, terms[i].variable, total.min - (sum->max - part.max), total.max - (sum->min - part.min),
               sum->evidence, 0);
        part = network_bounds(network, terms[i].variable);
        widest = MAX(widest, part.max - part.min);
    }
    sum->widest = widest;
}

static void clear_queue(Network *network, guint from)
{
    for (guint i = from; i < network->queue->len; i++)
        sum_at(network, g_array_index(network->queue, uint32_t, i))->queued = false;
    g_array_set_size(network->queue, 0);
}

Checkpoint network_checkpoint(const Network *network)
{
    return (Checkpoint){network->variables->len, network->sums->len, network->terms->len, network->changes->len,
                        network->work};
}

static Attempt commit_within(Network *network, Checkpoint checkpoint, int64_t work_limit)
{
    network->work_limit = work_limit;
    guint next = 0;
    while (next < network->queue->len && !network->contradicted && network->work <= work_limit) {
        Sum *sum = sum_at(network, g_array_index(network->queue, uint32_t, next++));
        sum->queued = false;
        visit(network, sum);
        if (next / VISITS_PER_SUM > network->sums->len)
            network->contradicted = true;
    }
    clear_queue(network, next);
    network->work_limit = INT64_MAX;
    if (!network->contradicted && network->work <= work_limit)
        return ATTEMPT_COMMITTED;
    Attempt failure = network->contradicted ? ATTEMPT_CONTRADICTED : ATTEMPT_ABANDONED;
    network_roll_back(network, checkpoint);
    return failure;
}

bool network_commit(Network *network, Checkpoint checkpoint)
{
    return commit_within(network, checkpoint, INT64_MAX) == ATTEMPT_COMMITTED;
}

static int64_t allowance(const Network *network)
{
    return SPARE_ALLOWANCE + (int64_t)network->terms->len * ALLOWANCE_PER_TERM - network->wasted;
}

void network_renew_allowance(Network *network)
{
    network->wasted = 0;
}

bool network_has_allowance(const Network *network)
{
    return allowance(network) > 0;
}

Attempt network_attempt(Network *network, Checkpoint checkpoint)
{
    return commit_within(network, checkpoint, network->work + MAX(allowance(network), NEARBY_WORK));
}

void network_roll_back(Network *network, Checkpoint checkpoint)
{
    clear_queue(network, 0);
    for (guint i = network->changes->len; i-- > checkpoint.changes;) {
        const Change *change = &g_array_index(network->changes, Change, i);
        assign(network, change->variable, change->before, false);
    }
    for (guint i = network->terms->len; i-- > checkpoint.terms;) {
        VariableState *state = state_of(network, term_at(network, i)->variable);
        state->last_term = term_at(network, i)->previous_term;
        state->term_count--;
    }
    network->wasted += network->work - checkpoint.work;
    network->work = checkpoint.work;
    g_array_set_size(network->changes, checkpoint.changes);
    g_array_set_size(network->terms, checkpoint.terms);
    g_array_set_size(network->sums, checkpoint.sums);
    g_array_set_size(network->variables, checkpoint.variables);
    network->contradicted = false;
}

bool network_try(Network *network, Variable variable, Bounds bounds, uint16_t evidence)
{
    Checkpoint checkpoint = network_checkpoint(network);
    network_restrict(network, variable, bounds, evidence);
    return network_commit(network, checkpoint);
}

bool network_has_neighbours(const Network *network, Variable variable)
{
    uint32_t term = state_of(network, variable)->last_term;
    while (term != NO_TERM && sum_at(network, term_at(network, term)->sum)->rank != RANK_NEIGHBOURS)
        term = term_at(network, term)->previous_term;
    return term != NO_TERM;
}

/* Tries `value`, which is one of the variable's bounds, and rules it out if it is impossible. Returns whether it
 * did. */
static bool rule_out(Network *network, Variable variable, int32_t value, uint16_t evidence)
{
    Bounds bounds = network_bounds(network, variable);
    if (bounds_are_exact(bounds))
        return false;
    Checkpoint checkpoint = network_checkpoint(network);
    network_restrict(network, variable, exactly(value), 0);
    if (network_attempt(network, checkpoint) != ATTEMPT_CONTRADICTED) {
        network_roll_back(network, checkpoint);
        return false;
    }
    network_restrict(network, variable, value == bounds.min ? at_least(value + 1) : at_most(value - 1), evidence);
    return network_attempt(network, checkpoint) == ATTEMPT_COMMITTED;
}

void network_probe(Network *network, Variable variable, uint16_t evidence)
{
    int probes = 0;
    while (probes++ < PROBE_LIMIT && rule_out(network, variable, network_bounds(network, variable).min, evidence))
        continue;
    while (probes++ < PROBE_LIMIT && rule_out(network, variable, network_bounds(network, variable).max, evidence))
        continue;
}

void network_overrule(Network *network, Variable variable, int32_t count)
{
    assign(network, variable, (BoundsAndEvidence){exactly(count), 0, 0}, false);
}

void network_drop_sums(Network *network, Variable variable, Rank rank)
{
    uint32_t term = state_of(network, variable)->last_term;
    for (; term != NO_TERM; term = term_at(network, term)->previous_term) {
        Sum *sum = sum_at(network, term_at(network, term)->sum);
        sum->dropped = sum->dropped || sum->rank >= rank;
    }
}

SumOutline network_sum(const Network *network, uint32_t sum)
{
    const Sum *added = sum_at(network, sum);
    return (SumOutline){term_at(network, added->total_term)->variable, added->part_count, added->evidence};
}

Variable network_sum_part(const Network *network, uint32_t sum, uint32_t part)
{
    return term_at(network, sum_at(network, sum)->total_term + 1 + part)->variable;
}

Bounds network_bounds(const Network *network, Variable variable)
{
    return state_of(network, variable)->known.bounds;
}

BoundsAndEvidence *network_snapshot(const Network *network)
{
    BoundsAndEvidence *snapshot = g_new(BoundsAndEvidence, network->variables->len);
    for (guint i = 0; i < network->variables->len; i++)
        snapshot[i] = state_of(network, i)->known;
    return snapshot;
}
