/* A job's steps as evidence for where its GPUs were. */
#include "model/node_lists.h"
#include "placement/allocation.h"

#include <inttypes.h>
#include <string.h>

/* How many nodes one job's steps may name, repeats aside. Leaving the rest out only widens the bounds. */
enum { NODE_VISIT_LIMIT = 1000000 };

typedef struct {
    Solver *solver;
    Allocation *allocation;
    const StepRow *step;
    bool on_all_nodes; /* else on those of solver->positions */
    bool is_own;       /* it started during this row, not another one of a resize chain */
    int64_t node_visits;
} StepReader;

static bool is_batch_or_interactive(const StepRow *step)
{
    return step->id == STEP_BATCH || step->id == STEP_INTERACTIVE;
}

static bool started_in_row(const Job *job, const StepRow *step)
{
    return (!job->follows_resize || step->start > job->span.from) &&
           (job->row.state != JOB_STATE_RESIZING || step->start < job->span.to);
}

static const NodeTotal *selected_node(const StepReader *reader, guint index)
{
    return &reader->allocation->on_nodes[g_array_index(reader->solver->positions, uint32_t, index)];
}

/* The step's only node, under which its conflicts are reported. NULL if it has several. */
static const char *only_node(const StepReader *reader)
{
    if (reader->on_all_nodes)
        return reader->allocation->nodes->count == 1 ? reader->allocation->on_nodes[0].node : NULL;
    return reader->solver->positions->len == 1 ? selected_node(reader, 0)->node : NULL;
}

/* The most that the job can hold of `type` on the step's nodes. */
static int64_t room_for_type(const StepReader *reader, const char *type)
{
    const Network *network = reader->solver->network;
    if (reader->on_all_nodes) {
        const TypeTotal *of_type = allocation_find_type(reader->allocation, type);
        return of_type != NULL ? network_bounds(network, of_type->count).max : 0;
    }
    int64_t room = 0;
    for (guint i = 0; i < reader->solver->positions->len; i++) {
        const TypeOnNode *part = node_find_part(reader->allocation, selected_node(reader, i), type);
        room += part != NULL ? network_bounds(network, part->count).max : 0;
    }
    return room;
}

/* Adds the node's variable for `type`, or for all types if that is NULL, to solver->terms. Returns its minimum. */
static int64_t add_term(const StepReader *reader, const NodeTotal *on_node, const char *type)
{
    const TypeOnNode *part = type != NULL ? node_find_part(reader->allocation, on_node, type) : NULL;
    if (type != NULL && part == NULL)
        return 0;
    Variable variable = part != NULL ? part->count : on_node->count;
    g_array_append_val(reader->solver->terms, variable);
    return network_bounds(reader->solver->network, variable).min;
}

/* Requires the step's nodes to hold at least `count` of `type`, or of all types if that is NULL. */
static bool try_lower_bound(StepReader *reader, const char *type, int32_t count)
{
    Network *network = reader->solver->network;
    const Allocation *allocation = reader->allocation;
    const GArray *positions = reader->solver->positions;
    GArray *terms = reader->solver->terms;
    Variable whole = type != NULL ? allocation_find_type(allocation, type)->count : allocation->whole;
    if (reader->on_all_nodes)
        return network_try(network, whole, at_least(count), 0);

    g_array_set_size(terms, 0);
    int64_t proved = 0;
    for (guint i = 0; i < positions->len; i++)
        proved += add_term(reader, selected_node(reader, i), type);
    if (terms->len == 1)
        return network_try(network, g_array_index(terms, Variable, 0), at_least(count), EVIDENCE_STEP);
    if (proved >= count)
        return true;

    Checkpoint checkpoint = network_checkpoint(network);
    Variable inside = network_add_variable(network, at_least(count), EVIDENCE_STEP);
    network_add_sum(network, inside, (const Variable *)terms->data, terms->len, EVIDENCE_STEP, RANK_STEPS);
    /* The step's nodes and the other nodes together hold the job's total. */
    g_array_set_size(terms, 0);
    g_array_append_val(terms, inside);
    for (uint32_t node = 0, next = 0; node < allocation->nodes->count; node++) {
        if (next < positions->len && g_array_index(positions, uint32_t, next) == node)
            next++;
        else
            add_term(reader, &allocation->on_nodes[node], type);
    }
    network_add_sum(network, whole, (const Variable *)terms->data, terms->len, EVIDENCE_TOTAL, RANK_STEPS);
    reader->node_visits += allocation->nodes->count;
    return network_commit(network, checkpoint);
}

static void report_excess(const StepReader *reader, int32_t count)
{
    const Allocation *allocation = reader->allocation;
    if (reader->is_own)
        conflicts_add(reader->solver->conflicts, FINDING_STEP_EXCEEDS_JOB, allocation->job, NULL,
                      allocation_gpu_seconds(allocation, allocation->total),
                      "has a step %s with %" PRId32 " of gres/%s on %.80s, which does not fit the job's %" PRId32
                      " on %.80s; the job's total stands",
                      step_row_label(reader->step).text, count, gres_kind_name(allocation->kind),
                      reader->step->nodelist, allocation->total, allocation->job->row.nodelist);
}

static bool type_is_trusted(const Allocation *allocation, const char *type)
{
    const JobRow *row = &allocation->job->row;
    return row_has_true_types(row) || !allocation_type_may_be_guess(allocation, type) ||
           (counts_of(row->tres, allocation->kind, type) > 0 && counts_of(row->tres, allocation->kind, NULL) > 0);
}

static void apply_types(StepReader *reader)
{
    const Allocation *allocation = reader->allocation;
    const TresSet *tres = reader->step->tres;
    for (size_t i = 0; allocation->kind == GRES_GPU && i < tres->length; i++) {
        if (!count_is_typed(&tres->items[i], GRES_GPU))
            continue;
        const char *type = tres->items[i].tres->type;
        int32_t count = count_clamp(tres->items[i].count);
        bool trusted = type_is_trusted(allocation, type);
        if (room_for_type(reader, type) >= count && (!trusted || try_lower_bound(reader, type, count)))
            continue;
        if (reader->is_own)
            conflicts_add(reader->solver->conflicts, trusted ? FINDING_STEP_TYPE_MISMATCH : CONFLICT_GUESSED_STEP_TYPE,
                          allocation->job, only_node(reader), 0,
                          "has a step %s stored with %" PRId32 " %s GPUs, which the job did not hold on %.80s%s; "
                          "the step is counted with the job's types",
                          step_row_label(reader->step).text, count, type, reader->step->nodelist,
                          trusted ? "" : " (Slurm before 21.08 guesses a step's type)");
    }
}

/* A batch or interactive step shows the GPUs of the job's first node, even if --batch moved it to another node. So it
 * is a proof on the first node, and only a hint elsewhere. */
static void read_batch_step(StepReader *reader, int32_t count)
{
    Allocation *allocation = reader->allocation;
    if (reader->solver->positions->len != 1)
        return;
    const NodeTotal *on_node = selected_node(reader, 0);
    if (on_node != &allocation->on_nodes[0]) {
        allocation->batch_node = (int32_t)(on_node - allocation->on_nodes);
        allocation->batch_count = count;
    } else if (!network_try(reader->solver->network, on_node->count, exactly(count), EVIDENCE_BATCH)) {
        report_excess(reader, count);
    } else {
        apply_types(reader);
        /* A tracked type that the step does not name was not there. */
        for (uint32_t i = 0; row_has_true_types(&allocation->job->row) && i < on_node->part_count; i++) {
            const TypeOnNode *part = &node_parts(allocation, on_node)[i];
            if (part->type != NULL && counts_of(allocation->job->row.tres, allocation->kind, part->type) > 0 &&
                on_node->part_count > 1)
                network_try(reader->solver->network, part->count,
                            at_most(counts_of(reader->step->tres, allocation->kind, part->type)), EVIDENCE_BATCH);
        }
    }
}

static void read_step(StepReader *reader)
{
    const Allocation *allocation = reader->allocation;
    const StepRow *step = reader->step;
    int32_t count = counts_total(step->tres, allocation->kind);
    if (count == 0) /* before 20.11, a batch step never records any */
        return;
    if (count > allocation->total) {
        report_excess(reader, count);
        return;
    }
    /* A step on all nodes tells nothing new about counts, unless the job's total is in doubt. */
    bool total_is_known = !allocation->job->total_is_limit;
    reader->on_all_nodes = total_is_known && strcmp(step->nodelist, allocation->job->row.nodelist) == 0;
    if (!reader->on_all_nodes) {
        uint32_t foreign_nodes =
            node_list_select(allocation->nodes, step_nodelist(allocation->job, step), reader->solver->positions);
        reader->node_visits += reader->solver->positions->len + foreign_nodes;
        if (foreign_nodes > 0)
            return;
        reader->on_all_nodes = total_is_known && reader->solver->positions->len == allocation->nodes->count;
    }
    if (!reader->on_all_nodes && is_batch_or_interactive(step)) {
        read_batch_step(reader, count);
        return;
    }
    /* An external launcher's step copies the job's TRES, wherever it runs. */
    if (!reader->on_all_nodes && count == allocation->total)
        return;
    if (reader->on_all_nodes || try_lower_bound(reader, NULL, count))
        apply_types(reader);
    else
        report_excess(reader, count);
}

static guint hash_step(gconstpointer step)
{
    return g_str_hash(((const StepRow *)step)->nodelist) ^ g_direct_hash(((const StepRow *)step)->tres);
}

static gboolean steps_prove_the_same(gconstpointer left, gconstpointer right)
{
    const StepRow *a = left, *b = right;
    return a->tres == b->tres && strcmp(a->nodelist, b->nodelist) == 0;
}

void step_evidence_apply(Solver *solver, Allocation *allocation)
{
    enum { FEW_STEPS = 8 };
    const Job *job = allocation->job;
    StepReader reader = {.solver = solver, .allocation = allocation};
    /* A job that shrinks keeps what it has on the remaining nodes, so its batch step holds for all its rows. */
    for (size_t i = 0; i < job->step_count; i++) {
        reader.step = &job->steps[i];
        reader.is_own = started_in_row(job, reader.step);
        if (is_batch_or_interactive(reader.step))
            read_step(&reader);
        /* The extern step has the total with which the job began. */
        int32_t count = counts_total(reader.step->tres, allocation->kind);
        if (job->total_is_limit && reader.step->id == STEP_EXTERN && count > 0 && count < allocation->total &&
            strcmp(reader.step->nodelist, job->row.nodelist) == 0 && reader.is_own)
            network_try(solver->network, allocation->whole, exactly(count), EVIDENCE_STEP);
    }

    g_autoptr(GHashTable) seen = job->step_count > FEW_STEPS ? g_hash_table_new(hash_step, steps_prove_the_same) : NULL;
    reader.is_own = true;
    for (size_t i = 0; i < job->step_count && reader.node_visits < NODE_VISIT_LIMIT; i++) {
        reader.step = &job->steps[i];
        if (reader.step->id >= 0 && started_in_row(job, reader.step) &&
            (seen == NULL || g_hash_table_add(seen, (gpointer)reader.step)))
            read_step(&reader);
    }
}
