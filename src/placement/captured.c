/* A capture of `scontrol -d show job` as evidence for where a job's GPUs were. */
#include "placement/allocation.h"

#include <inttypes.h>

/* The device indexes that fit in a bit mask. No node with several types has come near it. */
enum { INDEX_LIMIT = 64 };

/* The bits of "0-1,3". 0 if an index is past the limit or the text is something else. */
static uint64_t parse_indexes(const char *text)
{
    uint64_t bits = 0;
    while (text != NULL && g_ascii_isdigit(*text)) {
        char *end;
        guint64 low = g_ascii_strtoull(text, &end, 10);
        guint64 high = *end == '-' ? g_ascii_strtoull(end + 1, &end, 10) : low;
        if (high >= INDEX_LIMIT)
            return 0;
        for (guint64 index = low; index <= high; index++)
            bits |= UINT64_C(1) << index;
        if (*end == '\0')
            return bits;
        text = *end == ',' ? end + 1 : NULL;
    }
    return 0;
}

/* The indexes of `bits` in [from, to), as interned text, and how many they are. */
static const char *format_indexes(uint64_t bits, int64_t from, int64_t to, int32_t *count)
{
    g_autoptr(GString) text = g_string_new("");
    *count = 0;
    to = MIN(to, INDEX_LIMIT);
    for (int64_t index = from; index < to; index++) {
        if ((bits >> index & 1) == 0)
            continue;
        int64_t low = index;
        while (index + 1 < to && (bits >> (index + 1) & 1) != 0)
            index++;
        g_string_append_printf(text, "%s%" PRId64, text->len > 0 ? "," : "", low);
        if (index > low)
            g_string_append_printf(text, "-%" PRId64, index);
        *count += (int32_t)(index - low + 1);
    }
    return g_intern_string(text->str);
}

/* Works out the types from the device indexes, since up to 20.11 a capture shows only the types that were asked for.
 * Slurm numbers a node's devices in the order of its types. */
static bool add_typed_by_index(GArray *items, CapturedItem item, const NodePeriod *period)
{
    if (item.gres.kind != GRES_GPU || item.gres.type != NULL || period == NULL || period->origin != ORIGIN_INVENTORY)
        return false;
    uint64_t bits = parse_indexes(item.gres.indexes);
    guint length = items->len;
    int64_t first = 0;
    int32_t missing = item.gres.count;
    for (size_t i = 0; i < period->gres->length; i++) {
        const TresCount *devices = &period->gres->items[i];
        if (!count_is_typed(devices, GRES_GPU))
            continue;
        item.gres.type = devices->tres->type;
        item.gres.indexes = format_indexes(bits, first, first + devices->count, &item.gres.count);
        if (item.gres.count > 0)
            g_array_append_val(items, item);
        first += devices->count;
        missing -= item.gres.count;
    }
    if (missing != 0)
        g_array_set_size(items, length);
    return missing == 0;
}

static int compare_items(gconstpointer left, gconstpointer right)
{
    const CapturedItem *a = left, *b = right;
    return a->position != b->position ? COMPARE(a->position, b->position) : g_strcmp0(a->gres.type, b->gres.type);
}

GArray *captured_items(Solver *solver, const Allocation *allocation)
{
    const Job *job = allocation->job;
    if (job->captured_count == 0 || job->capture_is_shifted)
        return NULL;
    g_autoptr(GArray) items = g_array_new(FALSE, FALSE, sizeof(CapturedItem));
    int64_t at_stake = allocation_gpu_seconds(allocation, allocation->total);
    int64_t total = 0;
    for (size_t i = 0; i < job->captured_count; i++) {
        CapturedGres gres = job->captured[i];
        if (gres.kind != allocation->kind || gres.count == 0)
            continue;
        int32_t position = node_list_find(allocation->nodes, gres.node);
        if (position < 0) {
            conflicts_add(solver->conflicts, FINDING_CAPTURE_CONFLICT, job, NULL, at_stake,
                          "was captured on %s, which its row does not list; the capture is not used", gres.node);
            return NULL;
        }
        if (gres.count < 0 && (allocation->nodes->count > 1 || job->total_is_limit))
            return NULL;
        gres.count = gres.count < 0 ? allocation->total : gres.count;
        if (gres.kind != GRES_GPU && counts_of(job->row.tres, gres.kind, gres.type) == 0)
            gres.type = NULL; /* otherwise shards would have a type only in captured jobs */
        total += gres.count;
        CapturedItem item = {gres, (uint32_t)position};
        if (!add_typed_by_index(items, item, allocation->on_nodes[position].period))
            g_array_append_val(items, item);
    }
    bool fits = job->total_is_limit ? total > 0 && total <= allocation->total : total == allocation->total;
    if (items->len > 0 && !fits)
        conflicts_add(solver->conflicts, FINDING_CAPTURE_CONFLICT, job, NULL, at_stake,
                      "was captured with %" PRId64 " of gres/%s, but its row has %" PRId32 "; the capture is not used",
                      total, gres_kind_name(allocation->kind), allocation->total);
    g_array_sort(items, compare_items);
    return fits ? g_steal_pointer(&items) : NULL;
}

static bool apply_node(Solver *solver, Allocation *allocation, const CapturedItem *items, guint count)
{
    NodeTotal *on_node = &allocation->on_nodes[items[0].position];
    int32_t total = 0;
    for (guint i = 0; i < count; i++) {
        const CapturedGres *gres = &items[i].gres;
        total += gres->count;
        if (gres->type == NULL) {
            /* The type is not known yet, so each possible type gets the indexes. */
            for (uint32_t c = 0; count == 1 && c < on_node->part_count; c++)
                node_parts(allocation, on_node)[c].indexes = gres->indexes;
            continue;
        }
        TypeOnNode *part = node_find_part(allocation, on_node, gres->type);
        if (part == NULL)
            return false;
        part->indexes = gres->indexes;
        part->evidence |= EVIDENCE_TYPE_CAPTURED;
        network_restrict(solver->network, part->count, at_least(gres->count), EVIDENCE_CAPTURE);
    }
    on_node->captured = true;
    network_restrict(solver->network, on_node->count, exactly(total), EVIDENCE_CAPTURE);
    return true;
}

bool captured_apply(Solver *solver, Allocation *allocation, const GArray *items)
{
    const CapturedItem *all = (const CapturedItem *)items->data;
    int32_t total = 0;
    FOR_EACH (const CapturedItem, item, items)
        total += item->gres.count;
    network_restrict(solver->network, allocation->whole, exactly(total), EVIDENCE_CAPTURE);
    for (guint first = 0, next = 0; first < items->len; first = next) {
        while (next < items->len && all[next].position == all[first].position)
            next++;
        if (!apply_node(solver, allocation, &all[first], next - first))
            return false;
    }
    return true;
}
