#include "placement/allocation.h"

#include "placement/captured.h"
#include "placement/step_evidence.h"

#include <inttypes.h>
#include <string.h>

/* How far the inventory is believed. Each level is tried only if the one before contradicts the job's row. */
typedef enum {
    BELIEVE_ALL,
    BELIEVE_COUNTS, /* a node's untyped GPUs may be of any type that the job names */
    BELIEVE_NOTHING,
} Belief;

typedef struct {
    Solver *solver;
    Allocation *allocation;
    const GArray *captured; /* CapturedItem, or NULL */
    Belief belief;
    guint next_captured;
} Builder;

Cell *share_find_cell(const Allocation *allocation, const Share *share, const char *type)
{
    for (uint32_t i = 0; i < share->cell_count; i++) {
        if (share_cells(allocation, share)[i].type == type)
            return &share_cells(allocation, share)[i];
    }
    return NULL;
}

const Column *allocation_find_column(const Allocation *allocation, const char *type)
{
    for (guint i = 0; i < allocation->columns->len; i++) {
        if (g_array_index(allocation->columns, Column, i).type == type)
            return &g_array_index(allocation->columns, Column, i);
    }
    return NULL;
}

/* Where a request named no type, Slurm could book it to the tracked type that sorts first. */
bool allocation_type_may_be_guess(const Allocation *allocation, const char *type)
{
    for (size_t i = 0; allocation->tracked != NULL && i < allocation->tracked->length; i++) {
        const Tres *other = allocation->tracked->items[i].tres;
        if (other->kind == allocation->kind && other->type != NULL && strcmp(other->type, type) < 0)
            return false;
    }
    return true;
}

/* A job's row has such a guess only where the untyped TRES is not tracked. */
static bool row_type_is_guess(const Allocation *allocation, const char *type)
{
    return counts_find(allocation->job->row.tres, allocation->kind, NULL) == NULL &&
           counts_find(allocation->tracked, allocation->kind, NULL) == NULL &&
           allocation_type_may_be_guess(allocation, type);
}

static void add_cell(const Builder *builder, Share *share, const char *type, uint32_t evidence)
{
    Allocation *allocation = builder->allocation;
    if (share_find_cell(allocation, share, type) != NULL)
        return;
    if (type != NULL && counts_of(allocation->job->row.tres, allocation->kind, type) > 0)
        evidence |= EVIDENCE_TYPE_IN_ROW;
    const Column *column = allocation_find_column(allocation, type);
    Cell cell = {.type = type, .column = allocation->columns->len, .evidence = evidence};
    if (column != NULL)
        cell.column = (uint32_t)(column - (const Column *)allocation->columns->data);
    else
        g_array_append_vals(allocation->columns, &(Column){type, NO_UNKNOWN}, 1);
    g_array_append_val(allocation->cells, cell);
    share->cell_count++;
}

static void add_types_of(const Builder *builder, Share *share, const TresSet *set, uint32_t evidence)
{
    for (size_t i = 0; i < set->length; i++) {
        if (count_is_typed(&set->items[i], builder->allocation->kind))
            add_cell(builder, share, set->items[i].tres->type, evidence);
    }
}

static void add_captured_types(Builder *builder, Share *share)
{
    uint32_t position = (uint32_t)(share - builder->allocation->shares);
    for (; builder->captured != NULL && builder->next_captured < builder->captured->len; builder->next_captured++) {
        const CapturedItem *item = &g_array_index(builder->captured, CapturedItem, builder->next_captured);
        if (item->position > position)
            break;
        if (item->position == position)
            add_cell(builder, share, item->gres.type, 0);
    }
}

static bool is_believed(const Builder *builder, const Share *share)
{
    return builder->belief != BELIEVE_NOTHING && period_is_complete(share->period, builder->allocation->kind);
}

static void add_cells(Builder *builder, Share *share)
{
    const Allocation *allocation = builder->allocation;
    const JobRow *row = &allocation->job->row;
    bool is_gpu = allocation->kind == GRES_GPU;
    bool believed = is_gpu && share->period != NULL && is_believed(builder, share);
    if (is_gpu && share->period != NULL)
        add_types_of(builder, share, share->period->gres, believed ? EVIDENCE_TYPE_OF_NODE : EVIDENCE_TYPE_SIGHTED);
    if (believed && counts_of(share->period->gres, GRES_GPU, NULL) == 0)
        return;
    if (!believed || builder->belief == BELIEVE_COUNTS) {
        add_types_of(builder, share, row->tres, 0);
        add_captured_types(builder, share);
    }
    add_cell(builder, share, NULL, believed && share->period->origin == ORIGIN_INVENTORY ? EVIDENCE_TYPE_OF_NODE : 0);
    /* An older row names only requested types, so the others may be any. */
    if (is_gpu && !believed && !row_has_true_types(row) && allocation->tracked != NULL) {
        for (size_t i = 0; i < allocation->tracked->length; i++) {
            if (allocation->tracked->items[i].tres->kind == GRES_GPU)
                add_cell(builder, share, allocation->tracked->items[i].tres->type, 0);
        }
    }
}

static Unknown add_count(const Builder *builder, int64_t capacity)
{
    int32_t total = builder->allocation->total;
    return network_add_unknown(builder->solver->network, at_most((int32_t)MIN(capacity, total)),
                               capacity <= total ? EVIDENCE_CAPACITY : EVIDENCE_TOTAL);
}

static void add_sum(const Builder *builder, Unknown total, uint16_t evidence, Rank rank)
{
    GArray *terms = builder->solver->terms;
    network_add_sum(builder->solver->network, total, (const Unknown *)terms->data, terms->len, evidence, rank);
    g_array_set_size(terms, 0);
}

static void add_share(Builder *builder, Share *share)
{
    const Allocation *allocation = builder->allocation;
    *share = (Share){.node = share->node, .period = share->period, .first_cell = allocation->cells->len};
    add_cells(builder, share);
    bool believed = is_believed(builder, share);
    share->count = add_count(builder, believed ? node_period_total(share->period, allocation->kind) : INT64_MAX);
    if (share->cell_count == 1)
        share_cells(allocation, share)->count = share->count;
    if (share->cell_count <= 1)
        return;
    for (uint32_t i = 0; i < share->cell_count; i++) {
        Cell *cell = &share_cells(allocation, share)[i];
        int64_t capacity = INT64_MAX;
        if (believed && allocation->kind == GRES_GPU) {
            capacity = counts_of(share->period->gres, GRES_GPU, cell->type);
            capacity = capacity > 0 ? capacity : counts_of(share->period->gres, GRES_GPU, NULL);
        }
        cell->count = add_count(builder, capacity);
        g_array_append_val(builder->solver->terms, cell->count);
    }
    add_sum(builder, share->count, EVIDENCE_TYPE_TOTAL, RANK_TOTALS);
}

static void add_columns(const Builder *builder)
{
    const Allocation *allocation = builder->allocation;
    Column *columns = (Column *)allocation->columns->data;
    if (allocation->columns->len == 1) {
        columns[0].count = allocation->whole;
        return;
    }
    for (guint column = 0; column < allocation->columns->len; column++) {
        columns[column].count = add_count(builder, INT64_MAX);
        for (guint i = 0; i < allocation->cells->len; i++) {
            if (g_array_index(allocation->cells, Cell, i).column == column)
                g_array_append_val(builder->solver->terms, g_array_index(allocation->cells, Cell, i).count);
        }
        add_sum(builder, columns[column].count, EVIDENCE_TYPE_TOTAL, RANK_TYPES);
    }
    for (guint column = 0; column < allocation->columns->len; column++)
        g_array_append_val(builder->solver->terms, columns[column].count);
    add_sum(builder, allocation->whole, EVIDENCE_TYPE_TOTAL, RANK_TYPES);
}

static bool state_row_types(const Builder *builder)
{
    const Allocation *allocation = builder->allocation;
    const TresSet *tres = allocation->job->row.tres;
    for (size_t i = 0; i < tres->length; i++) {
        const TresCount *item = &tres->items[i];
        if (!count_is_typed(item, allocation->kind) || row_type_is_guess(allocation, item->tres->type))
            continue;
        const Column *column = allocation_find_column(allocation, item->tres->type);
        if (column == NULL)
            return false;
        network_restrict(builder->solver->network, column->count, at_least(count_clamp(item->count)),
                         EVIDENCE_TYPE_TOTAL);
    }
    return true;
}

static bool try_build(Builder builder)
{
    Allocation *allocation = builder.allocation;
    Network *network = builder.solver->network;
    Checkpoint checkpoint = network_checkpoint(network);
    g_array_set_size(allocation->cells, 0);
    g_array_set_size(allocation->columns, 0);
    g_array_set_size(builder.solver->terms, 0);

    allocation->whole = network_add_unknown(network, exactly(allocation->total), EVIDENCE_TOTAL);
    for (uint32_t i = 0; i < allocation->nodes->count; i++)
        add_share(&builder, &allocation->shares[i]);
    for (uint32_t i = 0; i < allocation->nodes->count; i++)
        g_array_append_val(builder.solver->terms, allocation->shares[i].count);
    add_sum(&builder, allocation->whole, EVIDENCE_TOTAL, RANK_TOTALS);
    add_columns(&builder);

    if (state_row_types(&builder) &&
        (builder.captured == NULL || captured_state(builder.solver, allocation, builder.captured)))
        return network_commit(network, checkpoint);
    network_roll_back(network, checkpoint);
    return false;
}

static void report_inventory_conflict(Solver *solver, const Allocation *allocation)
{
    const Job *job = allocation->job;
    int64_t capacity = 0;
    for (uint32_t i = 0; i < allocation->nodes->count; i++) {
        const NodePeriod *period = allocation->shares[i].period;
        capacity += period_is_complete(period, allocation->kind) ? node_period_total(period, allocation->kind)
                                                                 : allocation->total;
    }
    const char *node = allocation->nodes->count == 1 ? allocation->shares[0].node : NULL;
    if (capacity < allocation->total)
        conflicts_add(solver->conflicts, CONFLICT_OVER_CAPACITY, job, node,
                      allocation_gpu_seconds(allocation, allocation->total - (int32_t)capacity),
                      "holds %" PRId32 " of gres/%s on %.80s, where only %" PRId64 " are known; the job's total stands",
                      allocation->total, gres_kind_name(allocation->kind), job->row.nodelist, capacity);
    else
        conflicts_add(solver->conflicts, CONFLICT_TYPE_NOT_ON_NODE, job, node,
                      allocation_gpu_seconds(allocation, allocation->total),
                      "holds GPUs (%.200s%s) that are not among those known on %.80s; the job's own record stands",
                      job->row.tres->text, job->captured_count > 0 ? ", and a capture" : "", job->row.nodelist);
}

/* Always succeeds without a capture, since a row that need not fit any node cannot contradict itself. */
static bool build(Solver *solver, Allocation *allocation, const GArray *captured)
{
    for (Belief belief = BELIEVE_ALL; belief <= BELIEVE_NOTHING; belief++) {
        if (!try_build((Builder){solver, allocation, captured, belief, 0}))
            continue;
        if (belief == BELIEVE_NOTHING)
            report_inventory_conflict(solver, allocation);
        return true;
    }
    return false;
}

void allocation_try_complete_types(Solver *solver, const Allocation *allocation)
{
    Checkpoint checkpoint = network_checkpoint(solver->network);
    for (guint i = 0; i < allocation->columns->len; i++) {
        const Column *column = &g_array_index(allocation->columns, Column, i);
        int32_t named = counts_of(allocation->job->row.tres, allocation->kind, column->type);
        if (column->type != NULL &&
            (named > 0 || counts_find(allocation->tracked, allocation->kind, column->type) != NULL))
            network_restrict(solver->network, column->count, at_most(named), EVIDENCE_TYPE_TOTAL);
    }
    network_commit(solver->network, checkpoint);
}

/* Without the untyped TRES, a node's GPU may be of a type that the row's total leaves out. */
static bool row_counts_all_of(const Allocation *allocation, const Share *share)
{
    const TresSet *tres = allocation->job->row.tres;
    if (counts_find(tres, allocation->kind, NULL) != NULL)
        return true;
    for (uint32_t i = 0; i < share->cell_count; i++) {
        const char *type = share_cells(allocation, share)[i].type;
        if (counts_of(tres, allocation->kind, type) == 0 &&
            counts_find(allocation->tracked, allocation->kind, type) == NULL)
            return false;
    }
    return true;
}

/* A job that has fewer GPUs than nodes shows that the rule does not hold for it. That is no conflict. */
static void try_one_on_each_node(Solver *solver, const Allocation *allocation)
{
    Checkpoint checkpoint = network_checkpoint(solver->network);
    for (uint32_t i = 0; i < allocation->nodes->count; i++) {
        const Share *share = &allocation->shares[i];
        if (share->period != NULL && node_period_total(share->period, allocation->kind) > 0 &&
            row_counts_all_of(allocation, share))
            network_restrict(solver->network, share->count, at_least(1), EVIDENCE_ONE_EACH);
    }
    network_commit(solver->network, checkpoint);
}

Allocation *allocation_new(Solver *solver, Job *job, GresKind kind)
{
    const NodeList *nodes = job_nodes(job);
    Allocation *allocation = g_new(Allocation, 1);
    *allocation = (Allocation){
        .job = job,
        .kind = kind,
        .total = counts_total(job->row.tres, kind),
        .tracked = inventory_tracked_at(solver->inventory, job->span.from),
        .nodes = nodes,
        .shares = g_new(Share, nodes->count),
        .cells = g_array_sized_new(FALSE, FALSE, sizeof(Cell), nodes->count),
        .columns = g_array_new(FALSE, FALSE, sizeof(Column)),
        .batch_node = -1,
    };
    for (uint32_t i = 0; i < nodes->count; i++)
        allocation->shares[i] = (Share){
            .node = nodes->names[i], .period = inventory_node_at(solver->inventory, nodes->names[i], job->span.from)};

    g_autoptr(GArray) captured = captured_items(solver, allocation);
    if (!build(solver, allocation, captured)) {
        conflicts_add(
            solver->conflicts, CONFLICT_CAPTURE, job, NULL, allocation_gpu_seconds(allocation, allocation->total),
            "was captured with other types than its row has (%.200s); the capture is not used", job->row.tres->text);
        build(solver, allocation, NULL);
    }
    if (row_has_true_types(&job->row))
        allocation_try_complete_types(solver, allocation);
    if (!job->total_overwritten) {
        step_evidence_state(solver, allocation);
        try_one_on_each_node(solver, allocation);
    }
    return allocation;
}

void allocation_free(Allocation *allocation)
{
    g_free(allocation->shares);
    g_array_unref(allocation->cells);
    g_array_unref(allocation->columns);
    g_free(allocation);
}

bool allocation_is_exact(const Solver *solver, const Allocation *allocation)
{
    for (guint i = 0; i < allocation->cells->len; i++) {
        if (!bounds_are_exact(network_bounds(solver->network, g_array_index(allocation->cells, Cell, i).count)))
            return false;
    }
    return true;
}
