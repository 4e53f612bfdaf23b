#include "usage/occupancy.h"

#include "usage/mig.h"
#include "usage/outages.h"

#include <math.h>

typedef struct {
    OccupancyRow row;
    int64_t job_min, job_max; /* of the job that is being added */
} Group;

/* What one node's jobs hold of one TRES; of all types together, unless the key is the type. */
typedef struct {
    const char *node;
    const Tres *tres;
    int64_t held;
} Slot;

/* A GPU is either held whole or shared, so what a node's jobs hold of one kind blocks units of the others. */
typedef struct {
    double taken[GRES_KIND_COUNT]; /* held or blocked */
} NodeUse;

struct Occupancy {
    const Inventory *inventory;
    GHashTable *outages;
    int64_t time;
    OccupancyKey key;
    GHashTable *mig_shares;               /* by type */
    GHashTable *default_shares;           /* likewise, of the other types so far */
    GHashTable *by_name[GRES_KIND_COUNT]; /* to Group */
    GPtrArray *groups;
    GHashTable *slots; /* a set of Slot */
    GHashTable *uses;  /* node to NodeUse */
};

Occupancy *occupancy_new(const Inventory *inventory, GHashTable *outages, int64_t time, OccupancyKey key,
                         GHashTable *mig_shares)
{
    Occupancy *occupancy = g_new(Occupancy, 1);
    *occupancy = (Occupancy){.inventory = inventory,
                             .outages = outages,
                             .time = time,
                             .key = key,
                             .mig_shares = mig_shares,
                             .default_shares = g_hash_table_new_full(NULL, NULL, NULL, g_free),
                             .groups = g_ptr_array_new_with_free_func(g_free),
                             .slots = g_hash_table_new_full(pointer_pair_hash, pointer_pair_equal, g_free, NULL),
                             .uses = g_hash_table_new_full(NULL, NULL, NULL, g_free)};
    for (GresKind kind = 0; kind < GRES_KIND_COUNT; kind++)
        occupancy->by_name[kind] = g_hash_table_new(NULL, NULL);
    return occupancy;
}

void occupancy_free(Occupancy *occupancy)
{
    for (GresKind kind = 0; kind < GRES_KIND_COUNT; kind++)
        g_hash_table_unref(occupancy->by_name[kind]);
    g_ptr_array_unref(occupancy->groups);
    g_hash_table_unref(occupancy->slots);
    g_hash_table_unref(occupancy->uses);
    g_hash_table_unref(occupancy->default_shares);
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

/* Shards and MPS go without a type, since few job rows record one. */
static Slot *slot_of(Occupancy *occupancy, const char *node, GresKind kind, const char *type)
{
    Slot wanted = {node, tres_get(kind, occupancy->key == OCCUPANCY_BY_TYPE && kind == GRES_GPU ? type : NULL), 0};
    Slot *slot = g_hash_table_lookup(occupancy->slots, &wanted);
    if (slot == NULL) {
        slot = g_new(Slot, 1);
        *slot = wanted;
        g_hash_table_add(occupancy->slots, slot);
    }
    return slot;
}

/* A node counts in each of its partitions; in the job's, `partition`, if the inventory does not name them. */
static GPtrArray *groups_of(Occupancy *occupancy, const Slot *slot, const char *partition)
{
    GPtrArray *groups = g_ptr_array_new();
    const NodePeriod *period = inventory_node_at(occupancy->inventory, slot->node, occupancy->time);
    GresKind kind = slot->tres->kind;
    if (occupancy->key != OCCUPANCY_BY_PARTITION) {
        const char *name = occupancy->key == OCCUPANCY_BY_NODE ? slot->node : slot->tres->type;
        g_ptr_array_add(groups, group_named(occupancy, name, kind));
        return groups;
    }
    g_auto(GStrv) names = g_strsplit(period != NULL && period->partitions != NULL ? period->partitions : "", ",", -1);
    for (char **name = names; *name != NULL; name++) {
        if (**name != '\0')
            g_ptr_array_add(groups, group_named(occupancy, g_intern_string(*name), kind));
    }
    if (groups->len == 0) {
        Group *group = group_named(occupancy, partition, kind);
        group->row.capacity_unknown = true;
        g_ptr_array_add(groups, group);
    }
    return groups;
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

static void add_node_use(Occupancy *occupancy, const Holding *holding)
{
    NodeUse *use = g_hash_table_lookup(occupancy->uses, holding->node);
    if (use == NULL) {
        use = g_new0(NodeUse, 1);
        g_hash_table_insert(occupancy->uses, (gpointer)holding->node, use);
    }
    use->taken[holding->kind] += holding->count;
    use->taken[GRES_GPU] += holding->count * holding->gpu_share;
    const NodePeriod *period = inventory_node_at(occupancy->inventory, holding->node, occupancy->time);
    for (GresKind kind = 0; holding->kind == GRES_GPU && kind < GRES_KIND_COUNT; kind++) {
        if (kind != GRES_GPU && period != NULL)
            use->taken[kind] += holding->count * units_on_gpu(period, kind, holding->type);
    }
}

/* A group holds no more than the job's total less what is proved elsewhere, and no less than the rest can leave. */
static void add_kind(Occupancy *occupancy, const Job *job, GresKind kind)
{
    bool by_type = occupancy->key == OCCUPANCY_BY_TYPE && kind == GRES_GPU;
    g_autoptr(GHashTable) touched = g_hash_table_new(NULL, NULL);
    g_autoptr(GHashTable) bounded = g_hash_table_new(NULL, NULL);
    int64_t all_min = 0;
    int64_t all_max = 0;
    for (const Holding *holding = job->holdings; holding < job->holdings + job->holding_count; holding++) {
        if (holding->kind != kind)
            continue;
        Bounds bounds = by_type ? holding->of_type : holding->on_node;
        if (!g_hash_table_add(bounded, (gpointer)(by_type ? holding->type : holding->node)))
            bounds = (Bounds){0, 0};
        all_min += bounds.min;
        all_max += bounds.max;
        Slot *slot = slot_of(occupancy, holding->node, kind, holding->type);
        slot->held += holding->count;
        add_node_use(occupancy, holding);
        double share = gpu_share_of(occupancy, holding);
        g_autoptr(GPtrArray) groups = groups_of(occupancy, slot, job->row.partition);
        FOR_EACH_POINTER (Group, group, groups) {
            g_hash_table_add(touched, group);
            group->row.held += holding->count;
            group->row.gpu_equivalents += holding->count * share;
            group->row.share_unknown |= holding->count > 0 && share == 0;
            group->job_min += bounds.min;
            group->job_max += bounds.max;
        }
    }
    HeldCount total = holdings_total(job->holdings, job->holding_count, kind);
    g_autoptr(GList) groups = g_hash_table_get_keys(touched);
    for (const GList *item = groups; item != NULL; item = item->next) {
        Group *group = item->data;
        group->row.held_min += MAX(group->job_min, total.min - (all_max - group->job_max));
        group->row.held_max += MIN(group->job_max, total.max - (all_min - group->job_min));
        group->job_min = group->job_max = 0;
    }
}

void occupancy_add_job(Occupancy *occupancy, const Job *job)
{
    bool is_running = job->span.from <= occupancy->time && (job->row.end == 0 || occupancy->time < job->row.end);
    for (GresKind kind = 0; kind < GRES_KIND_COUNT; kind++) {
        if (is_running && job->holding_count > 0 && tres_set_total(job->row.tres, kind) > 0)
            add_kind(occupancy, job, kind);
    }
}

static int64_t usable_on_node(const Occupancy *occupancy, const NodePeriod *period, GresKind kind)
{
    const double rounding = 1e-6;
    const NodeUse *use = g_hash_table_lookup(occupancy->uses, period->node);
    return MAX(0, node_period_total(period, kind) - (use != NULL ? (int64_t)ceil(use->taken[kind] - rounding) : 0));
}

/* A draining node's jobs run on, so only the rest of it is down. */
static void add_capacity(Occupancy *occupancy, const Slot *slot)
{
    const NodePeriod *period = inventory_node_at(occupancy->inventory, slot->node, occupancy->time);
    int64_t capacity = 0;
    if (period != NULL && node_period_is_proof(period))
        capacity = occupancy->key == OCCUPANCY_BY_TYPE && slot->tres->kind == GRES_GPU
                       ? tres_set_count(period->gres, slot->tres)
                       : node_period_total(period, slot->tres->kind);
    int64_t rest = MAX(0, capacity - slot->held);
    OutageRange outages = outages_in(occupancy->outages, slot->node, (Window){occupancy->time, occupancy->time + 1});
    bool is_down = outages.first != outages.end;
    int64_t usable = period != NULL && !is_down ? MIN(rest, usable_on_node(occupancy, period, slot->tres->kind)) : 0;
    g_autoptr(GPtrArray) groups = groups_of(occupancy, slot, NULL);
    FOR_EACH_POINTER (OccupancyRow, row, groups) {
        row->capacity += capacity;
        row->capacity_unknown |= capacity == 0;
        *(is_down ? &row->down : &row->free) += rest;
        row->usable += usable;
    }
}

static int compare_rows(gconstpointer left, gconstpointer right)
{
    const OccupancyRow *a = *(const OccupancyRow *const *)left;
    const OccupancyRow *b = *(const OccupancyRow *const *)right;
    return a->name != b->name ? node_name_compare(a->name, b->name) : (int)a->kind - (int)b->kind;
}

const GPtrArray *occupancy_finish(Occupancy *occupancy)
{
    const GArray *periods = inventory_periods(occupancy->inventory);
    FOR_EACH (const NodePeriod, period, periods) {
        for (size_t k = 0; window_contains(period->window, occupancy->time) && k < period->gres->length; k++) {
            const TresCount *item = &period->gres->items[k];
            if (item->count > 0)
                slot_of(occupancy, period->node, item->tres->kind, item->tres->type);
        }
    }
    g_autoptr(GList) slots = g_hash_table_get_keys(occupancy->slots);
    for (const GList *slot = slots; slot != NULL; slot = slot->next)
        add_capacity(occupancy, slot->data);
    /* Jobs cannot all reach their maximum at once. */
    FOR_EACH_POINTER (OccupancyRow, row, occupancy->groups) {
        if (!row->capacity_unknown && row->held <= row->capacity)
            row->held_max = MIN(row->held_max, row->capacity);
    }
    g_ptr_array_sort(occupancy->groups, compare_rows);
    return occupancy->groups;
}
