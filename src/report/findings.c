#include "report/findings.h"

#include "format/text.h"
#include "model/cluster_choice.h"

#include <string.h>

typedef struct {
    const ReportSettings *settings;
    Severity severity;
    FindingVisitor visit;
    void *context;
} Pass;

static void visit_if_chosen(StoredFinding *stored, void *context)
{
    const Pass *pass = context;
    if (stored->state == FINDING_OPEN && finding_is_unexplained(&stored->finding))
        stored->finding.severity = unexplained_severity(stored->finding.amount, pass->settings->tolerance);
    if (stored->finding.severity == pass->severity && cluster_is_chosen(pass->settings->clusters, stored->cluster))
        pass->visit(stored, pass->context);
}

/* The tolerance can change a severity, and so the order. Hence a pass for each. */
void findings_visit(Ledger *ledger, const ReportSettings *settings, FindingFilter filter, FindingVisitor visit,
                    void *context)
{
    int least = (int)filter.severity;
    filter.severity = SEVERITY_NOTICE;
    for (int severity = SEVERITY_ERROR; severity >= least; severity--)
        ledger_visit_findings(ledger, &filter, visit_if_chosen, &(Pass){settings, (Severity)severity, visit, context});
}

static void keep(StoredFinding *stored, void *findings)
{
    g_array_append_vals(findings, stored, 1);
    *stored = (StoredFinding){0};
}

GArray *findings_select(Ledger *ledger, const ReportSettings *settings, FindingFilter filter)
{
    GArray *selected = stored_findings_new();
    findings_visit(ledger, settings, filter, keep, selected);
    return selected;
}

GHashTable *series_places_new(void)
{
    return g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
}

static char *series_key(const StoredFinding *stored)
{
    const Finding *finding = &stored->finding;
    return g_strdup_printf("%d %d %s %s %s", stored->state, finding->severity, stored->cluster, finding->id,
                           finding->subject);
}

static void extend(FindingSeries *series, const Finding *finding)
{
    series->count++;
    series->size += MIN(ABS(finding->amount), INT64_MAX - series->size);
    series->window =
        (Window){MIN(series->window.from, finding->window.from), MAX(series->window.to, finding->window.to)};
}

bool series_join(GArray *all, GHashTable *places, const StoredFinding *stored)
{
    g_autofree char *key = series_key(stored);
    guint place = GPOINTER_TO_UINT(g_hash_table_lookup(places, key));
    if (place == 0 || stored->finding.severity == SEVERITY_ERROR)
        return false;
    extend(&g_array_index(all, FindingSeries, place - 1), &stored->finding);
    return true;
}

void series_begin(GArray *all, GHashTable *places, const StoredFinding *first)
{
    FindingSeries series = {first, 0, first->finding.window, 0};
    extend(&series, &first->finding);
    g_array_append_val(all, series);
    g_hash_table_replace(places, series_key(first), GUINT_TO_POINTER(all->len));
}

GArray *finding_series(const GArray *findings)
{
    GArray *all = g_array_new(FALSE, FALSE, sizeof(FindingSeries));
    g_autoptr(GHashTable) places = series_places_new();
    FOR_EACH (const StoredFinding, stored, findings) {
        if (!series_join(all, places, stored))
            series_begin(all, places, stored);
    }
    return all;
}

/* An amount is of GPUs, unless the subject begins with another TRES. */
static GresKind amount_kind(const Finding *finding)
{
    g_autofree char *first_word = g_strndup(finding->subject, strcspn(finding->subject, " "));
    const Tres *tres = tres_from_name(first_word);
    return tres != NULL ? tres->kind : GRES_GPU;
}

char *finding_series_text(const FindingSeries *series, const Calendar *calendar)
{
    GString *text = g_string_new("");
    g_string_printf(text, "%zu times from %s", series->count,
                    calendar_format_period(calendar, GRAIN_DAY, series->window.from).text);
    if (series->window.to > series->window.from && series->window.to < TIME_MAX)
        g_string_append_printf(text, " to %s", calendar_format_period(calendar, GRAIN_DAY, series->window.to - 1).text);
    if (series->size != 0)
        g_string_append_printf(text, ", %s in all",
                               amount_text(amount_kind(&series->first->finding), series->size).text);
    return g_string_free(text, FALSE);
}

bool finding_needs_attention(const StoredFinding *stored, const ReportSettings *settings)
{
    return stored->state == FINDING_OPEN && stored->finding.severity >= settings->fail_on;
}

size_t findings_needing_attention(const GArray *findings, const ReportSettings *settings)
{
    size_t count = 0;
    FOR_EACH (const StoredFinding, stored, findings)
        count += finding_needs_attention(stored, settings);
    return count;
}
