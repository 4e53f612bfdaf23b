#include "report/job_cpus.h"

#include "base/hostlist.h"
#include "model/capture.h"
#include "model/cpus.h"
#include "placement/evidence.h"
#include "slurm/releases.h"

#include <stdlib.h>

NodeCpus job_cpus_in_all(const Job *job)
{
    Job judged = *job;
    job_apply_release_rules(&judged);
    if (judged.total_is_limit)
        return (NodeCpus){0};
    return (NodeCpus){.cpus = MAX(0, job_row_count(&job->row, TRES_CPU)),
                      .memory_mb = MAX(0, job_row_count(&job->row, TRES_MEMORY))};
}

/* Placement refuses a capture that contradicts the row, or in which scontrol may have mixed the nodes up. */
static bool capture_is_believed(const Job *job)
{
    for (size_t i = 0; job->captured_count > 0 && i < job->holding_count; i++) {
        if ((job->holdings[i].evidence & (EVIDENCE_CAPTURE | EVIDENCE_JOBSTATS)) == EVIDENCE_CAPTURE)
            return true;
    }
    return false;
}

static void add_captured(GArray *nodes, const Job *job, int64_t total_cpus)
{
    int64_t listed = 0;
    for (const CapturedGres *item = job->captured; item != job->captured + job->captured_count; item++) {
        if ((item != job->captured && item[-1].node == item->node) || (item->cpu_ids == NULL && item->memory_mb <= 0))
            continue;
        int64_t cpus = item->cpu_ids != NULL ? MAX(0, index_list_count(item->cpu_ids)) : 0;
        g_array_append_vals(nodes, &(NodeCpus){item->node, item->cpu_ids, cpus, MAX(0, item->memory_mb)}, 1);
        listed += cpus;
    }
    /* scontrol lists every thread of a core, also where the job was given only some of them. */
    FOR_EACH (NodeCpus, node, nodes)
        node->cpus = listed == total_cpus ? node->cpus : 0;
}

/* NULL unless the row has exactly one. */
static const char *only_node(const JobRow *row)
{
    g_autoptr(GPtrArray) names = g_ptr_array_new();
    return row->node_count <= 1 && hostlist_count(row->nodelist) == 1 && hostlist_expand(row->nodelist, names, NULL)
               ? names->pdata[0]
               : NULL;
}

static int compare_nodes(const void *a, const void *b)
{
    return node_name_compare(((const NodeCpus *)a)->node, ((const NodeCpus *)b)->node);
}

GArray *job_cpus_by_node(const Job *job)
{
    GArray *nodes = g_array_new(FALSE, TRUE, sizeof(NodeCpus));
    NodeCpus all = job_cpus_in_all(job);
    if (capture_is_believed(job))
        add_captured(nodes, job, all.cpus);
    all.node = all.cpus > 0 || all.memory_mb > 0 ? only_node(&job->row) : NULL;
    if (all.node != NULL) {
        NodeCpus *captured = &g_array_index(g_array_set_size(nodes, 1), NodeCpus, 0);
        *captured = (NodeCpus){all.node, captured->cpu_ids, all.cpus,
                               captured->memory_mb > 0 ? captured->memory_mb : all.memory_mb};
    }
    g_array_sort(nodes, compare_nodes);
    return nodes;
}

NodeCpus job_cpus_on_node(const GArray *by_node, const char *node)
{
    const NodeCpus unknown = {.node = node};
    const NodeCpus *found =
        by_node->len > 0 ? bsearch(&unknown, by_node->data, by_node->len, sizeof unknown, compare_nodes) : NULL;
    return found != NULL ? *found : unknown;
}
