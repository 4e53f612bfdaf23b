/* node_lines.c: each node's capacity, downtime and use. Down means the same as Down and Planned Down together do in the
 * reconciliation: the node's GPUs during its outages, less those that jobs held all the same. */
#include "base/windows.h"
#include "periods/records.h"
#include "report/statement/lines.h"
#include "usage/outages.h"

#include <math.h>

/* One cluster's nodes. */
typedef struct {
    Statement *statement;
    const char *cluster;
    GHashTable *outages;
    GHashTable *by_name; /* of their NodeLine */
} NodeLines;

typedef struct {
    const char *type;
    double share;
} TypeShare;

void node_line_free(NodeLine *node)
{
    g_array_unref(node->types);
    g_free(node->used);
    g_free(node->capacity);
    g_free(node->down);
    g_free(node);
}

static NodeLine *node_named(const NodeLines *nodes, const char *name)
{
    NodeLine *node = g_hash_table_lookup(nodes->by_name, name);
    if (node != NULL)
        return node;
    size_t slots = nodes->statement->timeline->count;
    node = g_new(NodeLine, 1);
    *node = (NodeLine){nodes->cluster,
                       name,
                       g_array_new(FALSE, FALSE, sizeof(CapacityLine)),
                       g_new0(int64_t, slots),
                       g_new0(int64_t, slots),
                       g_new0(int64_t, slots)};
    g_hash_table_insert(nodes->by_name, (void *)name, node);
    g_ptr_array_add(nodes->statement->nodes, node);
    return node;
}

static CapacityLine *type_on(NodeLine *node, const char *type)
{
    CapacityLine *line = array_element_for(node->types, type);
    line->cluster = node->cluster;
    line->node = node->name;
    return line;
}

static void add_capacity(const NodeLines *nodes, const NodePeriod *period, Window covered, bool is_last)
{
    const Timeline *timeline = nodes->statement->timeline;
    Window window = window_intersect(period->window, covered);
    for (size_t i = 0; window_seconds(window) > 0 && i < period->gres->length; i++) {
        TresCount item = period->gres->items[i];
        if (item.tres->kind != GRES_GPU || item.count == 0)
            continue;
        NodeLine *node = node_named(nodes, period->node);
        CapacityLine *line = type_on(node, item.tres->type);
        line->capacity += item.count * window_seconds(window);
        line->capacity_unknown |= period->origin == ORIGIN_JOBS;
        if (is_last && window.to == covered.to)
            line->gpus = item.count;
        timeline_add(timeline, node->capacity, window, (double)item.count);

        OutageRange outages = outages_in(nodes->outages, period->node, window);
        for (const Outage *outage = outages.first; outage != outages.end; outage++) {
            line->down_for[outage_kind(outage)] += item.count * window_overlap(outage->window, window);
            timeline_add(timeline, node->down, window_intersect(outage->window, window), (double)item.count);
        }
    }
}

static void add_use(const NodeLines *nodes, const UsageGroup *group)
{
    NodeLine *node = node_named(nodes, group->values[0].name);
    CapacityLine *line = type_on(node, group->values[1].name);
    line->used = group->held[GRES_GPU].seconds;
    line->used_min = group->held[GRES_GPU].min;
    line->used_max = group->held[GRES_GPU].max;
    line->shared = group->shared_seconds;
    for (size_t slot = 0; slot < nodes->statement->timeline->count; slot++)
        node->used[slot] += group->slots[slot];
}

static void take_use_off_downtime(const NodeLines *nodes, const UsageGroup *group)
{
    NodeLine *node = node_named(nodes, group->values[0].name);
    CapacityLine *line = type_on(node, group->values[1].name);
    BoundedSeconds held = group->held[GRES_GPU];
    line->down_for[group->values[2].number] -= held.seconds;
    line->down_margin.below += held.max - held.seconds;
    line->down_margin.above += held.seconds - held.min;
    for (size_t slot = 0; slot < nodes->statement->timeline->count; slot++)
        node->down[slot] -= group->slots[slot];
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

/* An instance whose share is unknown counts as a whole card. `known` keeps the answers. */
static double card_share(const Statement *statement, GArray *known, const char *type)
{
    TypeShare *answer = array_element_for(known, type);
    if (answer->share == 0) {
        double share = mig_share(statement->settings->mig_shares, type);
        answer->share = share != SHARE_UNKNOWN ? share : 1;
    }
    return answer->share;
}

static void finish_node(const Statement *statement, NodeLine *node, GArray *shares)
{
    g_array_sort(node->types, compare_types);
    spread_untyped_shares(node);
    for (guint i = node->types->len; i-- > 0;) {
        CapacityLine *line = &g_array_index(node->types, CapacityLine, i);
        for (OutageKind kind = 0; kind < OUTAGE_KIND_COUNT; kind++) {
            line->down_for[kind] = MAX(line->down_for[kind], 0);
            line->down += line->down_for[kind];
        }
        line->down_margin = (Margin){MIN(line->down_margin.below, line->down),
                                     MIN(line->down_margin.above, line->capacity - line->down)};
        line->capacity_unknown |= line->used > line->capacity;
        double share = card_share(statement, shares, line->type);
        line->used_cards = ((double)line->used + line->shared) * share;
        line->available_cards = (double)(line->capacity - line->down) * share;
        /* A job may have held this type, but the best estimate is that it did not, and the node is not known to have
         * it. */
        if (line->capacity == 0 && line->used == 0 && line->shared == 0)
            g_array_remove_index(node->types, i);
    }
}

void statement_add_nodes(Statement *statement, Ledger *ledger, const Cluster *cluster, GHashTable *outages, Usage *used,
                         Usage *used_while_down)
{
    guint first = statement->nodes->len;
    g_autoptr(GHashTable) by_name = g_hash_table_new(NULL, NULL);
    const NodeLines nodes = {statement, cluster->name, outages, by_name};
    g_autoptr(GArray) covered = statement_coverage(statement, cluster, statement->window);
    g_autoptr(Inventory) inventory = period_inventory(ledger, cluster, statement->window, statement->request.restated);
    const GArray *periods = inventory_periods(inventory);
    FOR_EACH (const NodePeriod, period, periods) {
        for (guint k = 0; k < covered->len && name_set_takes(statement->filter.nodes, period->node); k++)
            add_capacity(&nodes, period, g_array_index(covered, Window, k), k + 1 == covered->len);
    }
    for (guint i = 0; i < usage_groups(used)->len; i++)
        add_use(&nodes, usage_groups(used)->pdata[i]);
    for (guint i = 0; i < usage_groups(used_while_down)->len; i++)
        take_use_off_downtime(&nodes, usage_groups(used_while_down)->pdata[i]);

    g_autoptr(GArray) shares = g_array_new(FALSE, FALSE, sizeof(TypeShare));
    for (guint i = first; i < statement->nodes->len; i++)
        finish_node(statement, statement->nodes->pdata[i], shares);
    if (statement->nodes->len > first)
        qsort(statement->nodes->pdata + first, statement->nodes->len - first, sizeof(void *), compare_nodes);
}

void capacity_line_add(CapacityLine *sum, const CapacityLine *line)
{
    sum->gpus += line->gpus;
    sum->capacity += line->capacity;
    sum->down += line->down;
    for (OutageKind kind = 0; kind < OUTAGE_KIND_COUNT; kind++)
        sum->down_for[kind] += line->down_for[kind];
    sum->down_margin.below += line->down_margin.below;
    sum->down_margin.above += line->down_margin.above;
    sum->used += line->used;
    sum->used_min += line->used_min;
    sum->used_max += line->used_max;
    sum->shared += line->shared;
    sum->used_cards += line->used_cards;
    sum->available_cards += line->available_cards;
    sum->capacity_unknown |= line->capacity_unknown;
}

CapacityLine statement_capacity(const Statement *statement)
{
    CapacityLine total = {0};
    FOR_EACH_POINTER (const NodeLine, node, statement->nodes) {
        FOR_EACH (const CapacityLine, line, node->types)
            capacity_line_add(&total, line);
    }
    return total;
}

static double percent_of(const CapacityLine *line, double part, double whole)
{
    return !line->capacity_unknown && whole > 0 ? 100.0 * part / whole : NAN;
}

double capacity_utilisation(const CapacityLine *line)
{
    return percent_of(line, line->used_cards, line->available_cards);
}

double capacity_availability(const CapacityLine *line)
{
    return percent_of(line, (double)(line->capacity - line->down), (double)line->capacity);
}

double capacity_scheduled_availability(const CapacityLine *line)
{
    int64_t up = line->capacity - line->down;
    return percent_of(line, (double)up, (double)(up + line->down_for[OUTAGE_UNPLANNED]));
}
