#include "placement/allocation.h"

#include "placement/measured.h"

#include <inttypes.h>
#include <string.h>

/* How far the inventory is trusted. Each level is tried only if the one before contradicts the job's row. */
typedef enum {
    TRUST_ALL,
    TRUST_COUNTS, /* a node's untyped GPUs may be of any type that the job names */
    TRUST_NOTHING,
} InventoryTrust;

typedef struct {
    Solver *solver;
    Allocation *allocation;
    const GArray *captured; /* CapturedItem, or NULL */
    InventoryTrust trust;
    guint next_captured;
} Builder;

TypeOnNode *node_find_part(const Allocation *allocation, const NodeTotal *on_node, const char *type)
{
    for (uint32_t i = 0; i < on_node->part_count; i++) {
        if (node_parts(allocation, on_node)[i].type == type)
            return &node_parts(allocation, on_node)[i];
    }
    return NULL;
}

const TypeTotal *allocation_find_type(const Allocation *allocation, const char *type)
{
    FOR_EACH (const TypeTotal, total, allocation->of_types) {
        if (total->type == type)
            return total;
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

static void add_part(const Builder *builder, NodeTotal *on_node, const char *type, uint32_t evidence)
{
    Allocation *allocation = builder->allocation;
    if (node_find_part(allocation, on_node, type) != NULL)
        return;
    if (type != NULL && counts_of(allocation->job->row.tres, allocation->kind, type) > 0)
        evidence |= EVIDENCE_TYPE_IN_ROW;
    const TypeTotal *of_type = allocation_find_type(allocation, type);
    TypeOnNode part = {.type = type, .type_index = allocation->of_types->len, .evidence = evidence};
    if (of_type != NULL)
        part.type_index = (uint32_t)(of_type - (const TypeTotal *)allocation->of_types->data);
    else
        g_array_append_vals(allocation->of_types, &(TypeTotal){type, NO_VARIABLE}, 1);
    g_array_append_val(allocation->parts, part);
    on_node->part_count++;
}

static void add_types_of(const Builder *builder, NodeTotal *on_node, const TresSet *set, uint32_t evidence)
{
    for (size_t i = 0; i < set->length; i++) {
        if (count_is_typed(&set->items[i], builder->allocation->kind))
            add_part(builder, on_node, set->items[i].tres->type, evidence);
    }
}

static void add_captured_types(Builder *builder, NodeTotal *on_node)
{
    uint32_t position = (uint32_t)(on_node - builder->allocation->on_nodes);
    for (; builder->captured != NULL && builder->next_captured < builder->captured->len; builder->next_captured++) {
        const CapturedItem *item = &g_array_index(builder->captured, CapturedItem, builder->next_captured);
        if (item->position > position)
            break;
        if (item->position == position)
            add_part(builder, on_node, item->gres.type, 0);
    }
}

static bool inventory_is_trusted(const Builder *builder, const NodeTotal *on_node)
{
    return builder->trust != TRUST_NOTHING && period_is_complete(on_node->period, builder->allocation->kind);
}

static void add_parts(Builder *builder, NodeTotal *on_node)
{
    const Allocation *allocation = builder->allocation;
    const JobRow *row = &allocation->job->row;
    bool is_gpu = allocation->kind == GRES_GPU;
    bool trusted = is_gpu && on_node->period != NULL && inventory_is_trusted(builder, on_node);
    if (is_gpu && on_node->period != NULL)
        add_types_of(builder, on_node, on_node->period->gres, trusted ? EVIDENCE_TYPE_OF_NODE : EVIDENCE_TYPE_OBSERVED);
    if (trusted && counts_of(on_node->period->gres, GRES_GPU, NULL) == 0)
        return;
    if (!trusted || builder->trust == TRUST_COUNTS) {
        add_types_of(builder, on_node, row->tres, 0);
        add_captured_types(builder, on_node);
    }
    add_part(builder, on_node, NULL,
             trusted && on_node->period->origin == ORIGIN_INVENTORY ? EVIDENCE_TYPE_OF_NODE : 0);
    /* Before 21.08 a row names only the types that were asked for, so the job may have had any tracked type. */
    if (is_gpu && !trusted && !row_has_true_types(row) && allocation->tracked != NULL) {
        for (size_t i = 0; i < allocation->tracked->length; i++) {
            if (allocation->tracked->items[i].tres->kind == GRES_GPU)
                add_part(builder, on_node, allocation->tracked->items[i].tres->type, 0);
        }
    }
}

static Variable add_count(const Builder *builder, int64_t capacity)
{
    int32_t total = builder->allocation->total;
    return network_add_variable(builder->solver->network, at_most((int32_t)MIN(capacity, total)),
                                capacity <= total ? EVIDENCE_CAPACITY : EVIDENCE_TOTAL);
}

static void add_sum(const Builder *builder, Variable total, uint16_t evidence, Rank rank)
{
    GArray *terms = builder->solver->terms;
    network_add_sum(builder->solver->network, total, (const Variable *)terms->data, terms->len, evidence, rank);
    g_array_set_size(terms, 0);
}

static void add_node_total(Builder *builder, NodeTotal *on_node)
{
    const Allocation *allocation = builder->allocation;
    *on_node = (NodeTotal){.node = on_node->node, .period = on_node->period, .first_part = allocation->parts->len};
    add_parts(builder, on_node);
    bool trusted = inventory_is_trusted(builder, on_node);
    on_node->count = add_count(builder, trusted ? node_period_total(on_node->period, allocation->kind) : INT64_MAX);
    if (on_node->part_count == 1)
        node_parts(allocation, on_node)->count = on_node->count;
    if (on_node->part_count <= 1)
        return;
    for (uint32_t i = 0; i < on_node->part_count; i++) {
        TypeOnNode *part = &node_parts(allocation, on_node)[i];
        int64_t capacity = INT64_MAX;
        if (trusted && allocation->kind == GRES_GPU) {
            capacity = counts_of(on_node->period->gres, GRES_GPU, part->type);
            capacity = capacity > 0 ? capacity : counts_of(on_node->period->gres, GRES_GPU, NULL);
        }
        part->count = add_count(builder, capacity);
        g_array_append_val(builder->solver->terms, part->count);
    }
    add_sum(builder, on_node->count, EVIDENCE_TYPE_TOTAL, RANK_TOTALS);
}

static void add_type_totals(const Builder *builder)
{
    const Allocation *allocation = builder->allocation;
    TypeTotal *of_types = (TypeTotal *)allocation->of_types->data;
    if (allocation->of_types->len == 1) {
        of_types[0].count = allocation->whole;
        return;
    }
    for (guint t = 0; t < allocation->of_types->len; t++) {
        of_types[t].count = add_count(builder, INT64_MAX);
        FOR_EACH (const TypeOnNode, node, allocation->parts) {
            if (node->type_index == t)
                g_array_append_val(builder->solver->terms, node->count);
        }
        add_sum(builder, of_types[t].count, EVIDENCE_TYPE_TOTAL, RANK_TYPES);
    }
    for (guint t = 0; t < allocation->of_types->len; t++)
        g_array_append_val(builder->solver->terms, of_types[t].count);
    add_sum(builder, allocation->whole, EVIDENCE_TYPE_TOTAL, RANK_TYPES);
}

static bool apply_row_types(const Builder *builder)
{
    const Allocation *allocation = builder->allocation;
    const TresSet *tres = allocation->job->row.tres;
    for (size_t i = 0; i < tres->length; i++) {
        const TresCount *item = &tres->items[i];
        if (!count_is_typed(item, allocation->kind) || row_type_is_guess(allocation, item->tres->type))
            continue;
        const TypeTotal *of_type = allocation_find_type(allocation, item->tres->type);
        if (of_type == NULL)
            return false;
        network_restrict(builder->solver->network, of_type->count, at_least(count_clamp(item->count)),
                         EVIDENCE_TYPE_TOTAL);
    }
    return true;
}

/* The counts of a larger size prove no type, but limit each to its own count and those that the row gives no type. */
static void limit_row_types(const Builder *builder)
{
    const Allocation *allocation = builder->allocation;
    const TresSet *tres = allocation->job->row.tres;
    FOR_EACH (const TypeTotal, of_type, allocation->of_types) {
        int32_t most = allocation->total;
        for (const TresCount *item = tres->items; item < tres->items + tres->length; item++) {
            if (count_is_typed(item, allocation->kind) && item->tres->type != of_type->type &&
                !row_type_is_guess(allocation, item->tres->type))
                most -= count_clamp(item->count);
        }
        network_restrict(builder->solver->network, of_type->count, at_most(most), EVIDENCE_TYPE_TOTAL);
    }
}

/* Whether the row's total would count any GPU of the node. With typed counts only, it omits untracked types. */
static bool row_counts_all_of(const Allocation *allocation, const NodeTotal *on_node)
{
    const TresSet *tres = allocation->job->row.tres;
    if (counts_find(tres, allocation->kind, NULL) != NULL)
        return true;
    for (uint32_t i = 0; i < on_node->part_count; i++) {
        const char *type = node_parts(allocation, on_node)[i].type;
        if (counts_of(tres, allocation->kind, type) == 0 &&
            counts_find(allocation->tracked, allocation->kind, type) == NULL)
            return false;
    }
    return true;
}

/* Slurm gives a job at least one GPU on each node that has any. */
static void require_one_on_each_node(const Solver *solver, const Allocation *allocation)
{
    for (uint32_t i = 0; i < allocation->nodes->count; i++) {
        const NodeTotal *on_node = &allocation->on_nodes[i];
        if (node_period_proves_some(on_node->period, allocation->kind) && row_counts_all_of(allocation, on_node))
            network_restrict(solver->network, on_node->count, at_least(1), EVIDENCE_ONE_EACH);
    }
}

static bool apply_row(const Builder *builder)
{
    if (!builder->allocation->job->total_is_limit)
        return apply_row_types(builder);
    limit_row_types(builder);
    /* Otherwise an inventory with the wrong types would prove that the job held nothing. */
    if (builder->trust != TRUST_NOTHING)
        require_one_on_each_node(builder->solver, builder->allocation);
    return true;
}

static bool try_build(Builder builder)
{
    Allocation *allocation = builder.allocation;
    Network *network = builder.solver->network;
    Checkpoint checkpoint = network_checkpoint(network);
    g_array_set_size(allocation->parts, 0);
    g_array_set_size(allocation->of_types, 0);
    g_array_set_size(builder.solver->terms, 0);

    Bounds whole = allocation->job->total_is_limit ? at_most(allocation->total) : exactly(allocation->total);
    allocation->whole = network_add_variable(network, whole, EVIDENCE_TOTAL);
    for (uint32_t i = 0; i < allocation->nodes->count; i++)
        add_node_total(&builder, &allocation->on_nodes[i]);
    for (uint32_t i = 0; i < allocation->nodes->count; i++)
        g_array_append_val(builder.solver->terms, allocation->on_nodes[i].count);
    add_sum(&builder, allocation->whole, EVIDENCE_TOTAL, RANK_TOTALS);
    add_type_totals(&builder);

    if (apply_row(&builder) &&
        (builder.captured == NULL || captured_apply(builder.solver, allocation, builder.captured)))
        return network_commit(network, checkpoint);
    network_roll_back(network, checkpoint);
    return false;
}

static void report_inventory_conflict(Solver *solver, const Allocation *allocation)
{
    const Job *job = allocation->job;
    int64_t capacity = 0;
    for (uint32_t i = 0; i < allocation->nodes->count; i++) {
        const NodePeriod *period = allocation->on_nodes[i].period;
        capacity += period_is_complete(period, allocation->kind) ? node_period_total(period, allocation->kind)
                                                                 : allocation->total;
    }
    const char *node = allocation->nodes->count == 1 ? allocation->on_nodes[0].node : NULL;
    if (capacity < allocation->total)
        conflicts_add(solver->conflicts, FINDING_NODE_OVER_CAPACITY, job, node,
                      allocation_gpu_seconds(allocation, allocation->total - (int32_t)capacity),
                      "holds %" PRId32 " of gres/%s on %.80s, where only %" PRId64 " are known; the job's total stands",
                      allocation->total, gres_kind_name(allocation->kind), job->row.nodelist, capacity);
    else
        conflicts_add(solver->conflicts, FINDING_TYPE_NOT_ON_NODE, job, node,
                      allocation_gpu_seconds(allocation, allocation->total),
                      "holds GPUs (%.200s%s) that are not among those known on %.80s; the job's own record stands",
                      job->row.tres->text, job->captured_count > 0 ? ", and a capture" : "", job->row.nodelist);
}

/* Without a capture this always succeeds, because TRUST_NOTHING leaves nothing for the row to contradict. */
static bool build(Solver *solver, Allocation *allocation, const GArray *captured)
{
    for (InventoryTrust trust = TRUST_ALL; trust <= TRUST_NOTHING; trust++) {
        if (!try_build((Builder){solver, allocation, captured, trust, 0}))
            continue;
        if (trust == TRUST_NOTHING)
            report_inventory_conflict(solver, allocation);
        return true;
    }
    return false;
}

void allocation_try_complete_types(Solver *solver, const Allocation *allocation, const TresSet *tracked)
{
    Checkpoint checkpoint = network_checkpoint(solver->network);
    FOR_EACH (const TypeTotal, of_type, allocation->of_types) {
        int32_t named = counts_of(allocation->job->row.tres, allocation->kind, of_type->type);
        if (of_type->type != NULL && (named > 0 || counts_find(tracked, allocation->kind, of_type->type) != NULL))
            network_restrict(solver->network, of_type->count, at_most(named), EVIDENCE_TYPE_TOTAL);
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
        .on_nodes = g_new(NodeTotal, nodes->count),
        .parts = g_array_sized_new(FALSE, FALSE, sizeof(TypeOnNode), nodes->count),
        .of_types = g_array_new(FALSE, FALSE, sizeof(TypeTotal)),
        .batch_node = -1,
    };
    for (uint32_t i = 0; i < nodes->count; i++)
        allocation->on_nodes[i] = (NodeTotal){
            .node = nodes->names[i], .period = inventory_node_at(solver->inventory, nodes->names[i], job->span.from)};

    g_autoptr(GArray) captured = captured_items(solver, allocation);
    if (captured == NULL) {
        captured = measured_items(allocation);
        allocation->is_from_jobstats = captured != NULL;
    }
    if (!build(solver, allocation, captured)) {
        conflicts_add(solver->conflicts, FINDING_CAPTURE_CONFLICT, job, NULL,
                      allocation_gpu_seconds(allocation, allocation->total),
                      "was captured with other types than its row has (%.200s); the capture is not used",
                      job->row.tres->text);
        build(solver, allocation, NULL);
    }
    if (row_has_true_types(&job->row))
        allocation_try_complete_types(solver, allocation, allocation->tracked);
    step_evidence_apply(solver, allocation);
    /* Where this cannot hold, it is silently left out. */
    Checkpoint checkpoint = network_checkpoint(solver->network);
    require_one_on_each_node(solver, allocation);
    network_commit(solver->network, checkpoint);
    return allocation;
}

void allocation_free(Allocation *allocation)
{
    g_free(allocation->on_nodes);
    g_array_unref(allocation->parts);
    g_array_unref(allocation->of_types);
    g_free(allocation);
}

bool allocation_is_exact(const Solver *solver, const Allocation *allocation)
{
    FOR_EACH (const TypeOnNode, node, allocation->parts) {
        if (!bounds_are_exact(network_bounds(solver->network, node->count)))
            return false;
    }
    return true;
}
