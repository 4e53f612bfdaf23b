#include "placement/shrink.h"

static bool gave_up_nodes(const NodeList *before, const NodeList *after)
{
    for (uint32_t i = 0; i < after->count; i++) {
        if (node_list_find(before, after->names[i]) < 0)
            return false;
    }
    return after->count < before->count;
}

static void require_equal(Network *network, Variable a, Variable b)
{
    network_add_sum(network, a, &b, 1, EVIDENCE_RESIZE, RANK_NEIGHBOURS);
}

/* A row that kept the old counts can learn its own total and types only from the earlier row. */
static void link_total_and_types(Solver *solver, const Allocation *allocation, const Allocation *earlier)
{
    GArray *kept_and_lost = g_array_set_size(solver->terms, 0);
    g_array_append_val(kept_and_lost, allocation->whole);
    for (const NodeTotal *before = earlier->on_nodes; before < earlier->on_nodes + earlier->nodes->count; before++) {
        int32_t position = node_list_find(allocation->nodes, before->node);
        if (position < 0) {
            g_array_append_val(kept_and_lost, before->count);
            continue;
        }
        const NodeTotal *after = &allocation->on_nodes[position];
        for (uint32_t i = 0; after->part_count > 1 && i < after->part_count; i++) {
            const TypeOnNode *part = &node_parts(allocation, after)[i];
            const TypeOnNode *same = node_find_part(earlier, before, part->type);
            if (same != NULL && part->type != NULL)
                require_equal(solver->network, part->count, same->count);
        }
    }
    network_add_sum(solver->network, earlier->whole, (const Variable *)kept_and_lost->data, kept_and_lost->len,
                    EVIDENCE_RESIZE, RANK_NEIGHBOURS);
}

void shrink_link(Solver *solver, const Allocation *allocation, const Allocation *earlier)
{
    if (!gave_up_nodes(earlier->nodes, allocation->nodes))
        return;
    Checkpoint checkpoint = network_checkpoint(solver->network);
    for (const NodeTotal *after = allocation->on_nodes; after < allocation->on_nodes + allocation->nodes->count;
         after++)
        require_equal(solver->network, after->count,
                      earlier->on_nodes[node_list_find(earlier->nodes, after->node)].count);
    if (allocation->job->total_is_limit)
        link_total_and_types(solver, allocation, earlier);
    network_commit(solver->network, checkpoint);
}

void shrink_link_to_final(Solver *solver, Allocation *allocation, Job *earlier)
{
    if (earlier->holding_count == 0 || !gave_up_nodes(job_nodes(earlier), allocation->nodes))
        return;
    Network *network = solver->network;
    Checkpoint checkpoint = network_checkpoint(network);
    HeldCount kept = holdings_total(earlier->holdings, earlier->holding_count, allocation->kind);
    for (const Holding *holding = earlier->holdings; holding < earlier->holdings + earlier->holding_count; holding++) {
        bool is_same_node =
            holding > earlier->holdings && holding[-1].node == holding->node && holding[-1].kind == holding->kind;
        if (holding->kind != allocation->kind || is_same_node)
            continue;
        int32_t position = node_list_find(allocation->nodes, holding->node);
        if (position >= 0) {
            network_restrict(network, allocation->on_nodes[position].count, holding->on_node, EVIDENCE_RESIZE);
        } else {
            kept.min -= holding->on_node.max;
            kept.max -= holding->on_node.min;
        }
    }
    network_restrict(network, allocation->whole, (Bounds){count_clamp(MAX(0, kept.min)), count_clamp(kept.max)},
                     EVIDENCE_RESIZE);
    if (network_commit(network, checkpoint) && allocation->job->total_is_limit)
        allocation->final_earlier_row = earlier;
}
