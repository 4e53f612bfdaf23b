/* node_tally.c: each node's capacity, downtime and use. Down means what the ledger's Down and Planned Down mean in the
 * reconciliation: under a node event or a maintenance reservation, less what jobs held there all the same. */
#include "base/hostlist.h"
#include "base/windows.h"
#include "ledger/history.h"
#include "report/statement/tally.h"

enum { RESERVATION_MAINTENANCE_FLAG = 1 };

typedef struct {
    NodeLine *line;
    const GArray *outages; /* see windows.h; NULL if it has none */
} NodeEntry;

struct NodeTally {
    Statement *statement;
    const char *cluster;
    guint first_node;    /* this cluster's first in statement->nodes */
    GHashTable *nodes;   /* name to NodeEntry */
    GHashTable *outages; /* name to an array of Window */
};

void node_line_free(NodeLine *node)
{
    g_array_unref(node->types);
    g_free(node->used);
    g_free(node->capacity);
    g_free(node->down);
    g_free(node);
}

static NodeEntry *node_named(NodeTally *tally, const char *name)
{
    NodeEntry *entry = g_hash_table_lookup(tally->nodes, name);
    if (entry != NULL)
        return entry;
    size_t slots = tally->statement->timeline->count;
    entry = g_new(NodeEntry, 1);
    *entry = (NodeEntry){g_new(NodeLine, 1), g_hash_table_lookup(tally->outages, name)};
    *entry->line = (NodeLine){.cluster = tally->cluster,
                              .name = name,
                              .types = g_array_new(FALSE, FALSE, sizeof(CapacityLine)),
                              .used = g_new0(int64_t, slots),
                              .capacity = g_new0(int64_t, slots),
                              .down = g_new0(int64_t, slots)};
    g_hash_table_insert(tally->nodes, (void *)name, entry);
    g_ptr_array_add(tally->statement->nodes, entry->line);
    return entry;
}

static CapacityLine *type_on(NodeLine *node, const char *type)
{
    for (guint i = 0; i < node->types->len; i++)
        if (g_array_index(node->types, CapacityLine, i).type == type)
            return &g_array_index(node->types, CapacityLine, i);
    CapacityLine line = {.cluster = node->cluster, .node = node->name, .type = type};
    g_array_append_val(node->types, line);
    return &g_array_index(node->types, CapacityLine, node->types->len - 1);
}

static void add_outage(GHashTable *outages, const char *node, Window window)
{
    GArray *windows = g_hash_table_lookup(outages, node);
    if (windows == NULL) {
        windows = g_array_new(FALSE, FALSE, sizeof(Window));
        g_hash_table_insert(outages, (void *)node, windows);
    }
    windows_add(windows, window);
}

static GHashTable *find_outages(const FactBatch *facts)
{
    GHashTable *outages = g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)g_array_unref);
    for (guint i = 0; i < facts->events->len; i++) {
        const EventRow *event = &g_array_index(facts->events, EventRow, i);
        if (event->node != NULL)
            add_outage(outages, event->node, (Window){event->start, event->end != 0 ? event->end : TIME_MAX});
    }
    for (guint i = 0; i < facts->reservations->len; i++) {
        const ReservationRow *row = &g_array_index(facts->reservations, ReservationRow, i);
        g_autoptr(GPtrArray) nodes = g_ptr_array_new();
        if ((row->flags & RESERVATION_MAINTENANCE_FLAG) == 0 || !hostlist_expand(row->nodelist, nodes, NULL))
            continue;
        for (guint n = 0; n < nodes->len; n++)
            add_outage(outages, nodes->pdata[n], (Window){MAX(row->start, row->forced_start), row->end});
    }
    return outages;
}

/* Adds `gpus` to the line's downtime for as long as the node was out in `window`. */
static void add_downtime(const Timeline *timeline, const NodeEntry *node, CapacityLine *line, Window window,
                         int64_t gpus)
{
    if (node->outages == NULL)
        return;
    /* A node that powers down when idle has thousands of outages. */
    const Window *outages = (const Window *)node->outages->data;
    guint first = 0;
    for (guint end = node->outages->len; first < end;) {
        guint middle = first + (end - first) / 2;
        if (outages[middle].to <= window.from)
            first = middle + 1;
        else
            end = middle;
    }
    for (guint i = first; i < node->outages->len && outages[i].from < window.to; i++) {
        line->down += gpus * window_overlap(outages[i], window);
        timeline_add(timeline, node->line->down, window_intersect(outages[i], window), gpus);
    }
}

static void add_capacity(NodeTally *tally, const NodePeriod *period, Window covered, bool is_last)
{
    const Timeline *timeline = tally->statement->timeline;
    Window window = window_intersect(period->window, covered);
    for (size_t i = 0; window_seconds(window) > 0 && i < period->gres->length; i++) {
        TresCount item = period->gres->items[i];
        if (item.tres->kind != GRES_GPU || item.count == 0)
            continue;
        NodeEntry *node = node_named(tally, period->node);
        CapacityLine *line = type_on(node->line, item.tres->type);
        line->capacity += item.count * window_seconds(window);
        line->capacity_unknown |= period->origin == ORIGIN_JOBS;
        if (is_last && window.to == covered.to)
            line->gpus = item.count;
        timeline_add(timeline, node->line->capacity, window, item.count);
        add_downtime(timeline, node, line, window, item.count);
    }
}

NodeTally *node_tally_new(Statement *statement, Ledger *ledger, const Cluster *cluster, const GArray *covered)
{
    g_autoptr(FactBatch) facts = ledger_events(ledger, cluster, statement->window);
    NodeTally *tally = g_new(NodeTally, 1);
    *tally = (NodeTally){statement, cluster->name, statement->nodes->len,
                         g_hash_table_new_full(NULL, NULL, NULL, g_free), find_outages(facts)};
    g_autoptr(Inventory) inventory = ledger_inventory(ledger, cluster);
    const GArray *periods = inventory_periods(inventory);
    for (guint i = 0; i < periods->len; i++)
        for (guint j = 0; j < covered->len; j++)
            add_capacity(tally, &g_array_index(periods, NodePeriod, i), g_array_index(covered, Window, j),
                         j + 1 == covered->len);
    return tally;
}

void node_tally_add(NodeTally *tally, const Job *job, Window part)
{
    const Timeline *timeline = tally->statement->timeline;
    int64_t seconds = window_seconds(part);
    for (size_t i = 0; i < job->holding_count; i++) {
        const Holding *holding = &job->holdings[i];
        NodeEntry *node = node_named(tally, holding->node);
        if (holding->kind == GRES_GPU) {
            CapacityLine *line = type_on(node->line, holding->type);
            line->used += holding->count * seconds;
            line->used_min += holding->bounds.min * seconds;
            line->used_max += holding->bounds.max * seconds;
            timeline_add(timeline, node->line->used, part, holding->count);
            add_downtime(timeline, node, line, part, -holding->count);
        } else if (holding->gpu_share > 0) {
            double gpus = holding->count * holding->gpu_share;
            type_on(node->line, holding->type)->shared += gpus * (double)seconds;
            timeline_add_fraction(timeline, node->line->used, part, gpus);
        }
    }
}

/* Slurm seldom records the type of shards or MPS. On a node without untyped GPUs they were parts of its other ones. */
static void spread_untyped_shares(NodeLine *node)
{
    CapacityLine *lines = (CapacityLine *)node->types->data;
    int64_t capacity = 0;
    for (guint i = 0; i < node->types->len; i++)
        capacity += lines[i].capacity;
    if (capacity == 0 || lines[0].type != NULL || lines[0].capacity > 0 || lines[0].used_max > 0)
        return;
    for (guint i = 1; i < node->types->len; i++)
        lines[i].shared += lines[0].shared * (double)lines[i].capacity / (double)capacity;
    g_array_remove_index(node->types, 0);
}

static int compare_types(const void *a, const void *b)
{
    return g_strcmp0(((const CapacityLine *)a)->type, ((const CapacityLine *)b)->type);
}

static int compare_nodes(const void *a, const void *b)
{
    return node_name_compare((*(const NodeLine *const *)a)->name, (*(const NodeLine *const *)b)->name);
}

void node_tally_finish(NodeTally *tally)
{
    GPtrArray *nodes = tally->statement->nodes;
    for (guint i = tally->first_node; i < nodes->len; i++) {
        GArray *types = ((NodeLine *)nodes->pdata[i])->types;
        g_array_sort(types, compare_types);
        spread_untyped_shares(nodes->pdata[i]);
        for (guint j = types->len; j-- > 0;) {
            CapacityLine *line = &g_array_index(types, CapacityLine, j);
            line->down = CLAMP(line->down, 0, line->capacity);
            line->capacity_unknown |= line->used > line->capacity;
            /* A type that a job only may have held, and that the node is not known to have. */
            if (line->capacity == 0 && line->used == 0 && line->shared == 0)
                g_array_remove_index(types, j);
        }
    }
    if (nodes->len > tally->first_node)
        qsort(nodes->pdata + tally->first_node, nodes->len - tally->first_node, sizeof(void *), compare_nodes);
}

void node_tally_free(NodeTally *tally)
{
    g_hash_table_unref(tally->nodes);
    g_hash_table_unref(tally->outages);
    g_free(tally);
}
