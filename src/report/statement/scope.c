/* scope.c: which usage and which time a statement is about. */
#include "base/error.h"
#include "base/hostlist.h"
#include "base/strings.h"
#include "ledger/audit/frozen.h"
#include "ledger/facts/accounts.h"
#include "report/statement/lines.h"

#include <string.h>

enum { NAMES_IN_HINT = 10 };

/* An award as it stood for some time: a closed period can keep an older form of it. */
typedef struct {
    const Award *award;
    Window in_force;
} AwardForm;

static GArray *find_forms(const Statement *statement)
{
    GArray *forms = g_array_new(FALSE, FALSE, sizeof(AwardForm));
    for (Window part = ALL_TIME; part.from < TIME_MAX; part = (Window){part.to, TIME_MAX}) {
        const Billing *billing = billing_history_at(statement->billing, part.from, &part.to);
        FOR_EACH (const Award, award, billing->awards) {
            AwardForm form = {award, window_intersect(award->window, part)};
            if (award_scope_includes(statement->request.scope, award))
                g_array_append_val(forms, form);
        }
    }
    return forms;
}

static bool refuse_unknown(const StatementRequest *request, const Billing *configured, GError **error)
{
    g_autoptr(GPtrArray) names = g_ptr_array_new();
    for (guint i = 0; i < configured->awards->len && names->len < NAMES_IN_HINT; i++) {
        const Award *award = &g_array_index(configured->awards, Award, i);
        const char *name = request->scope.award != NULL ? award->id : award->funder;
        if (name != NULL && !g_ptr_array_find(names, name, NULL))
            g_ptr_array_add(names, (void *)name);
    }
    const char *hint = names->len > 0 ? "the configuration has " : "add it under `awards` in the configuration";
    const char *more = names->len == NAMES_IN_HINT ? ", ..." : "";
    g_ptr_array_add(names, NULL);
    g_autofree char *list = g_strjoinv(", ", (char **)names->pdata);
    return error_set(error, ERROR_INPUT, "no award has the %s '%s'\nhint: %s%s%s",
                     request->scope.award != NULL ? "id" : "funder",
                     request->scope.award != NULL ? request->scope.award : request->scope.funder, hint, list, more);
}

static Window dates_of(const GArray *forms)
{
    Window dates = NO_TIME;
    FOR_EACH (const AwardForm, form, forms) {
        if (window_seconds(form->in_force) > 0)
            dates = window_extend(dates, form->in_force);
    }
    return dates;
}

/* A credit can be given after the award has ended. */
static Window with_adjustments(const Statement *statement, Window dates)
{
    g_autoptr(GPtrArray) adjustments =
        billing_history_adjustments(statement->billing, statement->request.scope, ALL_TIME);
    FOR_EACH_POINTER (const Adjustment, adjustment, adjustments)
        dates = window_extend(dates, calendar_period(statement->calendar, GRAIN_DAY, adjustment->time));
    return dates;
}

static void add_award_line(Statement *statement, const Award *award)
{
    AwardLine *line = g_new0(AwardLine, 1);
    line->line.name = award != NULL ? award->id : NULL;
    line->award = award;
    line->is_part = statement_divides_awards(statement);
    g_ptr_array_add(statement->awards, line);
}

static int compare_award_lines(const void *a, const void *b)
{
    return strcmp((*(const UsageLine *const *)a)->name, (*(const UsageLine *const *)b)->name);
}

/* For a window outside the award's dates. A closed one keeps the form that it was closed with, if it has one. */
static const Award *form_out_of_force(const Statement *statement, const GArray *forms)
{
    const Award *newest = g_array_index(forms, AwardForm, forms->len - 1).award;
    int64_t until = TIME_MAX;
    const Award *then =
        billing_find_award(billing_history_at(statement->billing, statement->window.to - 1, &until), newest->id);
    return then != NULL ? then : newest;
}

/* Each award that was in force in the window gets a line, in the last form that it had there. */
static void add_award_lines(Statement *statement, const GArray *forms)
{
    g_autoptr(GHashTable) seen = g_hash_table_new(NULL, NULL);
    for (guint i = forms->len; i-- > 0;) {
        const AwardForm *form = &g_array_index(forms, AwardForm, i);
        if (window_overlap(form->in_force, statement->window) > 0 && g_hash_table_add(seen, (void *)form->award->id))
            add_award_line(statement, form->award);
    }
    g_ptr_array_sort(statement->awards, compare_award_lines);
    if (!statement_is_for_awards(statement))
        add_award_line(statement, NULL);
    else if (statement->request.scope.award != NULL && statement->awards->len == 0)
        add_award_line(statement, form_out_of_force(statement, forms));
}

static bool choose_currency(Statement *statement, GError **error)
{
    Pricing pricing = billing_history_pricing(statement->billing, statement->window);
    statement->currency = pricing.currency;
    return pricing.other_currency == NULL ||
           error_set(error, ERROR_INPUT,
                     "prices are in %s before %s and in %s from then on\n"
                     "hint: make one statement for each currency, with --from and --to",
                     pricing.currency, calendar_format(statement->calendar, pricing.other_since).text,
                     pricing.other_currency);
}

static bool choose_nodes(Statement *statement, GError **error)
{
    g_autoptr(GPtrArray) names = g_ptr_array_new();
    if (!hostlist_expand(statement->request.nodes, names, error)) {
        g_prefix_error(error, "--nodes: ");
        return false;
    }
    if (names->len == 0)
        return error_set(error, ERROR_INPUT, "--nodes is empty\nhint: give a host list such as 'a[01-04],gpu7'");
    FOR_EACH_POINTER (const char, name, names)
        name_set_add(&statement->filter.nodes, name);
    g_autofree char *list = hostlist_canonical(statement->request.nodes);
    statement->node_list = g_intern_string(list);
    return true;
}

/* The account of that name in the window's trees, or NULL. Evidence may give it by its pseudonym. */
static const char *find_account(const Statement *statement, const char *name)
{
    Ledger *ledger = statement->selection->ledger;
    FOR_EACH (const Cluster, cluster, statement->selection->clusters) {
        g_autoptr(GArray) parts = ledger_parts(ledger, cluster, statement->window, statement->request.restated);
        FOR_EACH (const LedgerPart, part, parts) {
            g_autoptr(GArray) parents = ledger_account_parents(ledger, &part->cluster);
            FOR_EACH (const AccountParent, step, parents) {
                if (caseless_equal(step->account, name) ||
                    g_str_equal(pseudonym_if_user(statement->pseudonyms, step->account), name))
                    return step->account;
            }
        }
    }
    return NULL;
}

static void choose_account(Statement *statement)
{
    const char *known = find_account(statement, statement->request.account);
    const char *account = known != NULL ? known : intern_lower(statement->request.account);
    name_set_add(&statement->filter.accounts, account);
    statement->filter.with_subaccounts = true;
    statement->account = pseudonym_if_user(statement->pseudonyms, account);
}

static const char *parent_at(const GArray *parents, const char *account, int64_t time)
{
    const char *parent = NULL;
    FOR_EACH (const AccountParent, step, parents)
        parent = step->account == account && step->since <= time ? step->parent : parent;
    return parent;
}

static bool takes_account_at(const Statement *statement, const GArray *parents, const char *account, int64_t time)
{
    /* The depth is limited, since an edited tree can have a cycle. */
    for (guint depth = 0; account != NULL && depth <= parents->len; depth++) {
        if (name_set_takes(statement->filter.accounts, account))
            return true;
        account = parent_at(parents, account, time);
    }
    return name_set_takes(statement->filter.accounts, "root");
}

bool statement_takes_account(const Statement *statement, const GArray *parents, const char *account, Window window)
{
    FOR_EACH (const AccountParent, step, parents) {
        if (window_contains(window, step->since) && takes_account_at(statement, parents, account, step->since))
            return true;
    }
    return takes_account_at(statement, parents, account, window.from);
}

static void name_unknown_nodes(Statement *statement)
{
    g_autoptr(GHashTable) seen = g_hash_table_new(caseless_hash, caseless_equal);
    FOR_EACH_POINTER (const NodeLine, node, statement->nodes)
        g_hash_table_add(seen, (void *)node->name);
    g_autoptr(GPtrArray) names = g_ptr_array_new(), unknown = g_ptr_array_new();
    hostlist_expand(statement->node_list, names, NULL);
    FOR_EACH_POINTER (char, name, names) {
        if (g_hash_table_add(seen, name))
            g_ptr_array_add(unknown, name);
    }
    g_autofree char *list = unknown->len > 0 ? hostlist_compress((const char **)unknown->pdata, unknown->len) : NULL;
    statement->unknown_nodes = g_intern_string(list);
}

bool statement_finish_scope(Statement *statement, GError **error)
{
    const StatementRequest *request = &statement->request;
    for (guint i = statement->awards->len; statement_divides_awards(statement) && i-- > 0;) {
        if (!((const AwardLine *)statement->awards->pdata[i])->has_usage)
            g_ptr_array_remove_index(statement->awards, i);
    }
    /* A job can name an account that no tree has. */
    if (request->account != NULL && statement->accounts->len == 0 && find_account(statement, request->account) == NULL)
        return error_set(error, ERROR_INPUT,
                         "the ledger knows no account named '%s' in this period\n"
                         "hint: `gpuledger report --by account` lists those with usage",
                         request->account);
    if (request->nodes == NULL)
        return true;
    name_unknown_nodes(statement);
    return statement->nodes->len > 0 || error_set(error, ERROR_INPUT,
                                                  "the ledger knows no GPUs on %s in this period\n"
                                                  "hint: `gpuledger report --by node` lists the nodes with usage",
                                                  statement->unknown_nodes);
}

bool statement_choose_scope(Statement *statement, GError **error)
{
    statement->filter.scope = statement->request.scope;
    if (statement->request.nodes != NULL && !choose_nodes(statement, error))
        return false;
    if (statement->request.account != NULL)
        choose_account(statement);
    g_autoptr(GArray) forms = find_forms(statement);
    if (statement_is_for_awards(statement)) {
        if (forms->len == 0)
            return refuse_unknown(&statement->request, statement->settings->billing, error);
        if (!statement->settings->has_window)
            statement->window = window_intersect(statement->window, with_adjustments(statement, dates_of(forms)));
        if (window_seconds(statement->window) == 0)
            return error_set(error, ERROR_INPUT,
                             "the ledger has no figures for the time in which the award is in force\n"
                             "hint: check its dates; a period that was closed without the award stays without it");
    }
    add_award_lines(statement, forms);
    return choose_currency(statement, error);
}

void statement_copy_scope(Statement *previous, const Statement *statement)
{
    previous->filter = statement->filter;
    if (statement->filter.accounts != NULL)
        g_hash_table_ref(statement->filter.accounts);
    if (statement->filter.nodes != NULL)
        g_hash_table_ref(statement->filter.nodes);
    g_autoptr(GArray) forms = find_forms(previous);
    if (forms->len > 0)
        add_award_lines(previous, forms);
}
