#include "report/findings.h"

#include "format/text.h"
#include "model/cluster_choice.h"

#include <string.h>

static int compare_gravest_first(const void *left, const void *right)
{
    return (int)((const StoredFinding *)right)->finding.severity - (int)((const StoredFinding *)left)->finding.severity;
}

GArray *findings_select(Ledger *ledger, const ReportSettings *settings, FindingFilter filter)
{
    Severity least = filter.severity;
    filter.severity = SEVERITY_NOTICE;
    g_autoptr(GArray) all = ledger_findings(ledger, &filter);
    GArray *selected = stored_findings_new();
    for (guint i = 0; i < all->len; i++) {
        StoredFinding *stored = &g_array_index(all, StoredFinding, i);
        if (stored->state == FINDING_OPEN && finding_is_unexplained(&stored->finding))
            stored->finding.severity = unexplained_severity(stored->finding.amount, settings->tolerance);
        if (stored->finding.severity < least || !cluster_is_chosen(settings->clusters, stored->cluster))
            continue;
        g_array_append_vals(selected, stored, 1);
        *stored = (StoredFinding){0};
    }
    g_array_sort(selected, compare_gravest_first);
    return selected;
}

GArray *finding_series(const GArray *findings)
{
    GArray *all = g_array_new(FALSE, FALSE, sizeof(FindingSeries));
    g_autoptr(GHashTable) places = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    FOR_EACH (const StoredFinding, stored, findings) {
        const Finding *finding = &stored->finding;
        g_autofree char *key = g_strdup_printf("%d %d %s %s %s", stored->state, finding->severity, stored->cluster,
                                               finding->id, finding->subject);
        guint place = GPOINTER_TO_UINT(g_hash_table_lookup(places, key));
        if (place == 0 || finding->severity == SEVERITY_ERROR) {
            g_array_append_vals(all, &(FindingSeries){stored, 0, finding->window, 0}, 1);
            place = all->len;
            g_hash_table_replace(places, g_steal_pointer(&key), GUINT_TO_POINTER(place));
        }
        FindingSeries *series = &g_array_index(all, FindingSeries, place - 1);
        series->count++;
        series->size += MIN(ABS(finding->amount), INT64_MAX - series->size);
        series->window =
            (Window){MIN(series->window.from, finding->window.from), MAX(series->window.to, finding->window.to)};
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

size_t findings_needing_attention(const GArray *findings, const ReportSettings *settings)
{
    size_t count = 0;
    FOR_EACH (const StoredFinding, stored, findings)
        count += stored->state == FINDING_OPEN && stored->finding.severity >= settings->fail_on;
    return count;
}
