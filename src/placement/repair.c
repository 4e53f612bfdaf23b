/* The breakout method of local search. Each limit has a weight. One GPU at a time leaves an overfilled node, if the
 * limits that this relieves outweigh those that it breaks. Where no such move exists, the limit gains weight. */
#include "placement/repair.h"

/* Work is in units for each term of the network. */
enum {
    WORK_LIMIT = 600,
    PATIENCE = 200,     /* without progress for this long, the search begins to kick, */
    KICKING = 100,      /* and ends after this much more */
    MEMORY = 20,        /* the weights fade this often */
    LEAST_TERMS = 5000, /* a smaller network counts as this large */
    STUCK_LIMIT = 4096, /* a limit that no move has helped this often is taken to be impossible */
};

/* A move that breaks several limits never outweighs those that break one, yet may be the only way out. So in the end a
 * limit that has often been stuck sometimes makes a move at random, a kick, which stands for a while. */
enum { KICK_AFTER_STUCK = 16, KICK_ODDS = 50, KICK_TURNS = 100 };

/* What some jobs may hold together on one node at one time. */
typedef struct {
    uint32_t sum;   /* in the network */
    int32_t excess; /* 0 if the node is just full */
    int32_t stuck;  /* how often no move was worth making */
    bool is_queued;
} Limit;

/* What is known of one variable. */
typedef struct {
    Allocation *allocation; /* NULL unless it is the count on one node, of one type or of all */
    const NodeTotal *on_node;
    uint32_t first_use, use_count; /* in Repair.uses */
    int64_t relief, harm;          /* the weights of its limits that are broken, and that one more would exceed */
    int64_t kept_until;            /* it may not fall before this turn */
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
    int64_t work, turn;
    int64_t kicks_from; /* in work */
} Repair;

static int32_t count_of(const Repair *repair, Variable variable)
{
    return network_bounds(repair->network, variable).min;
}

/* Moving a long job breaks hundreds of limits that are easy to mend. The square lets a hard one outweigh them soon. */
static int64_t weight_of(const Limit *limit)
{
    return 1 + INT64_C(4) * limit->stuck * limit->stuck;
}

/* Enters the limit in the figures of its variables, or with a `sign` of -1 takes it out. */
static void weigh(Repair *repair, Limit *limit, int sign)
{
    if (limit->excess < 0)
        return;
    uint32_t part_count = network_sum(repair->network, limit->sum).part_count;
    for (uint32_t i = 0; i < part_count; i++) {
        Count *count = &repair->counts[network_sum_part(repair->network, limit->sum, i)];
        count->harm += sign * weight_of(limit);
        count->relief += limit->excess > 0 ? sign * weight_of(limit) : 0;
    }
    repair->excess += (int64_t)sign * limit->excess;
    repair->work += part_count;
    if (sign > 0 && limit->excess > 0 && !limit->is_queued && limit->stuck < STUCK_LIMIT) {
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
        if (change < 0 && repair->turn < count->kept_until)
            return false;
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
        repair->work += count->use_count;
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
    bool is_kick;   /* any move is as good as another */
} Choice;

static void consider_moves_from(Repair *repair, Allocation *allocation, Place from, Choice *choice)
{
    repair->work += allocation->parts->len;
    for (const NodeTotal *node = allocation->on_nodes; node < allocation->on_nodes + allocation->nodes->count; node++) {
        for (uint32_t i = 0; i < node->part_count; i++) {
            Place to = {node, &node_parts(allocation, node)[i]};
            int64_t gain = 0;
            if (to.part == from.part || !appraise(repair, allocation, from, to, -1, &gain) ||
                !appraise(repair, allocation, to, from, 1, &gain) || (gain <= 0 && !choice->is_kick))
                continue;
            /* An even spread is likelier than any other estimate, so it is the last to be given up. */
            gain = choice->is_kick ? 1 : 2 * gain - ((allocation->estimate & EVIDENCE_ESTIMATE_EVEN) != 0);
            if (gain > choice->gain)
                *choice = (Choice){{allocation, from, to}, gain, 1, choice->is_kick};
            else if (gain == choice->gain && g_rand_int_range(repair->random, 0, ++choice->equals) == 0)
                choice->move = (Move){allocation, from, to};
        }
    }
}

/* Its allocation is NULL if no move gains anything. */
static Move best_move(Repair *repair, const Limit *limit)
{
    Choice choice = {.is_kick = repair->work >= repair->kicks_from && limit->stuck >= KICK_AFTER_STUCK &&
                                g_rand_int_range(repair->random, 0, KICK_ODDS) == 0};
    repair->turn++;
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
    if (choice.is_kick && choice.move.allocation != NULL)
        repair->counts[choice.move.to.part->count].kept_until = repair->turn + KICK_TURNS;
    return choice.move;
}

/* Otherwise the limits that were hard to meet long ago would bar the way. */
static void fade_weights(Repair *repair)
{
    FOR_EACH (Limit, limit, repair->limits) {
        if (limit->stuck == 0)
            continue;
        weigh(repair, limit, -1);
        limit->stuck = limit->stuck * 3 / 4;
        weigh(repair, limit, 1);
    }
}

/* Ends in the best state that it has met. */
static void search(Repair *repair, int64_t terms)
{
    g_autoptr(GArray) since_best = g_array_new(FALSE, FALSE, sizeof(Move));
    int64_t least_excess = repair->excess;
    int64_t fade_at = MEMORY * terms;
    repair->kicks_from = PATIENCE * terms;
    for (Limit *limit;
         repair->work < repair->kicks_from + KICKING * terms && (limit = g_queue_pop_head(&repair->broken)) != NULL;) {
        Move move = limit->excess > 0 ? best_move(repair, limit) : (Move){0};
        if (move.allocation != NULL) {
            make_move(repair, move);
            g_array_append_val(since_best, move);
        }
        limit->is_queued = false;
        weigh(repair, limit, -1);
        limit->stuck += move.allocation == NULL && limit->excess > 0;
        weigh(repair, limit, 1);
        if (repair->work >= fade_at) {
            fade_weights(repair);
            fade_at = repair->work + MEMORY * terms;
        }
        if (repair->excess < least_excess) {
            least_excess = repair->excess;
            repair->kicks_from = MIN(repair->work + PATIENCE * terms, WORK_LIMIT * terms);
            g_array_set_size(since_best, 0);
        }
    }
    for (guint i = since_best->len; i-- > 0;) {
        Move move = g_array_index(since_best, Move, i);
        make_move(repair, (Move){move.allocation, move.to, move.from});
    }
}

/* Returns whether any is broken. */
static bool find_limits(Repair *repair, uint32_t first_sum, uint32_t sum_count)
{
    bool is_broken = false;
    for (uint32_t sum = first_sum; sum < sum_count; sum++) {
        SumOutline outline = network_sum(repair->network, sum);
        if (outline.evidence != EVIDENCE_NEIGHBOURS)
            continue;
        Limit limit = {sum, .excess = -repair->allowed[outline.total].bounds.max};
        for (uint32_t i = 0; i < outline.part_count; i++)
            limit.excess += count_of(repair, network_sum_part(repair->network, sum, i));
        is_broken = is_broken || limit.excess > 0;
        g_array_append_val(repair->limits, limit);
    }
    return is_broken;
}

static void find_ties(const Repair *repair, uint32_t sum_count)
{
    for (uint32_t sum = 0; sum < sum_count; sum++) {
        SumOutline outline = network_sum(repair->network, sum);
        if ((outline.evidence & (EVIDENCE_STEP | EVIDENCE_RESIZE)) == 0)
            continue;
        repair->counts[outline.total].is_tied = true;
        for (uint32_t i = 0; i < outline.part_count; i++)
            repair->counts[network_sum_part(repair->network, sum, i)].is_tied = true;
    }
}

/* Each `first_use` goes from the number of its uses to their end, and then back to their start as they are filled. */
static void index_limits(Repair *repair, Variable variable_count)
{
    FOR_EACH (const Limit, limit, repair->limits) {
        for (uint32_t i = network_sum(repair->network, limit->sum).part_count; i-- > 0;)
            repair->counts[network_sum_part(repair->network, limit->sum, i)].first_use++;
    }
    for (Variable variable = 1; variable < variable_count; variable++)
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
                             uint32_t first_limit, const GPtrArray *allocations)
{
    g_autoptr(GArray) limits = g_array_new(FALSE, FALSE, sizeof(Limit));
    Repair repair = {network, allowed, .limits = limits};
    if (!find_limits(&repair, first_limit, checkpoint.sums))
        return;
    g_autofree Count *counts = repair.counts = g_new0(Count, checkpoint.variables);
    g_autofree Limit **uses = repair.uses = g_new(Limit *, checkpoint.terms);
    g_autoptr(GRand) random = repair.random = g_rand_new_with_seed(1);
    find_ties(&repair, checkpoint.sums);
    index_limits(&repair, checkpoint.variables);
    FOR_EACH_POINTER (Allocation, allocation, allocations)
        index_allocation(&repair, allocation);
    search(&repair, MAX(checkpoint.terms, LEAST_TERMS));
    g_queue_clear(&repair.broken);
    FOR_EACH_POINTER (Allocation, allocation, allocations) {
        if (!is_even(&repair, allocation))
            allocation->estimate &= ~(uint32_t)EVIDENCE_ESTIMATE_EVEN;
    }
}
