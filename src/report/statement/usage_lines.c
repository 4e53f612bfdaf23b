/* usage_lines.c: the sums that a statement needs, and the lines that their groups become. */
#include "periods/records.h"
#include "periods/sums.h"
#include "report/statement/lines.h"
#include "usage/outages.h"

#include <string.h>

/* Where each key stands among a group's values. */
enum { AT_AWARD, AT_ACCOUNT, AT_USER, AT_MONTH, AT_BASIS };

void amounts_add(Amounts *amounts, const UsageGroup *group)
{
    for (GresKind kind = 0; kind < GRES_KIND_COUNT; kind++)
        amounts->seconds[kind] += group->held[kind].seconds;
    amounts->weighted = charge_sum(amounts->weighted, group->weighted);
    amounts->cost = charge_sum(amounts->cost, group->cost);
}

/* Finds the line in `index`, or adds one of that size to both `index` and `lines`. */
static void *line_named(GHashTable *index, GPtrArray *lines, const char *name, size_t size)
{
    UsageLine *line = g_hash_table_lookup(index, name);
    if (line == NULL) {
        line = g_malloc0(size);
        line->name = name;
        g_hash_table_insert(index, (void *)name, line);
        g_ptr_array_add(lines, line);
    }
    return line;
}

static GHashTable *index_awards(const Statement *statement)
{
    GHashTable *index = g_hash_table_new(NULL, NULL);
    for (guint i = 0; i < statement->awards->len; i++)
        g_hash_table_insert(index, (void *)((UsageLine *)statement->awards->pdata[i])->name,
                            statement->awards->pdata[i]);
    return index;
}

/* Each month that the ledger covers any of gets a line, with usage or not. The others are unknown rather than zero.
 * Returns the lines by the start of their month. */
static GHashTable *add_months(Statement *statement)
{
    GHashTable *index = g_hash_table_new(g_int64_hash, g_int64_equal);
    const Timeline *timeline = statement->timeline;
    for (size_t slot = 0; slot < timeline->count; slot++) {
        int64_t month = calendar_period(statement->calendar, GRAIN_MONTH, timeline->edges[slot]).from;
        if (!timeline->covered[slot] || g_hash_table_contains(index, &month))
            continue;
        UsageLine *line = g_new0(UsageLine, 1);
        line->month = month;
        g_hash_table_insert(index, &line->month, line);
        g_ptr_array_add(statement->months, line);
    }
    return index;
}

static void add_owners(Statement *statement, const GPtrArray *groups)
{
    g_autoptr(GHashTable) awards = index_awards(statement);
    g_autoptr(GHashTable) months = add_months(statement);
    g_autoptr(GHashTable) accounts = g_hash_table_new(NULL, NULL);
    g_autoptr(GHashTable) users = g_hash_table_new(NULL, NULL);
    FOR_EACH_POINTER (const UsageGroup, group, groups) {
        const UsageValue *values = group->values;
        UsageLine *const lines[] = {
            g_hash_table_lookup(awards, values[AT_AWARD].name), g_hash_table_lookup(months, &values[AT_MONTH].time),
            line_named(accounts, statement->accounts, values[AT_ACCOUNT].name, sizeof(UsageLine)),
            line_named(users, statement->users, values[AT_USER].name, sizeof(UsageLine))};
        for (size_t k = 0; k < G_N_ELEMENTS(lines); k++) {
            amounts_add(&lines[k]->amounts, group);
            lines[k]->jobs += group->counted.jobs;
        }
        amounts_add(&statement->total, group);
        statement->jobs += group->counted.jobs;
        statement->allocations += group->counted.allocations;
        statement->by_basis[values[AT_BASIS].basis] += group->held[GRES_GPU].seconds;
    }
}

static int compare_lines(const void *left, const void *right)
{
    const UsageLine *a = *(const UsageLine *const *)left;
    const UsageLine *b = *(const UsageLine *const *)right;
    for (size_t kind = 0; kind < GRES_KIND_COUNT; kind++)
        if (a->amounts.seconds[kind] != b->amounts.seconds[kind])
            return COMPARE(b->amounts.seconds[kind], a->amounts.seconds[kind]);
    return g_strcmp0(a->name, b->name);
}

/* Seconds whose type is not proved are all put at their lowest possible rate, and then all at the highest. The
 * least also leaves out the seconds that jobs may not have held, and the most adds those that they may have. */
static ExactRange range_of(const Statement *statement, const GPtrArray *charges, bool of_cost)
{
    Exact proved = 0;
    int64_t open_seconds = 0;
    Decimal lowest = INT64_MAX;
    Decimal highest = 0;
    FOR_EACH_POINTER (const ChargeLine, charge, charges) {
        Decimal rate = of_cost ? charge->price : charge->weight;
        rate = MAX(rate, 0);
        int64_t seconds = charge->line.amounts.seconds[charge->tres->kind];
        if (charge->seconds_min < charge->seconds_max) {
            open_seconds += seconds - charge->seconds_min;
            seconds = charge->seconds_min;
            lowest = MIN(lowest, rate);
            highest = MAX(highest, rate);
        }
        proved += exact_product(seconds, rate);
    }
    int64_t fewest = open_seconds;
    int64_t most = open_seconds;
    for (const BoundedSeconds *held = statement->held; held < statement->held + GRES_KIND_COUNT; held++) {
        fewest -= held->seconds - held->min;
        most += held->max - held->seconds;
    }
    return (ExactRange){proved + exact_product(MAX(0, fewest), lowest), proved + exact_product(most, highest)};
}

/* Moves the charges that have usage to the statement: GPUs before shards and MPS, each in the order of the types. */
static void keep_charges(Statement *statement, GPtrArray *charges)
{
    for (GresKind kind = 0; kind < GRES_KIND_COUNT; kind++) {
        for (guint i = 0; i < statement->types->len; i++) {
            for (guint k = 0; k < charges->len; k++) {
                const ChargeLine *charge = charges->pdata[k];
                if (charge != NULL && charge->line.amounts.seconds[kind] > 0 &&
                    charge->line.name == ((const UsageLine *)statement->types->pdata[i])->name)
                    g_ptr_array_add(statement->charges, g_steal_pointer(&charges->pdata[k]));
            }
        }
    }
}

/* `groups` are by type and rate. */
static void add_types_and_charges(Statement *statement, const GPtrArray *groups)
{
    size_t slot_count = statement->timeline->count;
    g_autoptr(GHashTable) types = g_hash_table_new(NULL, NULL);
    g_autoptr(GPtrArray) charges = g_ptr_array_new_with_free_func(g_free);
    FOR_EACH_POINTER (const UsageGroup, group, groups) {
        const Rate *rate = group->values[1].rate;
        BoundedSeconds gpus = group->held[GRES_GPU];
        ChargeLine *charge = g_new(ChargeLine, 1);
        *charge = (ChargeLine){{.name = rate->tres->type},
                               rate->tres,
                               window_intersect(rate->window, statement->window),
                               rate->weight,
                               rate->price,
                               group->held[rate->tres->kind].min,
                               group->held[rate->tres->kind].max};
        amounts_add(&charge->line.amounts, group);
        g_ptr_array_add(charges, charge);

        TypeLine *type = line_named(types, statement->types, rate->tres->type, sizeof(TypeLine));
        amounts_add(&type->line.amounts, group);
        type->seconds_min += gpus.min;
        type->seconds_max += gpus.max;
        if (type->slots == NULL)
            type->slots = g_new0(int64_t, slot_count);
        for (size_t slot = 0; rate->tres->kind == GRES_GPU && slot < slot_count; slot++)
            type->slots[slot] += group->slots[slot];
    }
    g_ptr_array_sort(statement->types, compare_lines);
    statement->weighted_range = range_of(statement, charges, false);
    statement->cost_range = range_of(statement, charges, true);
    keep_charges(statement, charges);
}

/* `groups` are by award. */
static void add_grants(Statement *statement, const GPtrArray *groups)
{
    g_autoptr(GHashTable) awards = index_awards(statement);
    FOR_EACH_POINTER (const UsageGroup, group, groups) {
        AwardLine *line = g_hash_table_lookup(awards, group->values[0].name);
        if (line == NULL || line->used_slots == NULL)
            continue;
        line->used_to_date = group->held[GRES_GPU].seconds;
        memcpy(line->used_slots, group->slots, statement->grant_timeline->count * sizeof(int64_t));
    }
}

/* Keeps the result in `sums`. */
static Usage *add_sum(GPtrArray *sums, const Statement *statement, UsageQuery query)
{
    query.calendar = statement->calendar;
    query.billing = statement->billing;
    if (window_seconds(query.filter.window) == 0)
        query.filter.window = statement->window;
    g_ptr_array_add(sums, usage_new(&query));
    return sums->pdata[sums->len - 1];
}

/* The facility's statement adds two sums for the cluster's nodes to the same pass over its jobs. */
static void add_cluster(Statement *statement, Ledger *ledger, const Cluster *cluster, Window window, GPtrArray *sums)
{
    if (!statement_is_for_facility(statement)) {
        sums_add_cluster(sums, ledger, cluster, window, statement->request.restated);
        return;
    }
    g_autoptr(GArray) events = period_events(ledger, cluster, statement->window, statement->request.restated);
    g_autoptr(GArray) reservations =
        period_reservations(ledger, cluster, statement->window, statement->request.restated);
    g_autoptr(GHashTable) outages = outages_by_node(events, reservations);
    UsageQuery by_node = {.keys = {KEY_NODE, KEY_TYPE}, .key_count = 2, .timeline = statement->timeline};
    Usage *used = add_sum(sums, statement, by_node);
    by_node.filter = (UsageFilter){.only_gpus = true, .outages = outages};
    Usage *used_while_down = add_sum(sums, statement, by_node);
    sums_add_cluster(sums, ledger, cluster, window, statement->request.restated);
    statement_add_nodes(statement, ledger, cluster, outages, used, used_while_down);
    g_ptr_array_set_size(sums, (gint)sums->len - 2);
}

static bool has_grants(const Statement *statement)
{
    for (guint i = 0; i < statement->awards->len; i++) {
        if (((const AwardLine *)statement->awards->pdata[i])->used_slots != NULL)
            return true;
    }
    return false;
}

void statement_add_usage(Statement *statement, Ledger *ledger, const GArray *clusters)
{
    const UsageFilter in_scope = {.scope = statement->request.scope};
    const UsageQuery by_owner = {.keys = {[AT_AWARD] = KEY_AWARD,
                                          [AT_ACCOUNT] = KEY_ACCOUNT,
                                          [AT_USER] = KEY_USER,
                                          [AT_MONTH] = KEY_MONTH,
                                          [AT_BASIS] = KEY_BASIS},
                                 .key_count = AT_BASIS + 1,
                                 .filter = in_scope,
                                 .priced = true,
                                 .counts_jobs = true};
    const UsageQuery by_rate = {.keys = {KEY_TYPE, KEY_RATE},
                                .key_count = 2,
                                .filter = in_scope,
                                .priced = true,
                                .timeline = statement->timeline};
    /* A grant is used from its start, which can be long before the statement's. */
    const Window since_grants = {MAX(statement->grant_timeline->edges[0], statement->stored_before),
                                 statement->window.to};
    const UsageQuery by_grant = {.keys = {KEY_AWARD},
                                 .key_count = 1,
                                 .filter = {.window = since_grants, .only_gpus = true},
                                 .timeline = statement->grant_timeline};

    g_autoptr(GPtrArray) sums = g_ptr_array_new_with_free_func((GDestroyNotify)usage_free);
    Usage *owners = add_sum(sums, statement, by_owner);
    Usage *rates = add_sum(sums, statement, by_rate);
    Usage *grants = has_grants(statement) ? add_sum(sums, statement, by_grant) : NULL;
    FOR_EACH (const Cluster, cluster, clusters)
        add_cluster(statement, ledger, cluster, since_grants, sums);

    add_owners(statement, usage_groups(owners));
    UsageGroup total = usage_total(owners);
    memcpy(statement->held, total.held, sizeof statement->held);
    add_types_and_charges(statement, usage_groups(rates));
    if (grants != NULL)
        add_grants(statement, usage_groups(grants));
}

void statement_finish_names(Statement *statement)
{
    FOR_EACH_POINTER (UsageLine, line, statement->users)
        line->name = pseudonym_of_user(statement->pseudonyms, line->name);
    FOR_EACH_POINTER (UsageLine, line, statement->accounts)
        line->name = pseudonym_if_user(statement->pseudonyms, line->name);
    g_ptr_array_sort(statement->users, compare_lines);
    g_ptr_array_sort(statement->accounts, compare_lines);
}
