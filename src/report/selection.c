#include "report/selection.h"

#include "base/windows.h"
#include "ledger/audit/closings.h"
#include "ledger/facts/clusters.h"
#include "model/cluster_choice.h"
#include "report/pseudonym_key.h"

static bool check_figures(const ReportSettings *settings, Ledger *ledger, const GArray *clusters, GError **error)
{
    const char *zone = ledger_timezone(ledger);
    if (!ledger_check(ledger, error))
        return false;
    if (zone == NULL || clusters->len == 0)
        return error_set(error, ERROR_LEDGER, "the ledger %s has no figures yet\nhint: `gpuledger run` fills it",
                         settings->ledger_path);
    if (!g_str_equal(zone, calendar_zone(settings->calendar)))
        return error_set(error, ERROR_INPUT,
                         "the ledger's days are those of %s, but the configuration says %s\n"
                         "hint: correct `timezone`, or let `gpuledger run` count the days anew",
                         zone, calendar_zone(settings->calendar));
    g_autoptr(GPtrArray) names = g_ptr_array_new();
    FOR_EACH (const Cluster, cluster, clusters)
        g_ptr_array_add(names, (gpointer)cluster->name);
    return cluster_choice_check(settings->clusters, names, "the ledger", error);
}

static void settle_window(Selection *selection)
{
    g_autoptr(GArray) covered = windows_new(NO_TIME);
    FOR_EACH (const Cluster, cluster, selection->clusters) {
        g_autoptr(GArray) own = ledger_coverage(selection->ledger, cluster, ALL_TIME);
        windows_add(covered, windows_extent(own));
    }
    Window extent = windows_extent(covered);
    Window asked = selection->window;
    if (asked.from == 0)
        selection->window.from = MIN(extent.from, asked.to);
    if (asked.to == TIME_MAX)
        selection->window.to = MAX(extent.to, asked.from);
}

void coverage_gaps_add(GArray *gaps, Ledger *ledger, const Cluster *cluster, Window window)
{
    g_autoptr(GArray) covered = ledger_coverage(ledger, cluster, ALL_TIME);
    g_autoptr(GArray) missing = windows_gaps(covered, window);
    FOR_EACH (const Window, part, missing)
        g_array_append_vals(gaps, &(CoverageGap){cluster->name, *part}, 1);
}

Selection *selection_open(const ReportSettings *settings, LedgerAccess access, GError **error)
{
    Ledger *ledger = ledger_open(settings->ledger_path, access, error);
    if (ledger == NULL)
        return NULL;
    g_autoptr(Selection) selection = g_new(Selection, 1);
    GArray *clusters = ledger_clusters(ledger);
    *selection =
        (Selection){settings, ledger, clusters, settings->window, g_array_new(FALSE, FALSE, sizeof(CoverageGap)), NULL};
    if (!check_figures(settings, ledger, clusters, error))
        return NULL;
    if (settings->pseudonyms) {
        selection->pseudonyms = pseudonyms_load(ledger, settings->pseudonym_key_file, error);
        if (selection->pseudonyms == NULL)
            return NULL;
    }
    for (guint i = clusters->len; i-- > 0;) {
        if (!cluster_is_chosen(settings->clusters, g_array_index(clusters, Cluster, i).name))
            g_array_remove_index(clusters, i);
    }
    settle_window(selection);
    FOR_EACH (const Cluster, cluster, clusters)
        coverage_gaps_add(selection->gaps, ledger, cluster, selection->window);
    return ledger_check(ledger, error) ? g_steal_pointer(&selection) : NULL;
}

void selection_close(Selection *selection)
{
    ledger_close(selection->ledger);
    g_array_unref(selection->clusters);
    g_array_unref(selection->gaps);
    pseudonyms_free(selection->pseudonyms);
    g_free(selection);
}

void selection_note_gaps(const Selection *selection)
{
    const ReportSettings *settings = selection->settings;
    if (window_seconds(selection->window) == 0)
        settings->note("not covered: the ledger has no figures for this window");
    FOR_EACH (const CoverageGap, gap, selection->gaps)
        settings->note("not covered: the ledger has no figures for %s from %s to %s", gap->cluster,
                       calendar_format(settings->calendar, gap->window.from).text,
                       calendar_format(settings->calendar, gap->window.to).text);
}

BillingHistory *selection_billing(const Selection *selection, GError **error)
{
    g_autoptr(BillingHistory) history = billing_history_new(selection->settings->billing);
    g_autoptr(GArray) closings = ledger_closings(selection->ledger, ALL_TIME);
    FOR_EACH (const Closing, closing, closings) {
        Billing *billing = billing_from_text(closing->billing, error);
        if (billing == NULL) {
            g_prefix_error(error, "ledger %s: period %s: ", selection->settings->ledger_path, closing->label);
            return NULL;
        }
        billing_history_add_closed(history, closing->window, billing);
    }
    return ledger_check(selection->ledger, error) ? g_steal_pointer(&history) : NULL;
}
