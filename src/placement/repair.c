/* The breakout method of local search. Each limit has a weight. One GPU at a time leaves an overfilled node, if the
 * limits that this relieves outweigh those that it breaks. Where no such move exists, the limit gains weight. */
#include "placement/repair.h"
#include <unistd.h>

enum {
    WORK_PER_TERM = 200,
    SPARE_WORK = 1000000,
    WEIGHT_LIMIT = 1 << 29, /* a limit that is still broken then is taken to be impossible */
};

uint32_t FIRST;
static int STEP, GROW, SIDE, RESET, DIV;
static int ev(const char*n,int d){return getenv(n)?atoi(getenv(n)):d;}
/* What some jobs may hold together on one node at one time. */
typedef struct {
    uint32_t sum;   /* in the network */
    int32_t excess; /* 0 if the node is just full */
    int32_t weight;
    bool is_queued;
} Limit;

/* What is known of one variable. */
typedef struct {
    Allocation *allocation; /* NULL unless it is the count on one node, of one type or of all */
    const NodeTotal *on_node;
    uint32_t first_use, use_count; /* in Repair.uses */
    int64_t relief, harm;          /* the weights of its limits that are broken, and that one more would exceed */
    bool is_tied;                  /* to other counts, by a step or a resize */
} Count;

/* One type on one node, which loses or gains one. */
typedef struct {
    const NodeTotal *on_node;
    const TypeOnNode *part;
} Place;

typedef struct {
    Allocation *allocation;
    Place from, to;
} Move;

typedef struct {
    Network *network;
    const BoundsAndEvidence *allowed;
    Count *counts;  /* by Variable */
    GArray *limits; /* Limit */
    Limit **uses;   /* each variable's limits */
    GQueue broken;  /* Limit */
    GRand *random;  /* with a fixed seed, for ties */
    int64_t excess; /* of the broken limits together */
    int64_t work_left;
} Repair;

static int32_t count_of(const Repair *repair, Variable variable)
{
    return network_bounds(repair->network, variable).min;
}

/* Enters the limit in the figures of its variables, or with a `sign` of -1 takes it out. */
static void weigh(Repair *repair, Limit *limit, int sign)
{
    if (limit->excess < 0)
        return;
    uint32_t part_count = network_sum(repair->network, limit->sum).part_count;
    for (uint32_t i = 0; i < part_count; i++) {
        Count *count = &repair->counts[network_sum_part(repair->network, limit->sum, i)];
        count->harm += (int64_t)sign * limit->weight;
        count->relief += limit->excess > 0 ? sign * limit->weight : 0;
    }
    repair->excess += (int64_t)sign * limit->excess;
    repair->work_left -= part_count;
    if (sign > 0 && limit->excess > 0 && !limit->is_queued && limit->weight < WEIGHT_LIMIT) {
        limit->is_queued = true;
        g_queue_push_tail(&repair->broken, limit);
    }
}

enum { PLACE_VARIABLES = 3 };

/* The variables that change at `place` when one moves between it and `other`. Returns how many there are. */
static size_t variables_at(const Allocation *allocation, Place place, Place other, Variable *variables)
{
    size_t count = 0;
    if (place.on_node->part_count > 1)
        variables[count++] = place.part->count;
    if (place.on_node != other.on_node)
        variables[count++] = place.on_node->count;
    if (place.part->type_index != other.part->type_index)
        variables[count++] = g_array_index(allocation->of_types, TypeTotal, place.part->type_index).count;
    return count;
}

/* Adds to `gain` what a `change` of 1 or -1 at `place` is worth. False if it is not allowed. */
static bool appraise(const Repair *repair, const Allocation *allocation, Place place, Place other, int change,
                     int64_t *gain)
{
    Variable variables[PLACE_VARIABLES];
    for (size_t i = variables_at(allocation, place, other, variables); i-- > 0;) {
        const Count *count = &repair->counts[variables[i]];
        Bounds allowed = repair->allowed[variables[i]].bounds;
        if (count->is_tied || count_of(repair, variables[i]) == (change < 0 ? allowed.min : allowed.max))
            return false;
        *gain += change < 0 ? count->relief : -count->harm;
    }
    return true;
}

static void change_counts(Repair *repair, const Allocation *allocation, Place place, Place other, int change)
{
    Variable variables[PLACE_VARIABLES];
    for (size_t i = variables_at(allocation, place, other, variables); i-- > 0;) {
        const Count *count = &repair->counts[variables[i]];
        network_overrule(repair->network, variables[i], count_of(repair, variables[i]) + change);
        repair->work_left -= count->use_count;
        for (uint32_t use = 0; use < count->use_count; use++) {
            Limit *limit = repair->uses[count->first_use + use];
            weigh(repair, limit, -1);
            limit->excess += change;
            weigh(repair, limit, 1);
        }
    }
}

static void make_move(Repair *repair, Move move)
{
    change_counts(repair, move.allocation, move.from, move.to, -1);
    change_counts(repair, move.allocation, move.to, move.from, 1);
}

typedef struct {
    Move move;
    int64_t gain;
    int32_t equals; /* how many moves have had that gain */
} Choice;

static void consider_moves_from(Repair *repair, Allocation *allocation, Place from, Choice *choice)
{
    repair->work_left -= allocation->parts->len;
    bool side = SIDE && g_rand_int_range(repair->random,0,100) < SIDE;
    for (const NodeTotal *node = allocation->on_nodes; node < allocation->on_nodes + allocation->nodes->count; node++) {
        for (uint32_t i = 0; i < node->part_count; i++) {
            Place to = {node, &node_parts(allocation, node)[i]};
            int64_t gain = 0;
            if (to.part == from.part || !appraise(repair, allocation, from, to, -1, &gain) ||
                !appraise(repair, allocation, to, from, 1, &gain) || gain < (side ? 0 : 1))
                continue;
            /* An even spread is likelier than any other estimate, so it is the last to be given up. */
            gain = 2 + 2 * gain - ((allocation->estimate & EVIDENCE_ESTIMATE_EVEN) != 0);
            if (gain > choice->gain)
                *choice = (Choice){{allocation, from, to}, gain, 1};
            else if (gain == choice->gain && g_rand_int_range(repair->random, 0, ++choice->equals) == 0)
                choice->move = (Move){allocation, from, to};
        }
    }
}

/* Its allocation is NULL if no move gains anything. */
static Move best_move(Repair *repair, const Limit *limit)
{
    Choice choice = {0};
    for (uint32_t i = network_sum(repair->network, limit->sum).part_count; i-- > 0;) {
        Variable variable = network_sum_part(repair->network, limit->sum, i);
        const Count *count = &repair->counts[variable];
        if (count->allocation == NULL || count_of(repair, variable) == repair->allowed[variable].bounds.min)
            continue;
        for (uint32_t type = 0; type < count->on_node->part_count; type++) {
            Place from = {count->on_node, &node_parts(count->allocation, count->on_node)[type]};
            if (variable == from.on_node->count || variable == from.part->count)
                consider_moves_from(repair, count->allocation, from, &choice);
        }
    }
    return choice.move;
}

/* Ends in the best state that it has met. */
static void search(Repair *repair)
{
    g_autoptr(GArray) since_best = g_array_new(FALSE, FALSE, sizeof(Move));
    int64_t least_excess = repair->excess, last=repair->work_left; STEP=ev("STEP",1); GROW=ev("GROW",1<<30); SIDE=ev("SIDE",0); RESET=ev("RESET",0); DIV=ev("DIV",2);
    for (Limit *limit; repair->work_left > 0 && (limit = g_queue_pop_head(&repair->broken)) != NULL;) {
        Move move = limit->excess > 0 ? best_move(repair, limit) : (Move){0};
        if (move.allocation != NULL) {
            make_move(repair, move);
            g_array_append_val(since_best, move);
        }
        limit->is_queued = false;
        weigh(repair, limit, -1);
        if (move.allocation == NULL && limit->excess > 0) limit->weight += STEP + limit->weight / GROW;
        weigh(repair, limit, 1);
        if (RESET && last - repair->work_left > (int64_t)RESET * repair->limits->len) { 
            FOR_EACH (Limit, each, repair->limits) if (each->weight > 1) { weigh(repair, each, -1); each->weight = 1 + (each->weight-1) / DIV; weigh(repair, each, 1); }
            last = repair->work_left; }
        if (repair->excess < least_excess) {
            least_excess = repair->excess;
            g_array_set_size(since_best, 0);
        }
    }
    for (guint i = since_best->len; i-- > 0;) {
        Move move = g_array_index(since_best, Move, i);
        make_move(repair, (Move){move.allocation, move.to, move.from});
    }
}

/* Returns whether any is broken. */
static bool find_limits(Repair *repair, uint32_t sum_count)
{
    bool is_broken = false;
    for (uint32_t sum = FIRST; sum < sum_count; sum++) {
        SumOutline outline = network_sum(repair->network, sum);
        if (outline.evidence != EVIDENCE_NEIGHBOURS)
            continue;
        Limit limit = {sum, -repair->allowed[outline.total].bounds.max, .weight = 1};
        for (uint32_t i = 0; i < outline.part_count; i++)
            limit.excess += count_of(repair, network_sum_part(repair->network, sum, i));
        is_broken = is_broken || limit.excess > 0;
        g_array_append_val(repair->limits, limit);
    }
    return is_broken;
}

static void index_sums(Repair *repair, Checkpoint checkpoint)
{
    for (uint32_t sum = 0; sum < checkpoint.sums; sum++) {
        SumOutline outline = network_sum(repair->network, sum);
        bool ties = (outline.evidence & (EVIDENCE_STEP | EVIDENCE_RESIZE)) != 0;
        repair->counts[outline.total].is_tied |= ties;
        for (uint32_t i = 0; i < outline.part_count; i++) {
            Count *count = &repair->counts[network_sum_part(repair->network, sum, i)];
            count->is_tied |= ties;
            count->first_use += outline.evidence == EVIDENCE_NEIGHBOURS;
        }
    }
    /* Each `first_use` goes from the number of its uses to their end, and then back to their start as they are filled. */
    for (Variable variable = 1; variable < checkpoint.variables; variable++)
        repair->counts[variable].first_use += repair->counts[variable - 1].first_use;
    FOR_EACH (Limit, limit, repair->limits) {
        for (uint32_t i = network_sum(repair->network, limit->sum).part_count; i-- > 0;) {
            Count *count = &repair->counts[network_sum_part(repair->network, limit->sum, i)];
            repair->uses[--count->first_use] = limit;
            count->use_count++;
        }
        weigh(repair, limit, 1);
    }
}

static void index_allocation(Repair *repair, Allocation *allocation)
{
    for (const NodeTotal *node = allocation->on_nodes; node < allocation->on_nodes + allocation->nodes->count; node++) {
        for (uint32_t i = 0; i <= node->part_count; i++) {
            Count *count = &repair->counts[i < node->part_count ? node_parts(allocation, node)[i].count : node->count];
            count->allocation = allocation;
            count->on_node = node;
        }
    }
}

static bool is_even(const Repair *repair, const Allocation *allocation)
{
    int32_t each = 0;
    for (uint32_t i = 0; i < allocation->nodes->count; i++) {
        Variable variable = allocation->on_nodes[i].count;
        if (repair->allowed[variable].bounds.max == 0)
            continue;
        if (each != 0 && count_of(repair, variable) != each)
            return false;
        each = count_of(repair, variable);
    }
    return true;
}

void repair_overfilled_nodes(Network *network, Checkpoint checkpoint, const BoundsAndEvidence *allowed,
                             const GPtrArray *allocations)
{
    g_autoptr(GArray) limits = g_array_new(FALSE, FALSE, sizeof(Limit));
    Repair repair = {network, allowed, .limits = limits,
                     .work_left = SPARE_WORK + (int64_t)checkpoint.terms * ev("WORK",200)};
    if (!find_limits(&repair, checkpoint.sums))
        return;
    g_autofree Count *counts = repair.counts = g_new0(Count, checkpoint.variables);
    g_autofree Limit **uses = repair.uses = g_new(Limit *, checkpoint.terms);
    g_autoptr(GRand) random = repair.random = g_rand_new_with_seed(1);
    index_sums(&repair, checkpoint);
    FOR_EACH_POINTER (Allocation, allocation, allocations)
        index_allocation(&repair, allocation);
    int64_t e0=repair.excess, w0=repair.work_left;
    search(&repair);
    if(getenv("DBG")) g_printerr("[%ld>%ld w%ld] ",e0,repair.excess,(w0-repair.work_left)/checkpoint.terms);
    if(getenv("ONE")) _exit(9);
    g_queue_clear(&repair.broken);
    FOR_EACH_POINTER (Allocation, allocation, allocations) {
        if (!is_even(&repair, allocation))
            allocation->estimate &= ~(uint32_t)EVIDENCE_ESTIMATE_EVEN;
    }
}
