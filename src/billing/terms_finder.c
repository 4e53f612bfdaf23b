#include "billing/terms_finder.h"

#include "base/strings.h"
#include "model/cluster_choice.h"

/* Two moves of accounts that one run sees together can leave a loop in the tree. This ends the walk up it. */
enum { ACCOUNT_DEPTH_LIMIT = 256 };

struct JobClass {
    const char *traits[TRAIT_COUNT]; /* apart from the account, NULL for a name that no term mentions */
    GArray *answers;                 /* the JobTerms given so far */
};

struct TermsFinder {
    const BillingHistory *history;
    Cluster cluster;
    GHashTable *parents;                /* account to its AccountParent elements, by time */
    GHashTable *mentioned[TRAIT_COUNT]; /* the names in any term; NULL if there are none */
    GHashTable *claims;                 /* a Billing to a table from an account to the awards that name it */
    GHashTable *classes;
    bool has_bundles;
};

/* An account and its ancestors, the nearest first. */
typedef struct {
    const char *accounts[ACCOUNT_DEPTH_LIMIT];
    size_t count;
} Lineage;

static guint class_hash(const void *key)
{
    uint64_t hash = 0;
    for (Trait trait = 0; trait < TRAIT_COUNT; trait++)
        hash = hash * 31 + (uintptr_t)((const JobClass *)key)->traits[trait];
    return (guint)(hash * UINT64_C(0x9e3779b97f4a7c15) >> 32);
}

static gboolean classes_equal(const void *left, const void *right)
{
    const JobClass *a = left, *b = right;
    return memcmp(a->traits, b->traits, sizeof a->traits) == 0;
}

static void class_free(void *data)
{
    JobClass *jobs = data;
    FOR_EACH (JobTerms, terms, jobs->answers)
        g_clear_pointer(&terms->factors, g_ptr_array_unref);
    g_array_unref(jobs->answers);
    g_free(jobs);
}

static void note_names(TermsFinder *finder, const JobMatch *match)
{
    for (Trait trait = 0; trait < TRAIT_ACCOUNT; trait++) {
        for (guint i = 0; match->names[trait] != NULL && i < match->names[trait]->len; i++) {
            if (finder->mentioned[trait] == NULL)
                finder->mentioned[trait] = g_hash_table_new(caseless_hash, caseless_equal);
            g_hash_table_add(finder->mentioned[trait], match->names[trait]->pdata[i]);
        }
    }
}

static void index_terms(TermsFinder *finder, const Billing *billing)
{
    GHashTable *claims = array_table_new();
    g_hash_table_insert(finder->claims, (void *)billing, claims);
    FOR_EACH (const Award, award, billing->awards) {
        if (award->cluster != NULL && !cluster_has_had_name(&finder->cluster, award->cluster))
            continue;
        note_names(finder, &award->narrowing);
        FOR_EACH_POINTER (const char, account, award->accounts)
            g_array_append_vals(array_table_get(claims, account, sizeof(void *)), &award, 1);
    }
    FOR_EACH (const Rule, rule, billing->rules) {
        note_names(finder, &rule->match);
        finder->has_bundles |= rule_is_bundle(rule);
    }
}

TermsFinder *terms_finder_new(const BillingHistory *history, const Cluster *cluster, const GArray *parents)
{
    TermsFinder *finder = g_new(TermsFinder, 1);
    *finder = (TermsFinder){history, *cluster, array_table_new(),
                            .claims = g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)g_hash_table_unref),
                            .classes = g_hash_table_new_full(class_hash, classes_equal, class_free, NULL)};
    for (guint i = 0; i < parents->len; i++) {
        AccountParent step = g_array_index(parents, AccountParent, i);
        step.parent = intern_lower(step.parent);
        g_array_append_val(array_table_get(finder->parents, intern_lower(step.account), sizeof step), step);
    }
    g_autoptr(GPtrArray) all = billing_history_all(history);
    FOR_EACH_POINTER (const Billing, billing, all)
        index_terms(finder, billing);
    return finder;
}

void terms_finder_free(TermsFinder *finder)
{
    if (finder == NULL)
        return;
    g_hash_table_unref(finder->parents);
    for (Trait trait = 0; trait < TRAIT_COUNT; trait++)
        g_clear_pointer(&finder->mentioned[trait], g_hash_table_unref);
    g_hash_table_unref(finder->claims);
    g_hash_table_unref(finder->classes);
    g_free(finder);
}

bool terms_finder_needs_details(const TermsFinder *finder)
{
    return finder->has_bundles || finder->mentioned[TRAIT_WCKEY] != NULL || finder->mentioned[TRAIT_COMMENT] != NULL;
}

JobClass *terms_finder_class(TermsFinder *finder, const Job *job)
{
    JobClass wanted = {.traits[TRAIT_ACCOUNT] = job->account};
    for (Trait trait = 0; trait < TRAIT_ACCOUNT; trait++) {
        const char *name = finder->mentioned[trait] != NULL ? job_trait(job, trait) : NULL;
        wanted.traits[trait] = name != NULL ? g_hash_table_lookup(finder->mentioned[trait], name) : NULL;
    }
    JobClass *jobs = g_hash_table_lookup(finder->classes, &wanted);
    if (jobs == NULL) {
        jobs = g_new(JobClass, 1);
        *jobs = wanted;
        jobs->answers = g_array_new(FALSE, FALSE, sizeof(JobTerms));
        g_hash_table_add(finder->classes, jobs);
    }
    return jobs;
}

static const char *parent_at(const TermsFinder *finder, const char *account, int64_t time, int64_t *until)
{
    const GArray *steps = g_hash_table_lookup(finder->parents, account);
    const char *parent = NULL;
    for (guint i = 0; steps != NULL && i < steps->len; i++) {
        const AccountParent *step = &g_array_index(steps, AccountParent, i);
        if (i > 0 && step->since > time) {
            *until = MIN(*until, step->since);
            break;
        }
        parent = step->parent;
    }
    return parent;
}

static void trace_lineage(const TermsFinder *finder, const char *account, int64_t time, int64_t *until,
                          Lineage *lineage)
{
    account = intern_lower(account); /* a job's row can keep the letter case in which it was typed */
    for (lineage->count = 0; account != NULL && lineage->count < ACCOUNT_DEPTH_LIMIT; lineage->count++) {
        lineage->accounts[lineage->count] = account;
        account = parent_at(finder, account, time, until);
    }
}

static bool matches(const TermsFinder *finder, const JobClass *jobs, const Lineage *lineage, const JobMatch *match,
                    const char *cluster)
{
    for (Trait trait = 0; trait < TRAIT_ACCOUNT; trait++) {
        if (match->names[trait] != NULL && !job_match_takes(match, trait, jobs->traits[trait]))
            return false;
    }
    bool has_account = match->names[TRAIT_ACCOUNT] == NULL;
    for (size_t i = 0; !has_account && i < lineage->count; i++)
        has_account = job_match_takes(match, TRAIT_ACCOUNT, lineage->accounts[i]);
    return has_account && (cluster == NULL || cluster_has_had_name(&finder->cluster, cluster));
}

/* Pointers to the awards that name the account itself, or NULL. */
static const GArray *awards_naming(const TermsFinder *finder, const Billing *billing, const char *account)
{
    return g_hash_table_lookup(g_hash_table_lookup(finder->claims, billing), account);
}

/* An award that narrows goes before any that does not. Among equals, the nearest account wins. */
static const Award *find_award(const TermsFinder *finder, const Billing *billing, const JobClass *jobs,
                               const Lineage *lineage, Window *answer)
{
    const Award *nearest = NULL;
    for (size_t depth = 0; depth < lineage->count; depth++) {
        const GArray *awards = awards_naming(finder, billing, lineage->accounts[depth]);
        for (guint i = 0; awards != NULL && i < awards->len; i++) {
            const Award *award = g_array_index(awards, const Award *, i);
            if (job_match_narrows(&award->narrowing)) {
                if (matches(finder, jobs, lineage, &award->narrowing, NULL) &&
                    term_in_force(award->window, answer->from, &answer->to))
                    return award;
            } else if (nearest == NULL && term_in_force(award->window, answer->from, &answer->to)) {
                nearest = award;
            }
        }
    }
    return nearest;
}

static JobTerms work_out(const TermsFinder *finder, const JobClass *jobs, int64_t time)
{
    JobTerms terms = {.window = {time, INT64_MAX}, .multiplier = MULTIPLIER_ONE};
    const Billing *billing = billing_history_at(finder->history, time, &terms.window.to);
    Lineage lineage;
    trace_lineage(finder, jobs->traits[TRAIT_ACCOUNT], time, &terms.window.to, &lineage);
    terms.award = find_award(finder, billing, jobs, &lineage, &terms.window);
    FOR_EACH (const Rule, rule, billing->rules) {
        if (!matches(finder, jobs, &lineage, &rule->match, rule->cluster) ||
            !term_in_force(rule->window, time, &terms.window.to))
            continue;
        if (rule_is_bundle(rule)) {
            terms.bundle = terms.bundle != NULL ? terms.bundle : rule;
            continue;
        }
        if (terms.factors == NULL)
            terms.factors = g_ptr_array_new();
        g_ptr_array_add(terms.factors, (void *)rule);
        terms.multiplier = multiplier_times(terms.multiplier, rule->factor);
    }
    return terms;
}

const JobTerms *terms_finder_at(TermsFinder *finder, JobClass *jobs, int64_t time, int64_t *until)
{
    GArray *answers = jobs->answers;
    while (answers->len == 0 || g_array_index(answers, JobTerms, answers->len - 1).window.to <= time) {
        int64_t next = answers->len == 0 ? 0 : g_array_index(answers, JobTerms, answers->len - 1).window.to;
        JobTerms answer = work_out(finder, jobs, next);
        g_array_append_val(answers, answer);
    }
    /* Jobs come roughly in order of time, so the newest answer is the likeliest. */
    guint index = answers->len - 1;
    while (index > 0 && g_array_index(answers, JobTerms, index).window.from > time)
        index--;
    const JobTerms *terms = &g_array_index(answers, JobTerms, index);
    *until = MIN(*until, terms->window.to);
    return terms;
}

bool terms_finder_matches(const TermsFinder *finder, const JobClass *jobs, const JobMatch *match, const char *cluster,
                          int64_t time)
{
    Lineage lineage;
    lineage.count = 0;
    if (match->names[TRAIT_ACCOUNT] != NULL)
        trace_lineage(finder, jobs->traits[TRAIT_ACCOUNT], time, &(int64_t){TIME_MAX}, &lineage);
    return matches(finder, jobs, &lineage, match, cluster);
}

static bool may_claim_at(TermsFinder *finder, AwardScope scope, const char *account, Window *part)
{
    const Billing *billing = billing_history_at(finder->history, part->from, &part->to);
    Lineage lineage;
    trace_lineage(finder, account, part->from, &part->to, &lineage);
    for (size_t depth = 0; depth < lineage.count; depth++) {
        const GArray *awards = awards_naming(finder, billing, lineage.accounts[depth]);
        for (guint i = 0; awards != NULL && i < awards->len; i++) {
            const Award *award = g_array_index(awards, const Award *, i);
            if (job_match_narrows(&award->narrowing) && award_scope_includes(scope, award) &&
                term_in_force(award->window, part->from, &part->to))
                return true;
        }
    }
    return award_scope_includes(scope, find_award(finder, billing, &(JobClass){0}, &lineage, part));
}

bool terms_finder_may_claim(TermsFinder *finder, AwardScope scope, const char *account, Window window)
{
    for (Window part = window; part.from < window.to; part = (Window){part.to, window.to}) {
        if (may_claim_at(finder, scope, account, &part))
            return true;
    }
    return false;
}
