#include "placement/holdings.h"

#include "model/node_lists.h"

#include <inttypes.h>
#include <stdlib.h>

/* Slurm deals a node's shards or MPS evenly over its GPUs unless gres.conf says otherwise. */
static double gpu_share_of(const NodePeriod *period, GresKind kind, const char *type)
{
    if (kind == GRES_GPU || !period_is_complete(period, kind))
        return 0;
    int64_t gpus = 0;
    int64_t units = 0;
    for (size_t i = 0; i < period->gres->length; i++) {
        const TresCount *item = &period->gres->items[i];
        if (count_is_typed(item, kind) && (type == NULL || type == item->tres->type)) {
            gpus += counts_of(period->gres, GRES_GPU, item->tres->type);
            units += item->count;
        }
    }
    if (gpus == 0 || (type == NULL && units < node_period_total(period, kind))) {
        gpus = node_period_total(period, GRES_GPU);
        units = node_period_total(period, kind);
    }
    return units > 0 ? (double)gpus / (double)units : 0;
}

/* Whether all that `tres` holds is of the holding's kind and type, and no more than it. */
static bool fits_holding(const TresSet *tres, const Holding *holding)
{
    for (size_t i = 0; i < tres->length; i++) {
        const TresCount *item = &tres->items[i];
        if (item->count > 0 && (item->tres->kind != holding->kind || item->count > holding->count ||
                                (item->tres->type != NULL && item->tres->type != holding->type)))
            return false;
    }
    return true;
}

/* Sets the type from the row if all its units have one, else from the node if it has only one. False if in doubt. */
static bool find_plain_type(const JobRow *row, const NodePeriod *period, Holding *holding)
{
    for (size_t i = 0; i < row->tres->length; i++) {
        if (count_is_typed(&row->tres->items[i], holding->kind) && row->tres->items[i].count == holding->count) {
            holding->type = row->tres->items[i].tres->type;
            holding->evidence |= EVIDENCE_TYPE_IN_ROW;
        }
    }
    if (!period_is_complete(period, holding->kind))
        return holding->type != NULL || (row_has_true_types(row) && (period == NULL || period->gres->length == 1) &&
                                         (period == NULL || period->gres->items[0].tres->type == NULL));
    int64_t capacity = node_period_total(period, holding->kind);
    if (holding->kind != GRES_GPU)
        return holding->count <= capacity;
    for (size_t i = 0; holding->type == NULL && i < period->gres->length; i++) {
        if (count_is_typed(&period->gres->items[i], GRES_GPU) && period->gres->items[i].count == capacity)
            holding->type = period->gres->items[i].tres->type;
    }
    holding->evidence |= EVIDENCE_TYPE_OF_NODE;
    return holding->type != NULL && holding->count <= counts_of(period->gres, GRES_GPU, holding->type);
}

bool holding_of_plain_job(const Job *job, const char *node, const NodePeriod *period, Holding *holding)
{
    const TresSet *tres = job->row.tres;
    if (job->captured_count > 0 || tres->length == 0)
        return false;
    GresKind kind = tres->items[0].tres->kind;
    Bounds count = exactly(counts_of(tres, kind, NULL));
    *holding = (Holding){.node = node,
                         .kind = kind,
                         .basis = BASIS_SINGLE_NODE,
                         .evidence = evidence_of_bounds(EVIDENCE_ONLY_NODE, EVIDENCE_ONLY_NODE),
                         .count = count.min,
                         .bounds = count,
                         .on_node = count,
                         .of_type = count};
    if (holding->count == 0 || !find_plain_type(&job->row, period, holding) || !fits_holding(tres, holding))
        return false;
    for (size_t i = 0; i < job->step_count; i++) {
        if (job->steps[i].tres != tres && !fits_holding(job->steps[i].tres, holding))
            return false;
    }
    holding->gpu_share = gpu_share_of(period, kind, holding->type);
    return true;
}

static bool is_all_on_one_node(const Allocation *allocation)
{
    return allocation->nodes->count == 1 && !allocation->job->total_is_limit;
}

static Basis basis_of(const Allocation *allocation, const NodeTotal *on_node, Bounds bounds)
{
    if (on_node->node == NULL || !bounds_are_exact(bounds))
        return BASIS_ESTIMATED;
    if (on_node->captured)
        return BASIS_CAPTURED;
    return is_all_on_one_node(allocation) ? BASIS_SINGLE_NODE : BASIS_DEDUCED;
}

static uint32_t evidence_of(const Allocation *allocation, const NodeTotal *on_node, BoundsAndEvidence proved)
{
    if (on_node->captured)
        return evidence_of_bounds(EVIDENCE_CAPTURE, EVIDENCE_CAPTURE) |
               (allocation->is_from_jobstats ? EVIDENCE_JOBSTATS : 0);
    if (is_all_on_one_node(allocation))
        return evidence_of_bounds(EVIDENCE_ONLY_NODE, EVIDENCE_ONLY_NODE);
    uint32_t evidence = evidence_of_bounds(proved.min_evidence, proved.max_evidence);
    if (bounds_are_exact(proved.bounds))
        return evidence;
    if ((allocation->estimate & EVIDENCE_ESTIMATE_BATCH) != 0 &&
        on_node == &allocation->on_nodes[allocation->batch_node])
        return evidence | EVIDENCE_ESTIMATE_BATCH;
    bool even = (allocation->estimate & EVIDENCE_ESTIMATE_EVEN) != 0;
    return evidence | (even ? EVIDENCE_ESTIMATE_EVEN : EVIDENCE_ESTIMATE_FILL);
}

static int compare_holdings(const void *left, const void *right)
{
    const Holding *a = left, *b = right;
    int order = a->kind != b->kind ? (int)a->kind - (int)b->kind : node_name_compare(a->node, b->node);
    return order != 0 ? order : g_strcmp0(a->type, b->type);
}

void holdings_sort(Holding *holdings, size_t count)
{
    for (size_t i = 1; i < count; i++) {
        if (compare_holdings(&holdings[i - 1], &holdings[i]) > 0) {
            qsort(holdings, count, sizeof(Holding), compare_holdings);
            return;
        }
    }
}

void holdings_add(const Solver *solver, const Allocation *allocation, const BoundsAndEvidence *proved)
{
    Job *job = allocation->job;
    size_t first = job->holding_count;
    job->holdings = g_renew(Holding, job->holdings, first + allocation->parts->len);
    for (uint32_t node = 0; node < allocation->nodes->count; node++) {
        const NodeTotal *on_node = &allocation->on_nodes[node];
        for (uint32_t i = 0; i < on_node->part_count; i++) {
            const TypeOnNode *part = &node_parts(allocation, on_node)[i];
            Bounds bounds = proved[part->count].bounds;
            int32_t count = network_bounds(solver->network, part->count).min;
            if (bounds.max == 0)
                continue;
            job->holdings[job->holding_count++] = (Holding){
                .node = on_node->node,
                .type = part->type,
                .indexes = count > 0 ? part->indexes : NULL,
                .gpu_share = gpu_share_of(on_node->period, allocation->kind, part->type),
                .kind = allocation->kind,
                .basis = basis_of(allocation, on_node, bounds),
                .evidence = evidence_of(allocation, on_node, proved[on_node->count]) | part->evidence,
                .count = count,
                .bounds = bounds,
                .on_node = proved[on_node->count].bounds,
                .of_type = proved[g_array_index(allocation->of_types, TypeTotal, part->type_index).count].bounds,
            };
        }
    }
    holdings_sort(job->holdings + first, job->holding_count - first);
    holdings_set_total_bounds(job->holdings + first, job->holding_count - first, proved[allocation->whole].bounds);
}

void holdings_check_nodes(const Solver *solver, const Job *job)
{
    for (size_t i = 0; i < job->holding_count; i++) {
        const Holding *holding = &job->holdings[i];
        int64_t at_stake = holding->kind == GRES_GPU ? holding->count * window_seconds(job->span) : 0;
        if (holding->count == 0 || window_seconds(job->span) == 0)
            continue;
        if (holding->node == NULL && job_row_nodelist(&job->row) != job->row.nodelist)
            conflicts_add(solver->conflicts, FINDING_NODELIST_UNREADABLE, job, NULL, at_stake,
                          "has a node list (\"%.80s\") that is far longer than its node count of %" PRIu32
                          "; its total is kept without a node",
                          job->row.nodelist, job->row.node_count);
        else if (holding->node == NULL)
            conflicts_add(solver->conflicts, FINDING_NODELIST_UNREADABLE, job, NULL, at_stake,
                          "has a node list that is empty, malformed or too long (\"%.80s\"); its total is kept "
                          "without a node",
                          job->row.nodelist);
        else if (inventory_describes(solver->inventory, NULL) &&
                 (!inventory_describes(solver->inventory, holding->node) ||
                  inventory_node_at(solver->inventory, holding->node, job->span.from) == NULL))
            conflicts_add(solver->conflicts, FINDING_NODE_NOT_IN_INVENTORY, job, holding->node, at_stake,
                          "ran on %s, which the inventory does not list for that time", holding->node);
    }
}

void holdings_check_step_nodes(const Solver *solver, const Job *job)
{
    for (size_t i = 0; i < job->step_count; i++) {
        const StepRow *step = &job->steps[i];
        bool is_repeated = i > 0 && step->nodelist == step[-1].nodelist;
        if (is_repeated || strcmp(step->nodelist, job->row.nodelist) == 0 || step_nodelist(job, step) == step->nodelist)
            continue;
        conflicts_add(solver->conflicts, FINDING_NODELIST_UNREADABLE, job, NULL, 0,
                      "has a step %s whose node list (\"%.80s\") is far longer than the job's node count of %" PRIu32
                      "; that list is not used",
                      step_row_label(step).text, step->nodelist, job->row.node_count);
        return;
    }
}
