#include "report/occupancy/report.h"

#include "base/strings.h"
#include "format/html.h"
#include "format/output.h"
#include "report/occupancy/charts.h"
#include "report/occupancy/rows.h"

static bool check_moments(const Selection *selection, const OccupancyRequest *request, GError **error)
{
    int64_t count = request->every != 0 ? moments_of_series(selection, request).count : 1;
    return count <= OCCUPANCY_MOMENT_LIMIT ||
           error_set(error, ERROR_INPUT,
                     "that would be %s moments, and the limit is %s\nhint: give a longer --every, or a shorter window",
                     text_thousands(count).text, text_thousands(OCCUPANCY_MOMENT_LIMIT).text);
}

/* 2026-03-27 14:00, with seconds only if it has any. */
static TimeText clock_time(const Calendar *calendar, int64_t time)
{
    TimeText local = calendar_format_local(calendar, time);
    if (g_str_has_suffix(g_strdelimit(local.text, "T", ' '), ":00"))
        local.text[strlen("2026-03-27 14:00")] = '\0';
    return local;
}

/* The caller frees it. */
static char *describe_time(const Selection *selection, const OccupancyRequest *request)
{
    const Calendar *calendar = selection->settings->calendar;
    if (request->every != 0)
        return g_strdup_printf("%s to %s (%s)", clock_time(calendar, selection->window.from).text,
                               clock_time(calendar, selection->window.to).text, calendar_zone(calendar));
    if (request->at != NULL)
        return g_strdup_printf("%s (%s)", clock_time(calendar, *request->at).text, calendar_zone(calendar));
    return g_strdup("The newest moment in the ledger");
}

static void append_scope(GString *page, const Selection *selection, const OccupancyRequest *request)
{
    if (request->nodes != NULL) {
        g_autofree char *list = hostlist_of_set(request->nodes);
        html_printf(page, "<p>This page has only the nodes %s.</p>\n", list);
    }
    const Calendar *calendar = selection->settings->calendar;
    g_autoptr(GPtrArray) cautions = g_ptr_array_new_with_free_func(g_free);
    FOR_EACH (const CoverageGap, gap, selection->gaps) {
        if (request->every != 0)
            strings_add(cautions, "The ledger has no figures for %s from %s to %s.", gap->cluster,
                        clock_time(calendar, gap->window.from).text, clock_time(calendar, gap->window.to).text);
    }
    html_cautions(page, cautions);
}

static bool append_table(GString *page, Table *table, const OccupancyRows *rows, GError **error)
{
    if (!table_fetch_shown_rows(table, error))
        return false;
    for (size_t i = 0; rows->request->every == 0 && i < json_array_size(rows->not_covered); i++)
        html_printf(page, "<p>The ledger has no figures for %s at that moment.</p>\n",
                    json_string_value(json_object_get(json_array_get(rows->not_covered, i), "cluster")));
    html_table(page, "occupancy", table);
    return true;
}

static bool save_page(Table *table, const OccupancyRows *rows, GError **error)
{
    const ReportSettings *settings = rows->selection->settings;
    const OccupancyRequest *request = rows->request;
    g_autofree char *title =
        g_strconcat("Occupancy by ", request->by_job ? "job" : occupancy_key_column(request->key).name, NULL);
    g_autofree char *subject = describe_time(rows->selection, request);
    g_autoptr(GString) page = html_begin(settings->facility, title, subject);
    append_scope(page, rows->selection, request);
    bool has_charts = request->every != 0 && !request->by_job;
    if (!(has_charts ? occupancy_append_charts(page, rows->selection, request, error)
                     : append_table(page, table, rows, error)))
        return false;
    g_autofree char *footer = report_footer(settings);
    html_end(page, footer);
    return output_save(settings->target.path, page->str, page->len, error);
}

bool occupancy_report_save(const Selection *selection, const OccupancyRequest *request, GError **error)
{
    if (!check_moments(selection, request, error))
        return false;
    json_t *extra = json_pack("{s:[]}", "not_covered");
    OccupancyRows rows = {selection, request, json_object_get(extra, "not_covered")};
    g_autoptr(Table) table = occupancy_table_new(&rows);
    bool done = selection_has_format(selection, "html") ? save_page(table, &rows, error)
                                                        : table_save(table, extra, selection->settings->target, error);
    json_decref(extra);
    return done;
}
