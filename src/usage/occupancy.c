#include "usage/occupancy.h"

#include "usage/filter.h"
#include "usage/mig.h"
#include "usage/outages.h"

#include <math.h>

/* Groups, nodes and slots last from one moment to the next, and only their counts start again. */
typedef struct {
    OccupancyRow row;
    bool is_shown;
    bool has_job;             /* the job that is being added holds some of it, */
    int64_t job_min, job_max; /* and this much */
} Group;

/* What one node's jobs hold of one TRES; of all types together, unless the key is the type. */
typedef struct {
    GresKind kind;
    const char *type;
    int64_t installed, held;
    bool is_described; /* the node's period has some, though that may be no proof */
    bool has_jobs;
    GPtrArray *groups; /* empty if the key is the partition, and the inventory names none */
} Slot;

typedef struct {
    const char *name;
    bool is_selected;
    const NodePeriod *period; /* may be NULL */
    GArray *slots;            /* for that period */
    /* A GPU is either held whole or shared, so what a node's jobs hold of one kind blocks units of the others. */
    double taken[GRES_KIND_COUNT]; /* held or blocked */
} Node;

struct Occupancy {
    const Inventory *inventory;
    OccupancyKey key;
    GHashTable *selected_nodes;
    GHashTable *mig_shares;               /* by type */
    GHashTable *default_shares;           /* likewise, of the other types so far */
    GHashTable *by_name[GRES_KIND_COUNT]; /* to Group */
    GPtrArray *groups;
    guint sorted_count; /* of `groups` */
    GHashTable *node_by_name;
    GPtrArray *nodes;
    GPtrArray *job_groups, *job_types; /* of the job that is being added */
    GPtrArray *rows;
};

static void slot_clear(void *slot)
{
    g_ptr_array_unref(((Slot *)slot)->groups);
}

static void node_free(void *node)
{
    g_array_unref(((Node *)node)->slots);
    g_free(node);
}

static Node *node_named(Occupancy *occupancy, const char *name)
{
    Node *node = g_hash_table_lookup(occupancy->node_by_name, name);
    if (node == NULL) {
        node = g_new(Node, 1);
        *node = (Node){name, name_set_takes(occupancy->selected_nodes, name),
                       .slots = g_array_new(FALSE, FALSE, sizeof(Slot))};
        g_array_set_clear_func(node->slots, slot_clear);
        g_hash_table_insert(occupancy->node_by_name, (gpointer)name, node);
        if (node->is_selected)
            g_ptr_array_add(occupancy->nodes, node);
    }
    return node;
}

Occupancy *occupancy_new(const Inventory *inventory, OccupancyKey key, GHashTable *nodes, GHashTable *mig_shares)
{
    Occupancy *occupancy = g_new(Occupancy, 1);
    *occupancy = (Occupancy){.inventory = inventory,
                             .key = key,
                             .selected_nodes = nodes,
                             .mig_shares = mig_shares,
                             .default_shares = g_hash_table_new_full(NULL, NULL, NULL, g_free),
                             .groups = g_ptr_array_new_with_free_func(g_free),
                             .node_by_name = g_hash_table_new_full(NULL, NULL, NULL, node_free),
                             .nodes = g_ptr_array_new(),
                             .job_groups = g_ptr_array_new(),
                             .job_types = g_ptr_array_new(),
                             .rows = g_ptr_array_new()};
    for (GresKind kind = 0; kind < GRES_KIND_COUNT; kind++)
        occupancy->by_name[kind] = g_hash_table_new(NULL, NULL);
    const GArray *periods = inventory_periods(inventory);
    FOR_EACH (const NodePeriod, period, periods)
        node_named(occupancy, period->node);
    return occupancy;
}

void occupancy_free(Occupancy *occupancy)
{
    for (GresKind kind = 0; kind < GRES_KIND_COUNT; kind++)
        g_hash_table_unref(occupancy->by_name[kind]);
    g_hash_table_unref(occupancy->default_shares);
    g_ptr_array_unref(occupancy->groups);
    g_hash_table_unref(occupancy->node_by_name);
    g_ptr_array_unref(occupancy->nodes);
    g_ptr_array_unref(occupancy->job_groups);
    g_ptr_array_unref(occupancy->job_types);
    g_ptr_array_unref(occupancy->rows);
    g_free(occupancy);
}

static Group *group_named(Occupancy *occupancy, const char *name, GresKind kind)
{
    Group *group = g_hash_table_lookup(occupancy->by_name[kind], name);
    if (group == NULL) {
        group = g_new(Group, 1);
        *group = (Group){.row = {.name = name, .kind = kind}};
        g_hash_table_insert(occupancy->by_name[kind], (gpointer)name, group);
        g_ptr_array_add(occupancy->groups, group);
    }
    return group;
}

/* A node counts in each of its partitions. */
static GPtrArray *groups_of(Occupancy *occupancy, const Node *node, GresKind kind, const char *type)
{
    GPtrArray *groups = g_ptr_array_new();
    if (occupancy->key != OCCUPANCY_BY_PARTITION) {
        g_ptr_array_add(groups, group_named(occupancy, occupancy->key == OCCUPANCY_BY_NODE ? node->name : type, kind));
        return groups;
    }
    const NodePeriod *period = node->period;
    g_auto(GStrv) names = g_strsplit(period != NULL && period->partitions != NULL ? period->partitions : "", ",", -1);
    for (char **name = names; *name != NULL; name++) {
        if (**name != '\0')
            g_ptr_array_add(groups, group_named(occupancy, g_intern_string(*name), kind));
    }
    return groups;
}

/* Where the inventory names no partition, GPUs count in their job's, and what is not held counts in none. */
static Group *group_without_capacity(Occupancy *occupancy, const char *partition, GresKind kind)
{
    Group *group = group_named(occupancy, partition, kind);
    group->row.capacity_unknown = true;
    return group;
}

/* Shards and MPS go without a type, since few job rows record one. */
static Slot *slot_of(Occupancy *occupancy, Node *node, GresKind kind, const char *type)
{
    type = occupancy->key == OCCUPANCY_BY_TYPE && kind == GRES_GPU ? type : NULL;
    FOR_EACH (Slot, slot, node->slots) {
        if (slot->kind == kind && slot->type == type)
            return slot;
    }
    g_array_append_vals(node->slots, &(Slot){kind, type, .groups = groups_of(occupancy, node, kind, type)}, 1);
    return &g_array_index(node->slots, Slot, node->slots->len - 1);
}

static void node_enter_moment(Occupancy *occupancy, Node *node, int64_t time)
{
    memset(node->taken, 0, sizeof node->taken);
    FOR_EACH (Slot, slot, node->slots) {
        slot->held = 0;
        slot->has_jobs = false;
    }
    if (node->period != NULL && window_contains(node->period->window, time))
        return;
    const NodePeriod *period = node->period = inventory_node_at(occupancy->inventory, node->name, time);
    g_array_set_size(node->slots, 0);
    for (size_t i = 0; period != NULL && i < period->gres->length; i++) {
        const TresCount *item = &period->gres->items[i];
        Slot *slot = slot_of(occupancy, node, item->tres->kind, item->tres->type);
        slot->is_described |= item->count > 0;
        slot->installed += node_period_is_proof(period) ? item->count : 0;
    }
}

static double gpu_share_of(Occupancy *occupancy, const Holding *holding)
{
    if (holding->kind != GRES_GPU)
        return holding->gpu_share;
    const double *configured = g_hash_table_lookup(occupancy->mig_shares, holding->type);
    if (configured != NULL)
        return *configured;
    double *share = g_hash_table_lookup(occupancy->default_shares, holding->type);
    if (share == NULL) {
        share = g_new(double, 1);
        *share = mig_default_share(holding->type);
        g_hash_table_insert(occupancy->default_shares, (gpointer)holding->type, share);
    }
    return *share;
}

/* How many shards or MPS units one of the node's GPUs of that type has. Untyped ones are dealt over all its GPUs. */
static double units_on_gpu(const NodePeriod *period, GresKind kind, const char *type)
{
    double untyped = (double)tres_set_count(period->gres, tres_get(kind, NULL));
    double typed = type != NULL ? (double)tres_set_count(period->gres, tres_get(kind, type)) : 0;
    return untyped / (double)MAX(1, node_period_total(period, GRES_GPU)) +
           typed / MAX(1, (double)tres_set_count(period->gres, tres_get(GRES_GPU, type)));
}

static void take_from_node(Node *node, const Holding *holding)
{
    node->taken[holding->kind] += holding->count;
    node->taken[GRES_GPU] += holding->count * holding->gpu_share;
    FOR_EACH (const Slot, slot, node->slots) {
        if (holding->kind == GRES_GPU && slot->kind != GRES_GPU && slot->is_described)
            node->taken[slot->kind] += holding->count * units_on_gpu(node->period, slot->kind, holding->type);
    }
}

static void add_to_group(Occupancy *occupancy, Group *group, const Holding *holding, Bounds bounds)
{
    double share = gpu_share_of(occupancy, holding);
    if (!group->has_job)
        g_ptr_array_add(occupancy->job_groups, group);
    group->has_job = group->is_shown = true;
    group->row.held += holding->count;
    group->row.gpu_equivalents += holding->count * share;
    group->row.share_unknown |= holding->count > 0 && share == 0;
    group->job_min += bounds.min;
    group->job_max += bounds.max;
}

/* Bounds that can be added up over the job's holdings: those of a node or a type go to its first holding alone. */
static Bounds additive_bounds(Occupancy *occupancy, const Job *job, const Holding *holding)
{
    const Bounds none = {0, 0};
    if (occupancy->key != OCCUPANCY_BY_TYPE || holding->kind != GRES_GPU) {
        bool follows =
            holding > job->holdings && holding[-1].kind == holding->kind && holding[-1].node == holding->node;
        return follows ? none : holding->on_node;
    }
    if (occupancy->selected_nodes != NULL)
        return holding->bounds;
    if (g_ptr_array_find(occupancy->job_types, holding->type, NULL))
        return none;
    g_ptr_array_add(occupancy->job_types, (gpointer)holding->type);
    return holding->of_type;
}

/* A group holds no more than the job's total less what is proved elsewhere, and no less than the rest can leave. */
static void add_kind(Occupancy *occupancy, const Job *job, GresKind kind)
{
    int64_t all_min = 0;
    int64_t all_max = 0;
    g_ptr_array_set_size(occupancy->job_groups, 0);
    g_ptr_array_set_size(occupancy->job_types, 0);
    for (const Holding *holding = job->holdings; holding < job->holdings + job->holding_count; holding++) {
        if (holding->kind != kind)
            continue;
        Bounds bounds = additive_bounds(occupancy, job, holding);
        all_min += bounds.min;
        all_max += bounds.max;
        Node *node = node_named(occupancy, holding->node);
        if (!node->is_selected)
            continue;
        take_from_node(node, holding);
        Slot *slot = slot_of(occupancy, node, kind, holding->type);
        slot->held += holding->count;
        slot->has_jobs = true;
        FOR_EACH_POINTER (Group, group, slot->groups)
            add_to_group(occupancy, group, holding, bounds);
        if (slot->groups->len == 0)
            add_to_group(occupancy, group_without_capacity(occupancy, job->row.partition, kind), holding, bounds);
    }
    HeldCount total = holdings_total(job->holdings, job->holding_count, kind);
    FOR_EACH_POINTER (Group, group, occupancy->job_groups) {
        group->row.held_min += MAX(group->job_min, total.min - (all_max - group->job_max));
        group->row.held_max += MIN(group->job_max, total.max - (all_min - group->job_min));
        group->job_min = group->job_max = 0;
        group->has_job = false;
    }
}

static int64_t usable_on_node(const Node *node, GresKind kind)
{
    const double rounding = 1e-6;
    return MAX(0, node_period_total(node->period, kind) - (int64_t)ceil(node->taken[kind] - rounding));
}

/* A draining node's jobs run on, so only the rest of it is down. */
static void add_capacity(Group *group, const Node *node, const Slot *slot, bool is_down)
{
    OccupancyRow *row = &group->row;
    int64_t rest = MAX(0, slot->installed - slot->held);
    group->is_shown = true;
    row->capacity += slot->installed;
    row->capacity_unknown |= slot->installed == 0;
    *(is_down ? &row->down : &row->free) += rest;
    row->usable += rest > 0 && !is_down ? MIN(rest, usable_on_node(node, slot->kind)) : 0;
}

static void add_node(Occupancy *occupancy, const Node *node, bool is_down)
{
    FOR_EACH (const Slot, slot, node->slots) {
        if (!slot->is_described && !slot->has_jobs)
            continue;
        FOR_EACH_POINTER (Group, group, slot->groups)
            add_capacity(group, node, slot, is_down);
        if (slot->groups->len == 0)
            add_capacity(group_without_capacity(occupancy, NULL, slot->kind), node, slot, is_down);
    }
}

static int compare_rows(gconstpointer left, gconstpointer right)
{
    const OccupancyRow *a = *(const OccupancyRow *const *)left;
    const OccupancyRow *b = *(const OccupancyRow *const *)right;
    return a->name != b->name ? node_name_compare(a->name, b->name) : (int)a->kind - (int)b->kind;
}

static const GPtrArray *list_rows(Occupancy *occupancy)
{
    if (occupancy->sorted_count < occupancy->groups->len)
        g_ptr_array_sort(occupancy->groups, compare_rows);
    occupancy->sorted_count = occupancy->groups->len;
    g_ptr_array_set_size(occupancy->rows, 0);
    FOR_EACH_POINTER (Group, group, occupancy->groups) {
        OccupancyRow *row = &group->row;
        /* Jobs cannot all reach their maximum at once. */
        if (!row->capacity_unknown && row->held <= row->capacity)
            row->held_max = MIN(row->held_max, row->capacity);
        if (group->is_shown)
            g_ptr_array_add(occupancy->rows, row);
    }
    return occupancy->rows;
}

const GPtrArray *occupancy_at(Occupancy *occupancy, int64_t time, const GPtrArray *jobs, GHashTable *outages)
{
    FOR_EACH_POINTER (Group, group, occupancy->groups)
        *group = (Group){.row = {.name = group->row.name, .kind = group->row.kind}};
    FOR_EACH_POINTER (Node, node, occupancy->nodes)
        node_enter_moment(occupancy, node, time);
    FOR_EACH_POINTER (const Job, job, jobs) {
        for (size_t i = 0; i < job->holding_count; i++) {
            if (i == 0 || job->holdings[i].kind != job->holdings[i - 1].kind)
                add_kind(occupancy, job, job->holdings[i].kind);
        }
    }
    FOR_EACH_POINTER (const Node, node, occupancy->nodes) {
        OutageRange down = outages_in(outages, node->name, (Window){time, time + 1});
        add_node(occupancy, node, down.first != down.end);
    }
    return list_rows(occupancy);
}
