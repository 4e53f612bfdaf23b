#include "placement/steps.h"

#include "model/node_lists.h"
#include "placement/holdings.h"

#include <string.h>

/* The job's holdings of one kind on one node. */
typedef struct {
    uint32_t first, count;
} HoldingRange;

struct StepPlacer {
    const Job *job;
    NodeList *nodes;
    HoldingRange *ranges; /* by node position and kind */
    GArray *positions;    /* of the nodes of `selected` */
    const char *selected; /* the last step's node list, since steps tend to repeat it */
    uint32_t lost;        /* how many of its nodes this row does not have */
    const StepRow *placed;
    GArray *holdings; /* of `placed` */
    bool *used;       /* by node position; NULL until asked for */
};

StepPlacer *step_placer_new(const Job *job)
{
    StepPlacer *placer = g_new0(StepPlacer, 1);
    placer->job = job;
    return placer;
}

/* The index is built on first use, because most steps cover the whole job and need none. */
static void index_nodes(StepPlacer *placer)
{
    if (placer->nodes != NULL)
        return;
    const Job *job = placer->job;
    placer->nodes = node_list_new(job_row_nodelist(&job->row));
    placer->ranges = g_new0(HoldingRange, (size_t)placer->nodes->count * GRES_KIND_COUNT);
    placer->positions = g_array_new(FALSE, FALSE, sizeof(uint32_t));
    placer->holdings = g_array_new(FALSE, FALSE, sizeof(Holding));
    for (uint32_t i = 0; i < job->holding_count; i++) {
        int32_t position = node_list_find(placer->nodes, job->holdings[i].node);
        if (position < 0)
            continue;
        HoldingRange *range = &placer->ranges[(size_t)position * GRES_KIND_COUNT + job->holdings[i].kind];
        if (range->count++ == 0)
            range->first = i;
    }
}

void step_placer_free(StepPlacer *placer)
{
    if (placer != NULL && placer->nodes != NULL) {
        node_list_free(placer->nodes);
        g_free(placer->ranges);
        g_array_unref(placer->positions);
        g_array_unref(placer->holdings);
        g_free(placer->used);
    }
    g_free(placer);
}

static void select_nodes(StepPlacer *placer, const StepRow *step)
{
    if (g_strcmp0(placer->selected, step->nodelist) == 0)
        return;
    placer->selected = step->nodelist;
    placer->lost = node_list_select(placer->nodes, step_nodelist(placer->job, step), placer->positions);
    if (placer->nodes->names[0] == NULL) { /* the job's total has no node, so neither has the step's */
        g_array_append_vals(placer->positions, &(uint32_t){0}, 1);
        placer->lost = 0;
    }
}

/* The holdings that share one of the step's counts: those of a type that it names, or all the others. */
typedef struct {
    const TresSet *named; /* NULL if the step's types are not trusted */
    const char *type;
} Group;

static bool in_group(const Holding *holding, Group group)
{
    if (group.type != NULL)
        return holding->type == group.type;
    return holding->type == NULL || counts_of(group.named, holding->kind, holding->type) == 0;
}

/* The most even spread of `total` that stays within the job's best counts. */
static void spread(Holding *holdings, size_t count, Group group, int64_t total)
{
    int32_t low = 0;
    int32_t high = count_clamp(total);
    int64_t placed = 0;
    while (low < high) {
        int32_t level = high - (high - low) / 2;
        int64_t sum = 0;
        for (size_t i = 0; i < count; i++)
            sum += in_group(&holdings[i], group) ? MIN(holdings[i].count, level) : 0;
        if (sum <= total) {
            low = level;
            placed = sum;
        } else {
            high = level - 1;
        }
    }
    for (size_t i = 0; i < count; i++) {
        if (in_group(&holdings[i], group) && holdings[i].count > low)
            holdings[i].count = low + (placed++ < total);
    }
}

/* The bounds of one part of `total`. The part is at most `max`, and all parts together at most `room`. Unless the parts
 * are `complete`, some of the total may lie elsewhere, so the minimum is 0. */
static Bounds part_bounds(int32_t max, int64_t room, int32_t total, bool complete)
{
    return (Bounds){complete ? (int32_t)CLAMP(total - (room - max), 0, max) : 0, MIN(max, total)};
}

static int64_t group_room(const Holding *holdings, size_t count, Group group, bool best)
{
    int64_t room = 0;
    for (size_t i = 0; i < count; i++)
        room += !in_group(&holdings[i], group) ? 0 : best ? holdings[i].count : holdings[i].bounds.max;
    return room;
}

static void place_group(Holding *holdings, size_t count, Group group, int32_t total, int64_t best, bool complete)
{
    int64_t room = group_room(holdings, count, group, false);
    spread(holdings, count, group, best);
    for (size_t i = 0; i < count; i++) {
        Holding *holding = &holdings[i];
        if (!in_group(holding, group))
            continue;
        holding->bounds = part_bounds(holding->bounds.max, room, total, complete);
        holding->bounds.min = MIN(holding->bounds.min, holding->count);
    }
}

/* Places each type by itself. False, with nothing changed, if the step's types do not fit the job's. */
static bool place_types(Holding *holdings, size_t count, const TresSet *tres, int32_t total)
{
    GresKind kind = holdings[0].kind;
    for (size_t i = 0; i < tres->length; i++) {
        const TresCount *item = &tres->items[i];
        if (!count_is_typed(item, kind))
            continue;
        if (group_room(holdings, count, (Group){tres, item->tres->type}, true) < item->count)
            return false;
        total -= (int32_t)item->count;
    }
    if (group_room(holdings, count, (Group){tres, NULL}, true) < total)
        return false;
    for (size_t i = 0; i < tres->length; i++) {
        const TresCount *item = &tres->items[i];
        if (count_is_typed(item, kind))
            place_group(holdings, count, (Group){tres, item->tres->type}, (int32_t)item->count, item->count, true);
    }
    place_group(holdings, count, (Group){tres, NULL}, total, total, true);
    return true;
}

/* Narrows `bounds` to what the holdings of one node or type allow together, and keeps their best count within. */
static Bounds fit_to_parts(Bounds bounds, int64_t min, int64_t best, int64_t max)
{
    return (Bounds){count_clamp(MIN(MAX(bounds.min, min), best)), count_clamp(MAX(MIN(bounds.max, max), best))};
}

static void bound_nodes(Holding *holdings, size_t count, int64_t room, int32_t total, bool complete)
{
    for (size_t first = 0, next = 0; first < count; first = next) {
        int64_t min = 0, best = 0, max = 0;
        for (; next < count && holdings[next].node == holdings[first].node; next++) {
            min += holdings[next].bounds.min;
            best += holdings[next].count;
            max += holdings[next].bounds.max;
        }
        Bounds bounds = fit_to_parts(part_bounds(holdings[first].on_node.max, room, total, complete), min, best, max);
        for (size_t i = first; i < next; i++)
            holdings[i].on_node = bounds;
    }
}

static void bound_types(Holding *holdings, size_t count, const TresSet *named, int32_t total, bool complete)
{
    g_autofree bool *done = g_new0(bool, count);
    for (size_t first = 0; first < count; first++) {
        if (done[first])
            continue;
        const char *type = holdings[first].type;
        int64_t min = 0, best = 0, max = 0, others = 0;
        for (size_t i = 0; i < count; i++) {
            bool same = holdings[i].type == type;
            min += same ? holdings[i].bounds.min : 0;
            best += same ? holdings[i].count : 0;
            *(same ? &max : &others) += holdings[i].bounds.max;
        }
        int32_t most = holdings[first].of_type.max;
        int32_t exact = type != NULL ? counts_of(named, holdings[first].kind, type) : 0;
        Bounds bounds = exact > 0 ? exactly(exact) : part_bounds(most, others + most, total, complete);
        for (size_t i = first; i < count; i++) {
            if (holdings[i].type == type) {
                holdings[i].of_type = fit_to_parts(bounds, min, best, max);
                done[i] = true;
            }
        }
    }
}

static void place_kind(StepPlacer *placer, const StepRow *step, GresKind kind)
{
    const Job *job = placer->job;
    int32_t total = counts_total(step->tres, kind);
    guint first = placer->holdings->len;
    int64_t least = 0, room = 0;
    for (guint i = 0; total > 0 && i < placer->positions->len; i++) {
        HoldingRange range = placer->ranges[g_array_index(placer->positions, uint32_t, i) * GRES_KIND_COUNT + kind];
        if (range.count == 0)
            continue;
        g_array_append_vals(placer->holdings, &job->holdings[range.first], range.count);
        least += job->holdings[range.first].on_node.min;
        room += job->holdings[range.first].on_node.max;
    }
    size_t count = placer->holdings->len - first;
    if (count == 0)
        return;
    Holding *holdings = &g_array_index(placer->holdings, Holding, first);

    /* Where the job's total is in doubt, so is that of a step that has all of it. So is that of any step that lost
     * nodes. */
    HeldCount of_job = holdings_total(job->holdings, job->holding_count, kind);
    bool is_in_doubt = of_job.min < of_job.max;
    bool complete = placer->lost == 0;
    if (complete && (total > room || total >= counts_total(job->row.tres, kind) || (total == room && least == room))) {
        bound_types(holdings, count, NULL, count_clamp(room),
                    least == room); /* the step has all that the job has there */
        if (is_in_doubt)
            holdings_set_total_bounds(holdings, count, at_most(count_clamp(of_job.max)));
        return;
    }
    bool typed = complete && row_has_true_types(&job->row) && place_types(holdings, count, step->tres, total);
    if (!typed) {
        /* A step that lost nodes in a resize keeps a proportional part, or all that the job has left if it was
         * larger. */
        int64_t kept = placer->positions->len;
        int64_t best = total > room ? room : (total * kept + kept + placer->lost - 1) / (kept + placer->lost);
        place_group(holdings, count, (Group){0}, total, best, complete);
    }
    bound_nodes(holdings, count, room, total, complete);
    bound_types(holdings, count, typed ? step->tres : NULL, total, complete);
    if (is_in_doubt || !complete)
        holdings_set_total_bounds(holdings, count, complete ? exactly(total) : at_most(total));
}

static void place(StepPlacer *placer, const StepRow *step)
{
    GArray *holdings = placer->holdings;
    g_array_set_size(holdings, 0);
    select_nodes(placer, step);
    for (GresKind kind = 0; kind < GRES_KIND_COUNT; kind++)
        place_kind(placer, step, kind);
    guint kept = 0;
    for (guint i = 0; i < holdings->len; i++) {
        Holding holding = g_array_index(holdings, Holding, i);
        holding.basis = bounds_are_exact(holding.bounds) ? holding.basis : BASIS_ESTIMATED;
        if (bounds_are_exact(holding.bounds) && holding.basis == BASIS_ESTIMATED && holding.node != NULL)
            holding.basis = BASIS_DEDUCED;
        holding.indexes = NULL; /* a capture does not say which of the job's devices a step used */
        if (holding.bounds.max > 0)
            g_array_index(holdings, Holding, kept++) = holding;
    }
    g_array_set_size(holdings, kept);
    holdings_sort((Holding *)holdings->data, kept);
    placer->placed = step;
}

StepUse step_placer_place(StepPlacer *placer, const StepRow *step)
{
    const Job *job = placer->job;
    StepUse use = {.window = step_window(job, step)};
    if (window_seconds(use.window) == 0)
        return use;
    if (step->id == STEP_EXTERN || (step->tres == job->row.tres && strcmp(step->nodelist, job->row.nodelist) == 0))
        return (StepUse){use.window, job->holdings, job->holding_count};
    if (step->tres->length == 0)
        return use;
    index_nodes(placer);
    const StepRow *last = placer->placed;
    if (last == NULL || last->tres != step->tres || strcmp(last->nodelist, step->nodelist) != 0)
        place(placer, step);
    return (StepUse){use.window, (const Holding *)placer->holdings->data, placer->holdings->len};
}

/* step_window() is not used here, because a step that lasted less than a second counts too. */
static bool ran_during_row(const Job *job, const StepRow *step)
{
    bool ended_before = job->follows_resize && step->end != 0 && step->end < job->span.from;
    bool began_after = job->row.state == JOB_STATE_RESIZING && step->start > job->span.to;
    return step->id != STEP_EXTERN && !ended_before && !began_after;
}

static void find_used_nodes(StepPlacer *placer)
{
    const Job *job = placer->job;
    placer->used = g_new0(bool, placer->nodes->count);
    g_autoptr(GHashTable) seen = g_hash_table_new(g_str_hash, g_str_equal);
    uint32_t unused = placer->nodes->count;
    for (size_t i = 0; i < job->step_count && unused > 0; i++) {
        if (!ran_during_row(job, &job->steps[i]) || !g_hash_table_add(seen, (gpointer)job->steps[i].nodelist))
            continue;
        select_nodes(placer, &job->steps[i]);
        FOR_EACH (const uint32_t, position, placer->positions) {
            bool *used = &placer->used[*position];
            unused -= !*used;
            *used = true;
        }
    }
}

bool step_placer_node_unused(StepPlacer *placer, const char *node)
{
    const Job *job = placer->job;
    if (node == NULL || job->step_count == 0)
        return false;
    for (size_t i = 0; placer->used == NULL && i < job->step_count; i++) {
        if (ran_during_row(job, &job->steps[i]) && strcmp(job->steps[i].nodelist, node) == 0)
            return false;
    }
    index_nodes(placer);
    if (placer->used == NULL)
        find_used_nodes(placer);
    int32_t position = node_list_find(placer->nodes, node);
    return position >= 0 && !placer->used[position];
}
