/* usage_lines.c: the sums that a statement needs, and the lines that their groups become. */
#include "periods/grants.h"
#include "periods/records.h"
#include "periods/sums.h"
#include "report/statement/lines.h"
#include "usage/outages.h"

#include <string.h>

/* Where each key stands among a group's values. */
enum { AT_AWARD, AT_ACCOUNT, AT_USER, AT_MONTH, AT_BASIS };

void amounts_add(Amounts *amounts, const UsageGroup *group)
{
    Amounts more = {.weighted = group->weighted, .cost = group->cost, .card_hours = group->card_hours};
    for (GresKind kind = 0; kind < GRES_KIND_COUNT; kind++)
        more.seconds[kind] = group->held[kind].seconds;
    amounts_add_amounts(amounts, &more);
}

void amounts_add_amounts(Amounts *amounts, const Amounts *more)
{
    for (GresKind kind = 0; kind < GRES_KIND_COUNT; kind++)
        amounts->seconds[kind] += more->seconds[kind];
    amounts->weighted = charge_sum(amounts->weighted, more->weighted);
    amounts->cost = charge_sum(amounts->cost, more->cost);
    amounts->card_hours += more->card_hours;
}

UsageLine *usage_line_named(GHashTable *index, GPtrArray *lines, const char *name)
{
    UsageLine *line = g_hash_table_lookup(index, name);
    if (line == NULL) {
        line = g_new0(UsageLine, 1);
        line->name = name;
        g_hash_table_insert(index, (void *)name, line);
        g_ptr_array_add(lines, line);
    }
    return line;
}

GHashTable *statement_index_awards(const Statement *statement)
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
    g_autoptr(GHashTable) awards = statement_index_awards(statement);
    g_autoptr(GHashTable) months = add_months(statement);
    g_autoptr(GHashTable) accounts = g_hash_table_new(NULL, NULL);
    g_autoptr(GHashTable) users = g_hash_table_new(NULL, NULL);
    FOR_EACH_POINTER (const UsageGroup, group, groups) {
        const UsageValue *values = group->values;
        UsageLine *const lines[] = {g_hash_table_lookup(awards, values[AT_AWARD].name),
                                    g_hash_table_lookup(months, &values[AT_MONTH].time),
                                    usage_line_named(accounts, statement->accounts, values[AT_ACCOUNT].name),
                                    usage_line_named(users, statement->users, values[AT_USER].name)};
        for (size_t k = 0; k < G_N_ELEMENTS(lines); k++) {
            amounts_add(&lines[k]->amounts, group);
            lines[k]->jobs += group->counted.jobs;
        }
        ((AwardLine *)lines[0])->has_usage = true;
        amounts_add(&statement->total, group);
        statement->jobs += group->counted.jobs;
        statement->allocations += group->counted.allocations;
        statement->by_basis[values[AT_BASIS].basis] += group->held[GRES_GPU].seconds;
    }
}

int usage_lines_compare(const void *left, const void *right)
{
    const UsageLine *a = *(const UsageLine *const *)left;
    const UsageLine *b = *(const UsageLine *const *)right;
    for (size_t kind = 0; kind < GRES_KIND_COUNT; kind++)
        if (a->amounts.seconds[kind] != b->amounts.seconds[kind])
            return COMPARE(b->amounts.seconds[kind], a->amounts.seconds[kind]);
    return g_strcmp0(a->name, b->name);
}

/* `groups` are by award, and then by day if there are charts. */
static void add_draws(Statement *statement, const GPtrArray *groups, bool is_before)
{
    g_autoptr(GHashTable) awards = statement_index_awards(statement);
    FOR_EACH_POINTER (const UsageGroup, group, groups) {
        AwardLine *line = g_hash_table_lookup(awards, group->values[0].name);
        if (line == NULL || !award_line_has_grant(line))
            continue;
        Draw draw = usage_draw(group, line->award->unit);
        *(is_before ? &line->grant.used_before : &line->grant.used) += draw.amount;
        line->grant.doubtful_seconds += draw.doubtful_seconds;
        if (line->grant.slots != NULL)
            grant_add_to_chart(statement, &line->grant, group->values[1].time, exact_seconds(draw.amount));
    }
}

void grant_add_to_chart(const Statement *statement, GrantUse *grant, int64_t time, int64_t seconds)
{
    const Timeline *timeline = statement->grant_timeline;
    if (grant->slots != NULL)
        grant->slots[timeline_slot(timeline, CLAMP(time, timeline->edges[0], timeline->edges[timeline->count] - 1))] +=
            seconds;
}

Usage *statement_add_sum(GPtrArray *sums, const Statement *statement, UsageQuery query)
{
    query.calendar = statement->calendar;
    query.mig_shares = statement->settings->mig_shares;
    query.billing = statement->billing;
    if (window_seconds(query.filter.window) == 0)
        query.filter.window = statement->window;
    g_ptr_array_add(sums, usage_new(&query));
    return sums->pdata[sums->len - 1];
}

/* A statement with capacities adds two sums for the cluster's nodes to the same pass over its jobs. */
static void add_cluster(Statement *statement, Ledger *ledger, const Cluster *cluster, Window window, GPtrArray *sums)
{
    if (!statement_has_capacity(statement)) {
        sums_add_cached(sums, ledger, statement->selection->job_cache, cluster, window, statement->request.restated);
        return;
    }
    g_autoptr(GArray) events = period_events(ledger, cluster, statement->window, statement->request.restated);
    g_autoptr(GArray) reservations =
        period_reservations(ledger, cluster, statement->window, statement->request.restated);
    g_autoptr(GHashTable) outages = outages_by_node(events, reservations);
    UsageQuery by_node = {
        .keys = {KEY_NODE, KEY_TYPE}, .key_count = 2, .filter = statement->filter, .timeline = statement->timeline};
    Usage *used = statement_add_sum(sums, statement, by_node);
    by_node.keys[by_node.key_count++] = KEY_OUTAGE;
    by_node.filter.only_gpus = true;
    by_node.filter.outages = outages;
    Usage *used_while_down = statement_add_sum(sums, statement, by_node);
    sums_add_cluster(sums, ledger, cluster, window, statement->request.restated);
    statement_add_nodes(statement, ledger, cluster, outages, used, used_while_down);
    g_ptr_array_set_size(sums, (gint)sums->len - 2);
}

/* NULL if there are no grants, or no such time. `by_award`, unless NULL, is a sum that will do where there are no
 * charts. */
static Usage *add_grant_sum(GPtrArray *sums, const Statement *statement, Window window, Usage *by_award)
{
    FOR_EACH_POINTER (const AwardLine, line, statement->awards) {
        if (!award_line_has_grant(line) || window_seconds(window) == 0)
            continue;
        bool has_charts = line->grant.slots != NULL;
        const UsageQuery query = {.keys = {KEY_AWARD, KEY_DAY},
                                  .key_count = has_charts ? 2 : 1,
                                  .filter = {.window = window},
                                  .priced = true};
        return by_award != NULL && !has_charts ? by_award : statement_add_sum(sums, statement, query);
    }
    return NULL;
}

static void set_held(Statement *statement, Usage *sum)
{
    UsageGroup total = usage_total(sum);
    memcpy(statement->held, total.held, sizeof statement->held);
    statement->unknown_share_seconds = total.unknown_share_seconds;
}

void statement_add_usage(Statement *statement, Ledger *ledger, const GArray *clusters)
{
    const UsageQuery by_owner = {.keys = {[AT_AWARD] = KEY_AWARD,
                                          [AT_ACCOUNT] = KEY_ACCOUNT,
                                          [AT_USER] = KEY_USER,
                                          [AT_MONTH] = KEY_MONTH,
                                          [AT_BASIS] = KEY_BASIS},
                                 .key_count = AT_BASIS + 1,
                                 .filter = statement->filter,
                                 .priced = true,
                                 .counts_jobs = true};
    const UsageQuery by_rate = {.keys = {KEY_RATE, KEY_MULTIPLIER},
                                .key_count = 2,
                                .filter = statement->filter,
                                .priced = true,
                                .sums_rules = true,
                                .timeline = statement->timeline};
    /* A grant is used from its start, which can be long before the statement's. */
    const Window since_grants = {MAX(statement->grant_timeline->edges[0], statement->stored_before),
                                 statement->window.to};

    g_autoptr(GPtrArray) sums = g_ptr_array_new_with_free_func((GDestroyNotify)usage_free);
    Usage *owners = statement_add_sum(sums, statement, by_owner);
    Usage *rates = statement_add_sum(sums, statement, by_rate);
    Usage *drawn_before = add_grant_sum(sums, statement, (Window){since_grants.from, statement->window.from}, NULL);
    Usage *drawn = add_grant_sum(sums, statement, statement->window, owners);
    NodeBounds bounds = node_bounds_begin(statement, sums, true);
    g_autoptr(JobMix) mix = job_mix_new(statement, sums);
    FOR_EACH (const Cluster, cluster, clusters) {
        if (mix != NULL)
            job_mix_begin_cluster(mix, statement, cluster);
        add_cluster(statement, ledger, cluster, since_grants, sums);
    }

    add_owners(statement, usage_groups(owners));
    set_held(statement, owners);
    node_bounds_finish(&bounds, statement);
    statement_add_charges(statement, rates);
    if (mix != NULL)
        job_mix_finish(mix, statement);
    if (drawn_before != NULL)
        add_draws(statement, usage_groups(drawn_before), true);
    if (drawn != NULL)
        add_draws(statement, usage_groups(drawn), false);
}

void statement_add_headline_usage(Statement *statement, Ledger *ledger, const GArray *clusters)
{
    g_autoptr(GPtrArray) sums = g_ptr_array_new_with_free_func((GDestroyNotify)usage_free);
    const UsageQuery by_user = {{KEY_USER}, 1, .filter = statement->filter, .priced = true, .counts_jobs = true};
    Usage *users = statement_add_sum(sums, statement, by_user);
    NodeBounds bounds = node_bounds_begin(statement, sums, false);
    FOR_EACH (const Cluster, cluster, clusters)
        add_cluster(statement, ledger, cluster, statement->window, sums);
    g_autoptr(GHashTable) index = g_hash_table_new(NULL, NULL);
    FOR_EACH_POINTER (const UsageGroup, group, usage_groups(users)) {
        usage_line_named(index, statement->users, group->values[0].name);
        amounts_add(&statement->total, group);
        statement->jobs += group->counted.jobs;
    }
    set_held(statement, users);
    node_bounds_finish(&bounds, statement);
}

void statement_finish_names(Statement *statement)
{
    FOR_EACH_POINTER (UsageLine, line, statement->users)
        line->name = pseudonym_of_user(statement->pseudonyms, line->name);
    FOR_EACH_POINTER (UsageLine, line, statement->accounts)
        line->name = pseudonym_if_user(statement->pseudonyms, line->name);
    g_ptr_array_sort(statement->users, usage_lines_compare);
    g_ptr_array_sort(statement->accounts, usage_lines_compare);
}
