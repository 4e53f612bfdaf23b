#include "periods/terms.h"

#include "base/number_text.h"
#include "periods/sums.h"

#include <jansson.h>

static BillingHistory *history_of(Ledger *ledger, const GArray *closings, const Billing *configured, GError **error)
{
    g_autoptr(BillingHistory) history = billing_history_new(configured);
    FOR_EACH (const Closing, closing, closings) {
        Billing *billing = billing_from_text(closing->billing, error);
        if (billing == NULL) {
            g_prefix_error(error, "period %s: ", closing->label);
            return NULL;
        }
        billing_history_add_closed(history, closing->window, billing);
    }
    return ledger_check(ledger, error) ? g_steal_pointer(&history) : NULL;
}

BillingHistory *terms_history(Ledger *ledger, const Billing *configured, GError **error)
{
    g_autoptr(GArray) closings = ledger_closings(ledger, ALL_TIME);
    return history_of(ledger, closings, configured, error);
}

static int compare_starts(const void *a, const void *b)
{
    return COMPARE(((const Closing *)a)->window.from, ((const Closing *)b)->window.from);
}

BillingHistory *terms_history_before(Ledger *ledger, const Closing *close, const Billing *own, GError **error)
{
    g_autoptr(GArray) in_force = g_array_new(FALSE, FALSE, sizeof(Closing));
    g_autoptr(GArray) chain = ledger_closing_chain(ledger);
    FOR_EACH (const Closing, link, chain) {
        const Closing *reopening = chain_link_for(chain, link, LINK_REOPENING);
        if (link->kind == LINK_CLOSE && link->id < close->id && (reopening == NULL || reopening->id > close->id))
            g_array_append_val(in_force, *link);
    }
    g_array_sort(in_force, compare_starts);
    return history_of(ledger, in_force, own, error);
}

static bool charges_equal(Charge a, Charge b)
{
    return a.amount == b.amount && a.charged_seconds == b.charged_seconds;
}

/* The groups are by award, account and rate. */
static bool same_line(const UsageGroup *a, const UsageGroup *b)
{
    const Rate *ours = a->values[2].rate, *theirs = b->values[2].rate;
    return a->values[0].name == b->values[0].name && a->values[1].name == b->values[1].name &&
           ours->tres == theirs->tres && ours->is_blocked == theirs->is_blocked;
}

/* Adds up the groups from `*next` on that differ only in their rate's dates, and moves past them. */
static UsageGroup take_line(const GPtrArray *groups, guint *next)
{
    UsageGroup sum = {0};
    for (const UsageGroup *first = groups->pdata[*next]; *next < groups->len && same_line(first, groups->pdata[*next]);
         ++*next) {
        const UsageGroup *group = groups->pdata[*next];
        for (GresKind kind = 0; kind < GRES_KIND_COUNT; kind++)
            sum.held[kind].seconds += group->held[kind].seconds;
        sum.weighted = charge_sum(sum.weighted, group->weighted);
        sum.cost = charge_sum(sum.cost, group->cost);
    }
    return sum;
}

static bool sums_equal(Usage *left, Usage *right)
{
    const GPtrArray *ours = usage_groups(left);
    const GPtrArray *theirs = usage_groups(right);
    guint i = 0, k = 0;
    while (i < ours->len && k < theirs->len) {
        if (!same_line(ours->pdata[i], theirs->pdata[k]))
            return false;
        UsageGroup a = take_line(ours, &i), b = take_line(theirs, &k);
        if (memcmp(a.held, b.held, sizeof a.held) != 0 || !charges_equal(a.weighted, b.weighted) ||
            !charges_equal(a.cost, b.cost))
            return false;
    }
    return i == ours->len && k == theirs->len;
}

/* The caller frees it. */
static char *changed_grant(const TermsQuestion *question, const Billing *closed, Window window)
{
    FOR_EACH (const Award, award, closed->awards) {
        const Award *today = billing_find_award(question->configured, award->id);
        if (today != NULL &&
            (today->granted != award->granted || !g_str_equal(grant_key(today->unit), grant_key(award->unit))) &&
            window_overlap(award->window, window) > 0 && award_scope_includes(question->scope, award))
            return g_strdup_printf("another grant for %s", award->id);
    }
    return NULL;
}

static bool same_adjustments(const TermsQuestion *question, const BillingHistory *configured, Window window)
{
    g_autoptr(GPtrArray) then = billing_history_adjustments(question->history, question->scope, window);
    g_autoptr(GPtrArray) now = billing_history_adjustments(configured, question->scope, window);
    for (guint i = 0; then->len == now->len && i < then->len; i++) {
        const Adjustment *a = then->pdata[i], *b = now->pdata[i];
        if (a->award != b->award || memcmp(a->amounts, b->amounts, sizeof a->amounts) != 0)
            return false;
    }
    return then->len == now->len;
}

static NumberText charge_text(Charge charge)
{
    return charge_applies(charge) ? text_decimal(exact_round(charge.amount), 2, true) : (NumberText){"none"};
}

/* The caller frees it. */
static char *describe_sums(Usage *as_closed, Usage *as_configured)
{
    UsageGroup then = usage_total(as_closed), now = usage_total(as_configured);
    if (then.held[GRES_GPU].seconds != now.held[GRES_GPU].seconds)
        return g_strdup_printf("%s GPU-hours in place of %s", text_hours(now.held[GRES_GPU].seconds).text,
                               text_hours(then.held[GRES_GPU].seconds).text);
    if (!g_str_equal(charge_text(then.cost).text, charge_text(now.cost).text))
        return g_strdup_printf("a cost of %s in place of %s", charge_text(now.cost).text, charge_text(then.cost).text);
    if (!g_str_equal(charge_text(then.weighted).text, charge_text(now.weighted).text))
        return g_strdup_printf("weighted hours of %s in place of %s", charge_text(now.weighted).text,
                               charge_text(then.weighted).text);
    return g_strdup("the same totals, divided differently among awards, accounts or types");
}

char *terms_difference(Ledger *ledger, const TermsQuestion *question, Window window)
{
    int64_t until = TIME_MAX;
    const Billing *closed = billing_history_at(question->history, window.from, &until);
    if (question->job_cache != NULL ? job_cache_same_terms(question->job_cache, closed, question->configured, window)
                                    : billing_same_within(closed, question->configured, window))
        return NULL;

    g_autoptr(BillingHistory) configured = billing_history_new(question->configured);
    if (question->part == NULL && !same_adjustments(question, configured, window))
        return g_strdup("other adjustments");
    UsageQuery query = {.keys = {KEY_AWARD, KEY_ACCOUNT, KEY_RATE},
                        .key_count = 3,
                        .filter = question->part != NULL ? *question->part : (UsageFilter){.scope = question->scope},
                        .calendar = question->calendar,
                        .billing = question->history,
                        .priced = true};
    g_autoptr(GPtrArray) sums = g_ptr_array_new_with_free_func((GDestroyNotify)usage_free);
    g_ptr_array_add(sums, usage_new(&query));
    query.billing = configured;
    g_ptr_array_add(sums, usage_new(&query));
    FOR_EACH (const Cluster, cluster, question->clusters)
        sums_add_cached(sums, ledger, question->job_cache, cluster, window, false);
    if (!sums_equal(sums->pdata[0], sums->pdata[1]))
        return describe_sums(sums->pdata[0], sums->pdata[1]);
    if (closed->currency != question->configured->currency && charge_applies(usage_total(sums->pdata[0]).cost))
        return g_strdup("another currency");
    return question->part == NULL ? changed_grant(question, closed, window) : NULL;
}

const char *mig_shares_to_text(GHashTable *shares)
{
    if (shares == NULL || g_hash_table_size(shares) == 0)
        return NULL;
    json_t *object = json_object();
    g_autoptr(GList) types = g_hash_table_get_keys(shares);
    for (const GList *type = types; type != NULL; type = type->next)
        json_object_set_new(object, type->data, json_real(*(const double *)g_hash_table_lookup(shares, type->data)));
    g_autofree char *text = json_dumps(object, JSON_COMPACT | JSON_SORT_KEYS);
    json_decref(object);
    return g_intern_string(text);
}

GHashTable *mig_shares_from_text(const char *text)
{
    GHashTable *shares = g_hash_table_new_full(NULL, NULL, NULL, g_free);
    json_t *object = text != NULL ? json_loads(text, 0, NULL) : NULL;
    for (void *at = json_object_iter(object); at != NULL; at = json_object_iter_next(object, at)) {
        double *share = g_new(double, 1);
        *share = json_number_value(json_object_iter_value(at));
        g_hash_table_insert(shares, (void *)g_intern_string(json_object_iter_key(at)), share);
    }
    json_decref(object);
    return shares;
}
