#include "base/strings.h"
#include "usage/sorted_groups.h"
#include "usage/usage_private.h"

#include <string.h>

/* How many groups a query that streams holds at a time. */
enum { HELD_GROUP_LIMIT = 65536 };

G_STATIC_ASSERT(sizeof(UsageValue) == sizeof(int64_t));

static guint group_hash(const void *key)
{
    const UsageGroup *group = key;
    uint64_t hash = 0;
    for (size_t i = 0; i < group->value_count; i++)
        hash = ((hash >> 32) ^ hash ^ (uint64_t)group->values[i].time) * UINT64_C(0x9e3779b97f4a7c15);
    return (guint)(hash >> 32);
}

static gboolean groups_equal(const void *left, const void *right)
{
    const UsageGroup *a = left, *b = right;
    return memcmp(a->values, b->values, a->value_count * sizeof(UsageValue)) == 0;
}

UsageGroup *usage_group_new(size_t value_count)
{
    UsageGroup *group = g_malloc0(sizeof(UsageGroup) + value_count * sizeof(UsageValue));
    group->value_count = value_count;
    return group;
}

void usage_group_add(UsageGroup *sum, const UsageGroup *more)
{
    for (GresKind kind = 0; kind < GRES_KIND_COUNT; kind++) {
        sum->held[kind].seconds += more->held[kind].seconds;
        sum->held[kind].min += more->held[kind].min;
        sum->held[kind].max += more->held[kind].max;
    }
    sum->gpu_equivalent_seconds += more->gpu_equivalent_seconds;
    sum->unknown_share_seconds += more->unknown_share_seconds;
    sum->measured_gpu_seconds += more->measured_gpu_seconds;
    sum->busy_gpu_seconds += more->busy_gpu_seconds;
    sum->weighted = charge_sum(sum->weighted, more->weighted);
    sum->card_hours += more->card_hours;
    sum->cost = charge_sum(sum->cost, more->cost);
    cpu_seconds_add(&sum->cpus, &more->cpus);
}

static void group_free(gpointer group)
{
    g_free(((UsageGroup *)group)->slots);
    g_free(group);
}

static void type_state_free(gpointer state)
{
    g_clear_pointer(&((TypeState *)state)->rates, g_array_unref);
    g_clear_pointer(&((TypeState *)state)->blocked_rates, g_array_unref);
    g_free(state);
}

static Billing *billing_claiming(GHashTable *accounts)
{
    Billing *billing = billing_new();
    Award *award = billing_add_award(billing, "subtree");
    g_autoptr(GList) names = g_hash_table_get_keys(accounts);
    for (const GList *name = names; name != NULL; name = name->next)
        g_ptr_array_add(award->accounts, (void *)intern_lower(name->data));
    return billing;
}

static void prepare_charges(Usage *usage)
{
    const UsageQuery *query = &usage->query;
    usage->needs_rates = query->priced || usage->has[KEY_RATE];
    usage->needs_award_details = usage->has[KEY_FUNDER] || usage->has[KEY_PI] || usage->has[KEY_LABEL];
    usage->rule_effects = rule_effects_new();
    if (!usage->needs_rates || !usage_query_takes_whole_jobs(query))
        return;
    for (GresKind kind = TRES_CPU; kind < TRES_KIND_COUNT; kind++) {
        g_autoptr(GArray) rates = billing_history_rates(query->billing, tres_get(kind, NULL));
        if (rates->len > 1 || g_array_index(rates, Rate, 0).weight != DECIMAL_NONE) {
            usage->whole_job_rates[kind] = g_steal_pointer(&rates);
            usage->charges_whole_jobs = true;
        }
    }
}

Usage *usage_new(const UsageQuery *query)
{
    Usage *usage = g_new0(Usage, 1);
    usage->query = *query;
    for (size_t i = 0; i < query->key_count; i++)
        usage->has[query->keys[i]] = true;
    usage->members = g_array_new(FALSE, FALSE, sizeof(GroupMember));
    usage->probe = usage_group_new(query->key_count);
    usage->handed_over = usage_group_new(0);
    usage->index = g_hash_table_new(group_hash, groups_equal);
    usage->groups = g_ptr_array_new_with_free_func(group_free);
    usage->sorted = query->streams ? sorted_groups_new(&usage->query) : NULL;
    g_assert(query->streams || !usage->has[KEY_JOB]);
    usage->job_count = job_count_new();
    for (GresKind kind = 0; kind < GRES_KIND_COUNT; kind++)
        usage->types[kind] = g_hash_table_new_full(NULL, NULL, NULL, type_state_free);
    prepare_charges(usage);
    if (query->filter.with_subaccounts && query->filter.accounts != NULL) {
        usage->subtree_billing = billing_claiming(query->filter.accounts);
        usage->subtree_history = billing_history_new(usage->subtree_billing);
    }
    return usage;
}

void usage_free(Usage *usage)
{
    g_array_unref(usage->members);
    g_free(usage->probe);
    g_free(usage->handed_over);
    g_clear_pointer(&usage->index, g_hash_table_unref);
    g_ptr_array_unref(usage->groups);
    g_clear_pointer(&usage->sorted, sorted_groups_free);
    job_count_free(usage->job_count);
    for (GresKind kind = 0; kind < GRES_KIND_COUNT; kind++)
        g_hash_table_unref(usage->types[kind]);
    for (GresKind kind = TRES_CPU; kind < TRES_KIND_COUNT; kind++)
        g_clear_pointer(&usage->whole_job_rates[kind], g_array_unref);
    g_hash_table_unref(usage->rule_effects);
    terms_finder_free(usage->own_finder);
    terms_finder_free(usage->subtree);
    billing_history_free(usage->subtree_history);
    billing_free(usage->subtree_billing);
    g_free(usage);
}

const UsageQuery *usage_query(const Usage *usage)
{
    return &usage->query;
}

bool usage_query_has(const UsageQuery *query, UsageKey key)
{
    for (size_t i = 0; i < query->key_count; i++) {
        if (query->keys[i] == key)
            return true;
    }
    return false;
}

bool usage_needs_steps(const Usage *usage)
{
    return usage->has[KEY_STEP] || usage->query.filter.without_steps;
}

bool usage_needs_labels(const Usage *usage)
{
    return usage->has[KEY_JOB] || usage->query.filter.jobs != NULL;
}

bool usage_needs_details(const Usage *usage)
{
    return usage->has[KEY_WCKEY] || usage_takes_every_job(usage) ||
           (usage->finder != NULL && terms_finder_needs_details(usage->finder));
}

bool usage_takes_every_job(const Usage *usage)
{
    return usage->query.counts_cpus || usage->charges_whole_jobs;
}

bool usage_query_takes_whole_jobs(const UsageQuery *query)
{
    const UsageFilter *filter = &query->filter;
    return !usage_query_has(query, KEY_NODE) && !usage_query_has(query, KEY_TYPE) &&
           !usage_query_has(query, KEY_STEP) && filter->nodes == NULL && filter->types == NULL &&
           filter->outages == NULL && !filter->without_steps;
}

/* Both node and type must be keys. A wider group has tighter bounds than its daily sums would add up to. */
bool usage_takes_daily_sums(const Usage *usage)
{
    const bool *has = usage->has;
    size_t coarse_keys = (size_t)has[KEY_CLUSTER] + has[KEY_DAY] + has[KEY_MONTH];
    return has[KEY_NODE] && has[KEY_TYPE] && usage->query.key_count == 2 + coarse_keys && !usage->query.priced &&
           !usage->query.counts_jobs && usage->query.timeline == NULL && !usage_filter_needs_jobs(&usage->query.filter);
}

void usage_begin_cluster(Usage *usage, const Cluster *cluster, const GArray *parents)
{
    usage->current[KEY_CLUSTER].name = cluster->name;
    usage_change_accounts(usage, cluster, parents);
}

bool usage_end_cluster(Usage *usage, GError **error)
{
    return job_count_finish(usage->job_count, error);
}

void usage_change_accounts(Usage *usage, const Cluster *cluster, const GArray *parents)
{
    usage->finder = NULL;
    g_clear_pointer(&usage->own_finder, terms_finder_free);
    g_clear_pointer(&usage->subtree, terms_finder_free);
    if (usage->needs_rates || usage->needs_award_details || usage->has[KEY_AWARD] ||
        usage->query.filter.awards != NULL || !award_scope_is_all(usage->query.filter.scope)) {
        if (usage->lent_finder == NULL)
            usage->own_finder = terms_finder_new(usage->query.billing, cluster, parents);
        usage->finder = usage->lent_finder != NULL ? usage->lent_finder : usage->own_finder;
    }
    if (usage->subtree_history != NULL)
        usage->subtree = terms_finder_new(usage->subtree_history, cluster, parents);
}

void usage_lend_finder(Usage *usage, TermsFinder *finder)
{
    usage->lent_finder = finder;
}

void usage_hand_over(Usage *usage)
{
    FOR_EACH_POINTER (const UsageGroup, group, usage->groups) {
        usage_group_add(usage->handed_over, group);
        sorted_groups_add(usage->sorted, usage->has[KEY_JOB] ? &usage->row : NULL, group);
    }
    if (usage->index != NULL && g_hash_table_size(usage->index) > 0)
        g_hash_table_remove_all(usage->index);
    g_ptr_array_set_size(usage->groups, 0);
}

/* The first group is not in the index. With KEY_JOB it is mostly the only one, and an index costs more than it does. */
static UsageGroup *find_group(const Usage *usage)
{
    if (usage->groups->len == 0)
        return NULL;
    UsageGroup *first = usage->groups->pdata[0];
    return groups_equal(first, usage->probe) ? first : g_hash_table_lookup(usage->index, usage->probe);
}

UsageGroup *usage_current_group(Usage *usage)
{
    size_t count = usage->query.key_count;
    for (size_t i = 0; i < count; i++)
        usage->probe->values[i] = usage->current[usage->query.keys[i]];
    UsageGroup *group = find_group(usage);
    if (group != NULL)
        return group;
    if (usage->sorted != NULL && usage->groups->len == HELD_GROUP_LIMIT)
        usage_hand_over(usage);
    group = usage->probe;
    group->slots = usage->query.timeline != NULL ? g_new0(int64_t, usage->query.timeline->count) : NULL;
    usage->probe = usage_group_new(count);
    if (usage->groups->len > 0)
        g_hash_table_add(usage->index, group);
    g_ptr_array_add(usage->groups, group);
    return group;
}

TypeState *usage_type_state(Usage *usage, GresKind kind, const char *type)
{
    TypeState *state = g_hash_table_lookup(usage->types[kind], type);
    if (state != NULL)
        return state;
    GHashTable *shares = usage->query.mig_shares;
    state = g_new0(TypeState, 1);
    state->seen = (TypeSeen){
        .tres = tres_get(kind, type),
        .card_share = mig_share(shares, type),
        .share_is_configured = shares != NULL && g_hash_table_contains(shares, type),
    };
    if (usage->needs_rates)
        state->rates = billing_history_rates(usage->query.billing, state->seen.tres);
    g_hash_table_insert(usage->types[kind], (void *)type, state);
    return state;
}

static int group_compare(const void *left, const void *right, void *context)
{
    const UsageGroup *a = *(UsageGroup *const *)left, *b = *(UsageGroup *const *)right;
    const UsageQuery *query = context;
    int result = 0;
    for (size_t i = 0; i < query->key_count && result == 0; i++)
        result = usage_value_compare(query->keys[i], a->values[i], b->values[i]);
    return result;
}

const GPtrArray *usage_groups(Usage *usage)
{
    if (usage->index != NULL) {
        g_clear_pointer(&usage->index, g_hash_table_unref);
        g_ptr_array_sort_with_data(usage->groups, group_compare, &usage->query);
    }
    return usage->groups;
}

SortedGroups *usage_sorted_groups(Usage *usage)
{
    usage_groups(usage);
    usage_hand_over(usage);
    return usage->sorted;
}

UsageGroup usage_total(Usage *usage)
{
    UsageGroup total = *usage->handed_over;
    const GPtrArray *groups = usage_groups(usage);
    FOR_EACH_POINTER (const UsageGroup, group, groups)
        usage_group_add(&total, group);
    const UsageFilter *filter = &usage->query.filter;
    bool takes_whole_jobs =
        filter->nodes == NULL && filter->types == NULL && filter->outages == NULL && !filter->without_steps;
    for (GresKind kind = 0; kind < GRES_KIND_COUNT; kind++) {
        Margin margin = takes_whole_jobs ? usage->total_margins[kind] : (Margin){0, 0};
        total.held[kind].min = total.held[kind].seconds - margin.below;
        total.held[kind].max = total.held[kind].seconds + margin.above;
    }
    return total;
}

GHashTable *usage_rule_effects(const Usage *usage)
{
    return usage->rule_effects;
}

int64_t usage_uncounted_jobs(const Usage *usage)
{
    return usage->uncounted_jobs;
}

static int type_compare(const void *a, const void *b)
{
    return tres_compare(((const TypeSeen *)a)->tres, ((const TypeSeen *)b)->tres);
}

GArray *usage_types(const Usage *usage)
{
    GArray *types = g_array_new(FALSE, FALSE, sizeof(TypeSeen));
    for (GresKind kind = 0; kind < GRES_KIND_COUNT; kind++) {
        g_autoptr(GList) states = g_hash_table_get_values(usage->types[kind]);
        for (const GList *state = states; state != NULL; state = state->next)
            g_array_append_val(types, ((const TypeState *)state->data)->seen);
    }
    g_array_sort(types, type_compare);
    return types;
}
