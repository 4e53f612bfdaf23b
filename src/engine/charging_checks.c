#include "engine/charging_checks.h"

#include "base/windows.h"
#include "engine/checks.h"
#include "ledger/facts/accounts.h"
#include "ledger/facts/clusters.h"
#include "ledger/jobs.h"
#include "periods/grants.h"
#include "periods/sums.h"
#include "periods/terms.h"
#include "usage/rule_text.h"

enum { RECENT_SECONDS = 35 * DAY_SECONDS, NEARLY_USED_PERCENT = 90 };

typedef struct {
    const EngineSettings *settings;
    Ledger *ledger;
    const GArray *clusters;
    Window covered; /* from the first to the last covered moment of any cluster */
    GPtrArray *findings;
} Check;

/* An award that ended long ago would make each night's work grow with history. */
static bool is_watched(const Check *check, const Award *award)
{
    return award->window.to > check->covered.to - RECENT_SECONDS && award->window.from < check->covered.to;
}

static void judge_grant(const Check *check, const Award *award, Exact used)
{
    static const char *const units[CONFIGURED_UNIT_COUNT] = {" GPU-hours", " weighted hours", ""};
    Exact granted = exact_product(HOUR_SECONDS, award->granted);
    /* Sevenths of a card do not add up to exactly one, so both are rounded first. */
    int64_t seconds = exact_seconds(used), limit = exact_seconds(granted);
    if (seconds <= 0 || (Exact)seconds * 100 < (Exact)limit * NEARLY_USED_PERCENT)
        return;
    bool is_used_up = seconds >= limit;
    finding_advise(
        findings_add(check->findings, finding_kind(is_used_up ? FINDING_GRANT_USED_UP : FINDING_GRANT_NEARLY_USED),
                     award->id, NO_TIME, 0, "award %s has used %s of its %s: %s of %s%s", award->id,
                     is_used_up ? "100% or more" : "90% or more", award->unit == UNIT_MONEY ? "budget" : "grant",
                     text_decimal(exact_round(used), 2, true).text, text_decimal(exact_round(granted), 2, true).text,
                     units[award->unit]),
        NULL);
}

static void check_grants(const Check *check, const BillingHistory *history)
{
    const GArray *awards = check->settings->terms.billing->awards;
    g_autofree Exact *used = g_new0(Exact, awards->len);
    g_autoptr(GHashTable) watched = g_hash_table_new(NULL, NULL);
    Window since = {check->covered.to, check->covered.to};
    FOR_EACH (Award, award, awards) {
        if (award->granted != DECIMAL_NONE && is_watched(check, award) &&
            !billing_history_mixes_budget(history, award, check->covered, check->settings->terms.billing->currency)) {
            g_hash_table_insert(watched, (void *)award->id, award);
            since.from = MIN(since.from, award->window.from);
        }
    }
    if (g_hash_table_size(watched) == 0)
        return;
    g_autoptr(GPtrArray) sums = g_ptr_array_new_with_free_func((GDestroyNotify)usage_free);
    g_ptr_array_add(sums, usage_new(&(UsageQuery){.keys = {KEY_AWARD},
                                                  .key_count = 1,
                                                  .calendar = check->settings->calendar,
                                                  .mig_shares = check->settings->terms.mig_shares,
                                                  .billing = history,
                                                  .priced = true}));
    FOR_EACH (const Cluster, cluster, check->clusters)
        sums_add_cluster(sums, check->ledger, cluster, since, false);
    const Award *first = &g_array_index(awards, Award, 0);
    const GPtrArray *groups = usage_groups(sums->pdata[0]);
    FOR_EACH_POINTER (const UsageGroup, group, groups) {
        const Award *award = g_hash_table_lookup(watched, group->values[0].name);
        if (award != NULL)
            used[award - first] += usage_draw(group, award->unit).amount;
    }
    g_autoptr(GPtrArray) adjustments =
        billing_history_adjustments(history, (AwardScope){0}, (Window){0, check->covered.to});
    FOR_EACH_POINTER (const Adjustment, adjustment, adjustments) {
        const Award *award = g_hash_table_lookup(watched, adjustment->award);
        if (award != NULL)
            used[award - first] += exact_product(HOUR_SECONDS, adjustment->amounts[award->unit]);
    }
    for (guint i = 0; i < awards->len; i++)
        judge_grant(check, first + i, used[i]);
}

/* A rule or an award for which no job has been found yet. */
typedef struct {
    const char *text; /* interned */
    JobMatch match;   /* its lists are borrowed */
    const char *cluster;
} Unmatched;

typedef struct {
    GArray *unmatched;
    TermsFinder *finder;
    GHashTable *seen; /* JobClass */
} RuleSearch;

static GArray *list_rules(const Check *check)
{
    const Billing *billing = check->settings->terms.billing;
    GArray *rules = g_array_new(FALSE, FALSE, sizeof(Unmatched));
    FOR_EACH (const Rule, rule, billing->rules) {
        Unmatched item = {describe_rule(rule, NULL, true), rule->match, rule->cluster};
        item.match.names[TRAIT_STATE] = NULL; /* it cannot be misspelt, and may well be rare */
        g_array_append_val(rules, item);
    }
    FOR_EACH (const Award, award, billing->awards) {
        if (!job_match_narrows(&award->narrowing) || !is_watched(check, award))
            continue;
        Unmatched item = {NULL, award->narrowing, award->cluster};
        item.match.names[TRAIT_ACCOUNT] = award->accounts;
        g_autofree char *jobs = describe_match(&item.match, award->cluster, NULL, true);
        g_autofree char *text = g_strdup_printf("Award %s for %s", award->id, jobs);
        item.text = g_intern_string(text);
        g_array_append_val(rules, item);
    }
    return rules;
}

static void strike_matching(const Job *job, Window counted, void *context)
{
    const RuleSearch *search = context;
    JobClass *jobs = terms_finder_class(search->finder, job);
    for (guint i = g_hash_table_add(search->seen, jobs) ? search->unmatched->len : 0; i-- > 0;) {
        const Unmatched *rule = &g_array_index(search->unmatched, Unmatched, i);
        if (terms_finder_matches(search->finder, jobs, &rule->match, rule->cluster, counted.from))
            g_array_remove_index_fast(search->unmatched, i);
    }
}

/* Goes back in time, since most rules match some job of the last days. */
static void search_jobs(const Check *check, Window window, GArray *unmatched)
{
    g_autoptr(BillingHistory) configured = billing_history_new(check->settings->terms.billing);
    FOR_EACH (const Cluster, cluster, check->clusters) {
        Cluster with_cpus = cluster_with_cpus(cluster);
        g_autoptr(GArray) parents = ledger_account_parents(check->ledger, cluster);
        g_autoptr(TermsFinder) finder = terms_finder_new(configured, cluster, parents);
        g_autoptr(GHashTable) seen = g_hash_table_new(NULL, NULL);
        const int64_t step = (int64_t)7 * DAY_SECONDS;
        for (int64_t end = window.to; end > window.from && unmatched->len > 0; end -= step)
            ledger_visit_stored_jobs(check->ledger, &with_cpus, 0, (Window){MAX(end - step, window.from), end},
                                     JOB_DETAILS, strike_matching, &(RuleSearch){unmatched, finder, seen});
    }
}

static void report_unmatched(const Check *check, const Unmatched *rule)
{
    finding_advise(findings_add(check->findings, finding_kind(FINDING_RULE_MATCHES_NOTHING), rule->text, NO_TIME, 0,
                                "no job in the ledger matches this: %s", rule->text),
                   NULL);
}

static void check_rules(const Check *check, bool is_full)
{
    g_autoptr(GArray) unmatched = list_rules(check);
    if (unmatched->len == 0)
        return;
    const int64_t recent = MAX(check->covered.from, check->covered.to - RECENT_SECONDS);
    search_jobs(check, (Window){recent, check->covered.to}, unmatched);
    g_autoptr(GArray) known = ledger_findings(
        check->ledger, &(FindingFilter){FINDING_UNRESOLVED, .id = finding_kind(FINDING_RULE_MATCHES_NOTHING)->id});
    g_autoptr(GHashTable) subjects = g_hash_table_new(g_str_hash, g_str_equal);
    FOR_EACH (const StoredFinding, stored, known)
        g_hash_table_add(subjects, stored->finding.subject);
    for (guint i = is_full ? 0 : unmatched->len; i-- > 0;) {
        if (g_hash_table_contains(subjects, g_array_index(unmatched, Unmatched, i).text)) {
            report_unmatched(check, &g_array_index(unmatched, Unmatched, i));
            g_array_remove_index_fast(unmatched, i);
        }
    }
    search_jobs(check, (Window){check->covered.from, recent}, unmatched);
    FOR_EACH (const Unmatched, rule, unmatched)
        report_unmatched(check, rule);
}

bool check_charging(const EngineSettings *settings, Ledger *ledger, bool is_full, GError **error)
{
    g_autoptr(GArray) clusters = ledger_clusters(ledger);
    g_autoptr(GArray) covered = windows_new(NO_TIME);
    FOR_EACH (const Cluster, cluster, clusters) {
        g_autoptr(GArray) own = ledger_coverage(ledger, cluster, ALL_TIME);
        windows_add(covered, windows_extent(own));
    }
    g_autoptr(GPtrArray) findings = findings_new();
    const Check check = {settings, ledger, clusters, windows_extent(covered), findings};
    if (covered->len > 0 && settings->terms.billing->awards->len > 0) {
        g_autoptr(BillingHistory) history = terms_history(ledger, settings->terms.billing, error);
        if (history == NULL)
            return false;
        check_grants(&check, history);
    }
    if (covered->len > 0)
        check_rules(&check, is_full);
    replace_site_findings(settings, ledger, SCOPE_CHARGING, findings);
    return true;
}
