#include "placement/reasoning.h"

#include "placement/counts.h"
#include "placement/evidence.h"
#include "placement/network.h"

#include <inttypes.h>

/* The most direct of the Evidence bits in `reasons`, or 0 if it has none. Higher bits are ignored. */
static uint32_t best_reason(uint32_t reasons)
{
    static const Evidence by_directness[] = {
        EVIDENCE_CAPTURE,    EVIDENCE_ONLY_NODE,  EVIDENCE_BATCH,    EVIDENCE_RESIZE, EVIDENCE_STEP,
        EVIDENCE_TYPE_TOTAL, EVIDENCE_NEIGHBOURS, EVIDENCE_CAPACITY, EVIDENCE_TOTAL,  EVIDENCE_ONE_EACH};
    for (size_t i = 0; i < G_N_ELEMENTS(by_directness); i++) {
        if ((reasons & by_directness[i]) != 0)
            return by_directness[i];
    }
    return 0;
}

static const char *batch_step_name(const Job *job)
{
    for (size_t i = 0; i < job->step_count; i++) {
        if (job->steps[i].id == STEP_INTERACTIVE)
            return "interactive";
    }
    return "batch";
}

typedef enum { SIDE_MIN, SIDE_MAX, SIDE_BOTH } Side;

static void append_step_reason(GString *text, const Job *job, const Holding *holding, Side side, int32_t bound)
{
    for (size_t i = 0; side != SIDE_MAX && i < job->step_count; i++) {
        const StepRow *step = &job->steps[i];
        if (step->id >= 0 && counts_total(step->tres, holding->kind) == bound &&
            g_str_equal(step->nodelist, holding->node)) {
            g_string_append_printf(text, "step %s ran there with %" PRId32, step_row_label(step).text, bound);
            return;
        }
    }
    g_string_append(text, "the steps on some of the job's nodes fit no other way");
}

static void append_reason(GString *text, const Job *job, const Holding *holding, HeldCount held, uint32_t reason,
                          Side side)
{
    static const char *const limits[] = {[SIDE_MIN] = "at most ", [SIDE_MAX] = "at least ", [SIDE_BOTH] = ""};
    int32_t bound = side == SIDE_MAX ? holding->on_node.max : holding->on_node.min;
    int32_t total = count_clamp(side == SIDE_MAX ? held.max : held.min);
    const char *total_limit = held.min == held.max ? "" : side == SIDE_MAX ? limits[SIDE_MIN] : limits[SIDE_MAX];
    switch (reason) {
    case EVIDENCE_CAPTURE:
        g_string_append(text, (holding->evidence & EVIDENCE_JOBSTATS) != 0 ? "its jobstats record shows it"
                                                                           : "a capture of scontrol shows it");
        break;
    case EVIDENCE_ONLY_NODE:
        g_string_append(text, "it is the job's only node");
        break;
    case EVIDENCE_BATCH:
        g_string_append_printf(text, "the %s step ran there with %" PRId32, batch_step_name(job), bound);
        break;
    case EVIDENCE_RESIZE:
        g_string_append(text, "the job's row on the other side of a resize shows it");
        break;
    case EVIDENCE_STEP:
        append_step_reason(text, job, holding, side, bound);
        break;
    case EVIDENCE_TYPE_TOTAL:
        g_string_append(text, "the job's totals by type leave that much for the node's types");
        break;
    case EVIDENCE_NEIGHBOURS:
        g_string_append(text, side == SIDE_MIN ? "other jobs left too little room on the job's other nodes"
                                               : "other jobs left room for no more");
        break;
    case EVIDENCE_CAPACITY:
        g_string_append_printf(text, "the node has only %" PRId32, bound);
        break;
    case EVIDENCE_ONE_EACH:
        g_string_append(text, "a job gets at least one on each of its nodes");
        break;
    default:
        if (bound == total)
            g_string_append(text, side == SIDE_MAX ? "that is all that the job has" : "its other nodes hold none");
        else
            g_string_append_printf(text, "the job has %s%" PRId32 " and its other nodes hold %s%" PRId32, total_limit,
                                   total, limits[side], total - bound);
    }
}

static void append_bounds(GString *text, const Job *job, const Holding *holding, HeldCount held)
{
    Bounds bounds = holding->on_node;
    uint32_t of_min = best_reason(holding->evidence);
    uint32_t of_max = best_reason(holding->evidence >> EVIDENCE_MAX_SHIFT);
    if (bounds_are_exact(bounds) && of_min == of_max) {
        append_reason(text, job, holding, held, of_min, SIDE_BOTH);
        return;
    }
    if (bounds.min > 0) {
        g_string_append_printf(text, "at least %" PRId32 ", as ", bounds.min);
        append_reason(text, job, holding, held, of_min, SIDE_MIN);
    } else {
        g_string_append(text, "nothing proves that it holds any");
    }
    g_string_append_printf(text, "; at most %" PRId32 ", as ", bounds.max);
    append_reason(text, job, holding, held, of_max, SIDE_MAX);
}

static const char *estimate_method(uint32_t evidence)
{
    if ((evidence & EVIDENCE_ESTIMATE_BATCH) != 0)
        return "follows the batch step, which proves nothing on a node other than the job's first";
    if ((evidence & EVIDENCE_ESTIMATE_EVEN) != 0)
        return "gives each node the same count, as a per-node request does";
    return "fills the nodes in order with what was free, as the scheduler does";
}

char *reasoning_for_node(const Job *job, const Holding *holding, int32_t count, HeldCount held)
{
    if (holding->node == NULL)
        return g_strdup_printf("the job holds %" PRId32 " on unknown nodes: its node list cannot be read", count);
    bool exact = bounds_are_exact(holding->on_node);
    GString *text = g_string_new(holding->node);
    g_string_append_printf(text, " holds %s%" PRId32, exact ? "" : "an estimated ", count);
    if (holding->kind != GRES_GPU)
        g_string_append_printf(text, " of gres/%s", gres_kind_name(holding->kind));
    g_string_append(text, ": ");
    append_bounds(text, job, holding, held);
    if (!exact)
        g_string_append_printf(text, "; the estimate %s", estimate_method(holding->evidence));
    return g_string_free(text, FALSE);
}

static const char *type_source(const Holding *holding)
{
    uint32_t evidence = holding->evidence;
    if ((evidence & EVIDENCE_TYPE_CAPTURED) != 0)
        return "the capture shows that type or its devices";
    if ((evidence & EVIDENCE_TYPE_IN_ROW) != 0)
        return (evidence & EVIDENCE_TYPE_OF_NODE) != 0 ? "the job's row names that type, and the node has it"
                                                       : "the job's row names that type";
    if ((evidence & EVIDENCE_TYPE_OF_NODE) != 0)
        return holding->type != NULL ? "the job's row does not name that type, but the node has it"
                                     : "the node's GPUs have no type";
    if ((evidence & EVIDENCE_TYPE_OBSERVED) != 0)
        return "that type was seen on the node";
    return holding->type != NULL ? "the cluster has that type, and nothing rules it out here"
                                 : "neither the job's row nor an inventory names a type";
}

char *reasoning_for_type(const Holding *holding)
{
    if (holding->kind != GRES_GPU && holding->type == NULL)
        return NULL;
    GString *text = g_string_new("");
    g_string_append_printf(text, "%" PRId32 " %s", holding->count, holding->type != NULL ? holding->type : "untyped");
    if (!bounds_are_exact(holding->bounds))
        g_string_append_printf(text, " (%" PRId32 " to %" PRId32 ")", holding->bounds.min, holding->bounds.max);
    g_string_append_printf(text, ": %s", type_source(holding));
    return g_string_free(text, FALSE);
}
