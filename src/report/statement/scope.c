/* scope.c: which awards and which time a statement is about. */
#include "base/error.h"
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
    if (statement_is_for_facility(statement))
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

bool statement_choose_scope(Statement *statement, GError **error)
{
    g_autoptr(GArray) forms = find_forms(statement);
    if (!statement_is_for_facility(statement)) {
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
