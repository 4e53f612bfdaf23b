#include "report/selection.h"

#include "base/strings.h"
#include "base/windows.h"
#include "ledger/audit/closings.h"
#include "ledger/facts/clusters.h"
#include "model/cluster_choice.h"
#include "periods/freeze.h"
#include "periods/records.h"
#include "periods/terms.h"
#include "report/pseudonym_key.h"

static bool check_has_figures(const Selection *selection, GError **error)
{
    const char *zone = ledger_timezone(selection->ledger);
    if (!ledger_check(selection->ledger, error))
        return false;
    return (zone != NULL && selection->all_clusters->len > 0) ||
           error_set(error, ERROR_LEDGER, "the ledger %s has no figures yet\nhint: `gpuledger run` fills it",
                     selection->settings->ledger_path);
}

static bool check_zone(const Selection *selection, GError **error)
{
    const char *zone = ledger_timezone(selection->ledger);
    const char *configured = calendar_zone(selection->settings->calendar);
    return selection->closed_calendar != NULL || g_strcmp0(zone, configured) == 0 ||
           error_set(error, ERROR_INPUT,
                     "the ledger's days are those of %s, but the configuration says %s\n"
                     "hint: correct `timezone`, or let `gpuledger run` count the days anew",
                     zone, configured);
}

static const Cluster *cluster_with_id(const GArray *clusters, int64_t id)
{
    FOR_EACH (const Cluster, cluster, clusters) {
        if (cluster->ledger_id == id)
            return cluster;
    }
    return NULL;
}

/* A cluster can also be chosen by a name that it had before. */
static bool choose_clusters(Selection *selection, GError **error)
{
    const GPtrArray *chosen = selection->settings->clusters;
    g_autoptr(GPtrArray) names = g_ptr_array_new();
    FOR_EACH (const Cluster, cluster, selection->all_clusters) {
        g_ptr_array_add(names, (gpointer)cluster->name);
        bool is_chosen = cluster_is_chosen(chosen, cluster->name);
        FOR_EACH_POINTER (const char, name, chosen) {
            if (cluster->former_names == NULL || !cluster_has_had_name(cluster, g_intern_string(name)))
                continue;
            g_ptr_array_add(names, (gpointer)name);
            is_chosen = true;
        }
        if (is_chosen)
            g_array_append_val(selection->todays_clusters, *cluster);
    }
    g_array_append_vals(selection->clusters, selection->todays_clusters->data, selection->todays_clusters->len);
    return cluster_choice_check(chosen, names, "the ledger", error);
}

static Window settle_window(const Selection *selection, Window asked)
{
    if (asked.from != 0 && asked.to != TIME_MAX)
        return asked;
    g_autoptr(GArray) covered = windows_new(NO_TIME);
    FOR_EACH (const Cluster, cluster, selection->clusters) {
        g_autoptr(GArray) own = selection_coverage(selection, cluster, ALL_TIME);
        windows_add(covered, windows_extent(own));
    }
    Window extent = windows_extent(covered);
    return (Window){asked.from == 0 ? MIN(extent.from, asked.to) : asked.from,
                    asked.to == TIME_MAX ? MAX(extent.to, asked.from) : asked.to};
}

/* The window that was typed, as another time zone reads it. */
static bool window_in_zone(const ReportSettings *settings, const Calendar *calendar, Window *window)
{
    *window = settings->window;
    if (settings->period != NULL)
        return calendar_parse_period(calendar, settings->period, settings->fiscal_start, settings->now, window, NULL);
    return (settings->typed_from == NULL || calendar_parse_time(calendar, settings->typed_from, &window->from, NULL)) &&
           (settings->typed_to == NULL || calendar_parse_time(calendar, settings->typed_to, &window->to, NULL));
}

static int compare_names(const void *a, const void *b)
{
    return strcmp(((const Cluster *)a)->name, ((const Cluster *)b)->name);
}

/* A cluster that joined later is no part of a closed window, and one that was renamed keeps its old name there. */
static void take_closed_clusters(Selection *selection, const GArray *closings)
{
    g_autoptr(GArray) all = g_array_new(FALSE, FALSE, sizeof(Cluster));
    for (guint i = closings->len; i-- > 0;) {
        g_autoptr(GArray) frozen = ledger_closed_clusters(selection->ledger, g_array_index(closings, Closing, i).id);
        FOR_EACH (Cluster, cluster, frozen) {
            cluster->ledger_id = cluster->original_id;
            cluster->closing = cluster->original_id = 0;
            if (cluster_with_id(all, cluster->ledger_id) == NULL)
                g_array_append_val(all, *cluster);
        }
    }
    g_array_sort(all, compare_names);
    g_array_set_size(selection->clusters, 0);
    FOR_EACH (const Cluster, cluster, all) {
        if (selection->settings->clusters->len == 0 ||
            cluster_with_id(selection->todays_clusters, cluster->ledger_id) != NULL)
            g_array_append_val(selection->clusters, *cluster);
    }
    if (selection->clusters->len == 0)
        g_array_append_vals(selection->clusters, selection->todays_clusters->data, selection->todays_clusters->len);
    g_array_unref(selection->all_clusters);
    selection->all_clusters = g_steal_pointer(&all);
}

/* Takes the settings of the window's last close, if that was in `zone`, and the window as read there is all closed. */
static bool take_closed_settings(Selection *selection, const char *zone)
{
    ReportSettings *settings = &selection->own_settings;
    g_autoptr(Calendar) calendar = zone != NULL ? calendar_new(zone, NULL) : NULL;
    Window asked;
    if (calendar == NULL || !window_in_zone(settings, calendar, &asked))
        return false;
    Window window = settle_window(selection, asked);
    g_autoptr(GArray) closings = ledger_closings(selection->ledger, window);
    const Closing *last = closings->len > 0 ? &g_array_index(closings, Closing, closings->len - 1) : NULL;
    if (last == NULL || last->timezone != zone || !closings_cover(closings, window))
        return false;
    selection->window = window;
    settings->window = asked;
    settings->calendar = selection->closed_calendar = g_steal_pointer(&calendar);
    settings->mig_shares = selection->closed_mig_shares = mig_shares_from_text(last->mig_shares);
    settings->facility = last->facility;
    if (!settings->restated)
        take_closed_clusters(selection, closings);
    return true;
}

static void look_for_closed_settings(Selection *selection)
{
    g_autoptr(GPtrArray) zones = g_ptr_array_new();
    g_ptr_array_add(zones, (gpointer)g_intern_string(calendar_zone(selection->settings->calendar)));
    g_autoptr(GArray) closings = ledger_closings(selection->ledger, ALL_TIME);
    FOR_EACH (const Closing, closing, closings) {
        if (!g_ptr_array_find(zones, closing->timezone, NULL))
            g_ptr_array_add(zones, (gpointer)closing->timezone);
    }
    for (guint i = 0; closings->len > 0 && i < zones->len; i++) {
        if (take_closed_settings(selection, zones->pdata[i]))
            return;
    }
}

GArray *selection_coverage(const Selection *selection, const Cluster *cluster, Window window)
{
    return period_coverage(selection->ledger, cluster, window, selection->settings->restated);
}

const Inventory *selection_inventory(const Selection *selection, const Cluster *cluster)
{
    /* A copy of the selection can have another window, and yet shares the table. */
    g_autofree char *key = g_strdup_printf("%s %" G_GINT64_FORMAT " %" G_GINT64_FORMAT " %d", cluster->name,
                                           selection->window.from, selection->window.to, selection->settings->restated);
    Inventory *inventory = g_hash_table_lookup(selection->inventories, key);
    if (inventory == NULL) {
        inventory = period_inventory(selection->ledger, cluster, selection->window, selection->settings->restated);
        g_hash_table_insert(selection->inventories, g_steal_pointer(&key), inventory);
    }
    return inventory;
}

void coverage_gaps_add(GArray *gaps, const Selection *selection, const Cluster *cluster, Window window)
{
    g_autoptr(GArray) covered = selection_coverage(selection, cluster, window);
    g_autoptr(GArray) missing = windows_gaps(covered, window);
    FOR_EACH (const Window, part, missing)
        g_array_append_vals(gaps, &(CoverageGap){cluster->name, *part}, 1);
}

static Selection *open_ledger(const ReportSettings *settings, LedgerAccess access, bool is_of_today, GError **error)
{
    Ledger *ledger = ledger_open(settings->ledger_path, access, error);
    if (ledger == NULL)
        return NULL;
    g_autoptr(Selection) selection = g_new(Selection, 1);
    *selection = (Selection){.settings = &selection->own_settings,
                             .ledger = ledger,
                             .clusters = g_array_new(FALSE, FALSE, sizeof(Cluster)),
                             .gaps = g_array_new(FALSE, FALSE, sizeof(CoverageGap)),
                             .all_clusters = ledger_clusters(ledger),
                             .todays_clusters = g_array_new(FALSE, FALSE, sizeof(Cluster)),
                             .inventories =
                                 g_hash_table_new_full(g_str_hash, g_str_equal, g_free, (GDestroyNotify)inventory_free),
                             .own_settings = *settings};
    selection->own_settings.restated |= is_of_today;
    const FrozenSettings terms = {settings->billing, settings->facility, settings->mig_shares};
    if (!check_has_figures(selection, error) || !freeze_old_periods(ledger, &terms, error) ||
        !choose_clusters(selection, error))
        return NULL;
    if (access != LEDGER_READ)
        seal_old_periods(ledger, settings->now);
    selection->window = settle_window(selection, settings->window);
    if (!is_of_today)
        look_for_closed_settings(selection);
    if (!check_zone(selection, error))
        return NULL;
    if (settings->pseudonyms) {
        selection->pseudonyms = pseudonyms_load(ledger, settings->pseudonym_key_file, selection->window,
                                                selection->settings->restated, error);
        if (selection->pseudonyms == NULL)
            return NULL;
    }
    FOR_EACH (const Cluster, cluster, selection->clusters)
        coverage_gaps_add(selection->gaps, selection, cluster, selection->window);
    return ledger_check(ledger, error) ? g_steal_pointer(&selection) : NULL;
}

Selection *selection_open(const ReportSettings *settings, LedgerAccess access, GError **error)
{
    return open_ledger(settings, access, false, error);
}

Selection *selection_open_today(const ReportSettings *settings, LedgerAccess access, GError **error)
{
    return open_ledger(settings, access, true, error);
}

void selection_close(Selection *selection)
{
    ledger_close(selection->ledger);
    g_array_unref(selection->clusters);
    g_array_unref(selection->gaps);
    g_hash_table_unref(selection->inventories);
    pseudonyms_free(selection->pseudonyms);
    g_array_unref(selection->all_clusters);
    g_array_unref(selection->todays_clusters);
    g_clear_pointer(&selection->closed_calendar, calendar_free);
    g_clear_pointer(&selection->closed_mig_shares, g_hash_table_unref);
    g_free(selection);
}

void selection_add_lost_since_closing(const Selection *selection, const GArray *clusters, Window window, GArray *gaps)
{
    FOR_EACH (const Cluster, cluster, clusters) {
        g_autoptr(GArray) lost = ledger_windows(selection->ledger, cluster, WINDOWS_LOST);
        g_autoptr(GArray) covered_today = ledger_windows(selection->ledger, cluster, WINDOWS_COVERED);
        FOR_EACH (const Window, part, covered_today)
            windows_remove(lost, *part);
        FOR_EACH (const Window, part, lost) {
            g_autoptr(GArray) shown = selection_coverage(selection, cluster, window_intersect(*part, window));
            CoverageGap gap = {cluster->name, windows_extent(shown)};
            if (shown->len > 0)
                g_array_append_val(gaps, gap);
        }
    }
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
    if (selection->job_cache != NULL)
        return job_cache_billing(selection->job_cache, selection->settings->billing, error);
    return terms_history(selection->ledger, selection->settings->billing, error);
}

char *report_footer(const ReportSettings *settings)
{
    return g_strdup_printf("Generated on %s by gpuledger " GPULEDGER_VERSION ".",
                           calendar_format_period(settings->calendar, GRAIN_DAY, settings->now).text);
}
