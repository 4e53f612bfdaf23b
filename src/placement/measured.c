#include "placement/measured.h"

#include "model/gpu_use.h"

static int compare_positions(gconstpointer a, gconstpointer b)
{
    return COMPARE(((const CapturedItem *)a)->position, ((const CapturedItem *)b)->position);
}

GArray *measured_items(const Allocation *allocation)
{
    const Job *job = allocation->job;
    if (job->row.gpu_use == NULL || allocation->kind != GRES_GPU ||
        (allocation->nodes->count == 1 && !job->total_is_limit))
        return NULL;
    g_autoptr(GArray) nodes = gpu_use_parse(job->row.gpu_use);
    g_autoptr(GArray) items = g_array_new(FALSE, FALSE, sizeof(CapturedItem));
    int64_t total = 0;
    FOR_EACH (const NodeGpuUse, use, nodes) {
        int32_t position = node_list_find(allocation->nodes, use->node);
        if (position < 0)
            return NULL;
        CapturedItem item = {{.node = use->node, .kind = GRES_GPU, .count = use->count}, (uint32_t)position};
        g_array_append_val(items, item);
        total += use->count;
    }
    g_array_sort(items, compare_positions);
    return total == allocation->total ? g_steal_pointer(&items) : NULL;
}

/* Holdings and the record are in the same order of nodes. The record does not say which of a node's GPUs was of which
 * type, so each type gets the node's mean. */
static bool measure(Job *job, const GArray *nodes)
{
    Holding *holding = job->holdings;
    const Holding *end = job->holdings + job->holding_count;
    FOR_EACH (const NodeGpuUse, use, nodes) {
        int64_t held = 0;
        for (; holding < end && holding->kind == GRES_GPU && holding->node == use->node; holding++) {
            holding->is_measured = true;
            holding->busy_gpus = use->busy_gpus * holding->count / use->count;
            held += holding->count;
        }
        if (held != use->count)
            return false;
    }
    return true;
}

void holdings_measure(Job *job)
{
    if (job->row.gpu_use == NULL)
        return;
    g_autoptr(GArray) nodes = gpu_use_parse(job->row.gpu_use);
    if (measure(job, nodes))
        return;
    for (size_t i = 0; i < job->holding_count; i++) {
        job->holdings[i].is_measured = false;
        job->holdings[i].busy_gpus = 0;
    }
}
