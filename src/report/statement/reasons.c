/* reasons.c: keeps the reason for a reopening, which is free text, from telling a funder of other people's work. */
#include "ledger/facts/accounts.h"
#include "ledger/facts/clusters.h"
#include "periods/records.h"
#include "report/statement/lines.h"

#include <string.h>

/* Such as "job 17", "JobId=17" or "17_3", and any number that is long enough to be a job's. */
#define JOB_PATTERN "(?i)job\\w*\\W*(id|number|no)?\\W*\\d|\\d[_+]\\d|\\d{5}"

static void add_name(GHashTable *names, const char *name)
{
    if (name != NULL && *name != '\0')
        g_hash_table_add(names, g_utf8_casefold(name, -1));
}

static void add_award(GHashTable *names, const Award *award)
{
    const char *const texts[] = {award->id, award->title, award->funder, award->pi};
    for (size_t i = 0; i < G_N_ELEMENTS(texts); i++)
        add_name(names, texts[i]);
    FOR_EACH_POINTER (const char, account, award->accounts)
        add_name(names, account);
}

static void add_accounts(GHashTable *names, Ledger *ledger, const GArray *clusters)
{
    FOR_EACH (const Cluster, cluster, clusters) {
        g_autoptr(GArray) parents = ledger_account_parents(ledger, cluster);
        FOR_EACH (const AccountParent, parent, parents)
            add_name(names, parent->account);
    }
}

/* The awards and accounts that were known at the close. */
static void add_closed_names(GHashTable *names, Ledger *ledger, const Closing *close)
{
    g_autoptr(GArray) clusters = ledger_closed_clusters(ledger, close->id);
    add_accounts(names, ledger, clusters);
    g_autoptr(Billing) terms = billing_from_text(close->billing, NULL);
    for (guint i = 0; terms != NULL && i < terms->awards->len; i++)
        add_award(names, &g_array_index(terms->awards, Award, i));
}

/* A closed statement goes by what its closes knew, so that it stays the same. The caller owns the set. */
static GHashTable *all_names(const Statement *statement)
{
    Ledger *ledger = statement->selection->ledger;
    GHashTable *names = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    g_autoptr(GPtrArray) users = period_users(ledger, statement->window, statement->request.restated);
    FOR_EACH_POINTER (const char, user, users)
        add_name(names, user);
    FOR_EACH (const ReplacedClose, replaced, statement->replaced)
        add_closed_names(names, ledger, &replaced->close);
    FOR_EACH (const Closing, close, statement->closings)
        add_closed_names(names, ledger, close);
    if (!statement->closed || statement->request.restated) {
        g_autoptr(GArray) clusters = ledger_clusters(ledger);
        add_accounts(names, ledger, clusters);
        FOR_EACH (const Award, award, statement->settings->billing->awards)
            add_award(names, award);
    }
    return names;
}

/* What the statement shows anyway. The caller owns the set. */
static GHashTable *own_names(const Statement *statement)
{
    GHashTable *names = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    add_name(names, "root");
    FOR_EACH_POINTER (const AwardLine, line, statement->awards) {
        if (line->award != NULL)
            add_award(names, line->award);
    }
    FOR_EACH_POINTER (const UsageLine, line, statement->accounts)
        add_name(names, line->name);
    FOR_EACH_POINTER (const UsageLine, line, statement->users)
        add_name(names, line->name);
    return names;
}

static bool has_word(const char *text, const char *word)
{
    for (const char *at = strstr(text, word); at != NULL; at = strstr(at + 1, word)) {
        if ((at == text || !g_ascii_isalnum(at[-1])) && !g_ascii_isalnum(at[strlen(word)]))
            return true;
    }
    return false;
}

static bool tells_of_others(const Statement *statement, const char *reason)
{
    if (g_regex_match_simple(JOB_PATTERN, reason, 0, 0))
        return true;
    g_autofree char *text = g_utf8_casefold(reason, -1);
    g_autoptr(GHashTable) all = all_names(statement);
    g_autoptr(GHashTable) own = own_names(statement);
    g_autoptr(GList) names = g_hash_table_get_keys(all);
    for (const GList *name = names; name != NULL; name = name->next) {
        if (!g_hash_table_contains(own, name->data) && has_word(text, name->data))
            return true;
    }
    return false;
}

void statement_add_reasons(Statement *statement)
{
    FOR_EACH (ReplacedClose, replaced, statement->replaced) {
        const char *reason = replaced->reopening.reason;
        /* No list of login names would catch a person's real name. */
        if (reason != NULL && statement->pseudonyms == NULL &&
            (statement_is_for_facility(statement) || !tells_of_others(statement, reason)))
            replaced->reason = reason;
    }
}
