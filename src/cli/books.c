#include "cli/command.h"

#include "base/windows.h"

bool call_selects_cluster(const Invocation *call, const char *name)
{
    const GPtrArray *configured = call->config->clusters;
    if (call->cluster != NULL)
        return g_ascii_strcasecmp(call->cluster, name) == 0;
    for (guint i = 0; i < configured->len; i++) {
        if (g_ascii_strcasecmp(g_ptr_array_index(configured, i), name) == 0)
            return true;
    }
    return configured->len == 0;
}

static bool check_cluster_name(const char *name, const GPtrArray *known, const char *place, GError **error)
{
    g_autoptr(GString) names = g_string_new("");
    for (guint i = 0; i < known->len; i++) {
        if (g_ascii_strcasecmp(g_ptr_array_index(known, i), name) == 0)
            return true;
        g_string_append_printf(names, "%s%s", i > 0 ? ", " : "", (const char *)g_ptr_array_index(known, i));
    }
    return error_set(error, ERROR_INPUT, "unknown cluster '%s'\nhint: %s has %s", name, place,
                     known->len > 0 ? names->str : "none");
}

bool call_check_clusters(const Invocation *call, const GPtrArray *known, const char *place, GError **error)
{
    if (call->cluster != NULL)
        return check_cluster_name(call->cluster, known, place, error);
    for (guint i = 0; i < call->config->clusters->len; i++) {
        if (!check_cluster_name(g_ptr_array_index(call->config->clusters, i), known, place, error))
            return false;
    }
    return true;
}

static bool check_figures(const Invocation *call, Ledger *ledger, const GArray *clusters, GError **error)
{
    const char *zone = ledger_timezone(ledger);
    if (!ledger_check(ledger, error))
        return false;
    if (zone == NULL || clusters->len == 0)
        return error_set(error, ERROR_LEDGER, "the ledger %s has no figures yet\nhint: `gpuledger run` fills it",
                         call->config->ledger);
    if (!g_str_equal(zone, calendar_zone(call->calendar)))
        return error_set(error, ERROR_INPUT,
                         "the ledger's days are those of %s, but the configuration says %s\n"
                         "hint: correct `timezone`, or let `gpuledger run` count the days anew",
                         zone, calendar_zone(call->calendar));
    g_autoptr(GPtrArray) names = g_ptr_array_new();
    for (guint i = 0; i < clusters->len; i++)
        g_ptr_array_add(names, (gpointer)g_array_index(clusters, Cluster, i).name);
    return call_check_clusters(call, names, "the ledger", error);
}

static void settle_window(Books *books)
{
    g_autoptr(GArray) covered = windows_new((Window){0, 0});
    for (guint i = 0; i < books->clusters->len; i++) {
        g_autoptr(GArray) own = ledger_coverage(books->ledger, &g_array_index(books->clusters, Cluster, i));
        windows_add(covered, windows_extent(own));
    }
    Window extent = windows_extent(covered);
    Window asked = books->window;
    if (asked.from == 0)
        books->window.from = MIN(extent.from, asked.to);
    if (asked.to == TIME_MAX)
        books->window.to = MAX(extent.to, asked.from);
}

static void find_gaps(Books *books)
{
    for (guint i = 0; i < books->clusters->len; i++) {
        const Cluster *cluster = &g_array_index(books->clusters, Cluster, i);
        g_autoptr(GArray) covered = ledger_coverage(books->ledger, cluster);
        g_autoptr(GArray) gaps = windows_gaps(covered, books->window);
        for (guint k = 0; k < gaps->len; k++) {
            CoverageGap gap = {cluster->name, g_array_index(gaps, Window, k)};
            g_array_append_val(books->gaps, gap);
        }
    }
}

Books *books_select(const Invocation *call, Ledger *ledger, GError **error)
{
    g_autoptr(Books) books = g_new(Books, 1);
    *books = (Books){ledger, ledger_clusters(ledger), call->window, g_array_new(FALSE, FALSE, sizeof(CoverageGap))};
    if (!check_figures(call, ledger, books->clusters, error))
        return NULL;
    for (guint i = books->clusters->len; i-- > 0;) {
        if (!call_selects_cluster(call, g_array_index(books->clusters, Cluster, i).name))
            g_array_remove_index(books->clusters, i);
    }
    settle_window(books);
    find_gaps(books);
    return ledger_check(ledger, error) ? g_steal_pointer(&books) : NULL;
}

Books *books_open(const Invocation *call, GError **error)
{
    Ledger *ledger = ledger_open(call->config->ledger, LEDGER_READ, error);
    return ledger != NULL ? books_select(call, ledger, error) : NULL;
}

void books_close(Books *books)
{
    if (books == NULL)
        return;
    ledger_close(books->ledger);
    g_array_unref(books->clusters);
    g_array_unref(books->gaps);
    g_free(books);
}

void books_note_gaps(const Books *books, const Calendar *calendar)
{
    if (window_seconds(books->window) == 0)
        cli_note("not covered: the ledger has no figures for this window");
    for (guint i = 0; i < books->gaps->len; i++) {
        const CoverageGap *gap = &g_array_index(books->gaps, CoverageGap, i);
        cli_note("not covered: the ledger has no figures for %s from %s to %s", gap->cluster,
                 calendar_format(calendar, gap->window.from).text, calendar_format(calendar, gap->window.to).text);
    }
}
