#include "report/occupancy/charts.h"

#include "base/duration.h"
#include "format/chart/chart_levels.h"
#include "format/html.h"
#include "format/text.h"
#include "report/occupancy/rows.h"

/* Beyond so many moments, a column of the chart is the mean of several. */
enum { COLUMN_LIMIT = 336, GROUP_LIMIT = 5000 };

/* One group's rows, added up over the moments. */
typedef struct {
    const char *name;
    OccupancyRow sum;
    int64_t most_held, least_free, most_capacity;
    Level levels[]; /* for each column */
} Series;

/* Of one cluster at a time. */
typedef struct {
    const Selection *selection;
    OccupancyKey key;
    Moments moments;
    int64_t per_column;
    size_t column_count;
    GString *page;
    bool is_too_large;

    const char *cluster;
    int64_t covered[COLUMN_LIMIT];       /* how many of each column's moments */
    GHashTable *series[GRES_KIND_COUNT]; /* by name */
} Charts;

static const char *const UNITS[GRES_KIND_COUNT] = {"GPUs", "Shards", "MPS units"};

static int compare_series(gconstpointer a, gconstpointer b)
{
    return node_name_compare(((const Series *)a)->name, ((const Series *)b)->name);
}

static const char *shown_name(const Charts *charts, const Series *series)
{
    if (charts->key == OCCUPANCY_BY_TYPE && series->sum.kind != GRES_GPU)
        return "all types";
    Pseudonyms *pseudonyms = charts->key == OCCUPANCY_BY_PARTITION ? charts->selection->pseudonyms : NULL;
    return series->name != NULL ? pseudonym_if_user(pseudonyms, series->name)
                                : occupancy_key_column(charts->key).if_null;
}

static void append_chart(const Charts *charts, const GList *all, GresKind kind)
{
    g_autoptr(GArray) rows = g_array_new(FALSE, FALSE, sizeof(LevelRow));
    for (const GList *item = all; item != NULL; item = item->next) {
        const Series *series = item->data;
        g_array_append_vals(rows, &(LevelRow){shown_name(charts, series), series->levels}, 1);
    }
    g_autofree char *sampling =
        charts->per_column == 1
            ? g_strdup("Each step is one moment.")
            : g_strdup_printf("Each step is the mean of %s.", text_count(charts->per_column, "moment").text);
    g_autofree char *caption = g_strdup_printf("%s that were held, down and free. %s", UNITS[kind], sampling);
    const Moments *moments = &charts->moments;
    const LevelChart chart = {.calendar = charts->selection->settings->calendar,
                              .window = {moments->first, moments->first + moments->count * moments->every},
                              .column_seconds = charts->per_column * moments->every,
                              .samples = charts->covered,
                              .rows = &g_array_index(rows, LevelRow, 0),
                              .row_count = rows->len};
    chart_levels(charts->page, caption, &chart);
}

static void append_summary(const Charts *charts, const GList *all)
{
    bool has_estimates = false;
    for (const GList *item = all; item != NULL; item = item->next)
        has_estimates |= ((const Series *)item->data)->sum.held_min < ((const Series *)item->data)->sum.held_max;
    const unsigned for_bounds = has_estimates ? 0 : FORMATS_FOR_PROGRAMS;
    const Column columns[] = {
        occupancy_key_column(charts->key),
        {"capacity", "Most installed", COLUMN_INTEGER, .if_null = "?"},
        {"held", "Mean held", COLUMN_REAL, .places = 2},
        {"held_min", "At least", COLUMN_REAL, for_bounds, .places = 2},
        {"held_max", "At most", COLUMN_REAL, for_bounds, .places = 2},
        {"most_held", "Most held", .kind = COLUMN_INTEGER},
        {"down", "Mean down", COLUMN_REAL, .places = 2},
        {"free", "Mean free", COLUMN_REAL, .places = 2, .if_null = "?"},
        {"least_free", "Fewest free", COLUMN_INTEGER, .if_null = "?"},
    };
    g_autoptr(Table) table = table_new("Occupancy", columns, G_N_ELEMENTS(columns), NULL);
    double count = 0;
    for (size_t i = 0; i < charts->column_count; i++)
        count += (double)charts->covered[i];
    for (const GList *item = all; item != NULL; item = item->next) {
        const Series *series = item->data;
        const OccupancyRow *sum = &series->sum;
        TABLE_ADD_ROW(table, cell_text(shown_name(charts, series)),
                      sum->capacity_unknown ? cell_null() : cell_int(series->most_capacity),
                      cell_real((double)sum->held / count), cell_real((double)sum->held_min / count),
                      cell_real((double)sum->held_max / count), cell_int(series->most_held),
                      cell_real((double)sum->down / count),
                      sum->capacity_unknown ? cell_null() : cell_real((double)sum->free / count),
                      sum->capacity_unknown ? cell_null() : cell_int(series->least_free));
    }
    html_table(charts->page, NULL, table);
    html_printf(charts->page, "<p class=\"note\">These figures are over %s, %s apart.%s</p>\n",
                text_count((int64_t)count, "moment").text, text_duration(charts->moments.every).text,
                has_estimates ? " Some jobs' GPUs are placed by an estimate, so the mean held has bounds." : "");
}

static void finish_cluster(Charts *charts)
{
    for (GresKind kind = 0; kind < GRES_KIND_COUNT; kind++) {
        g_autoptr(GList) all = g_list_sort(g_hash_table_get_values(charts->series[kind]), compare_series);
        if (all != NULL && !charts->is_too_large) {
            html_printf(charts->page, "<section>\n<h2>%s on %s</h2>\n", UNITS[kind], charts->cluster);
            append_chart(charts, all, kind);
            append_summary(charts, all);
            g_string_append(charts->page, "</section>\n");
        }
        g_hash_table_remove_all(charts->series[kind]);
    }
    memset(charts->covered, 0, sizeof charts->covered);
}

static void add_row(Charts *charts, size_t column, const OccupancyRow *row)
{
    Series *series = g_hash_table_lookup(charts->series[row->kind], row->name);
    charts->is_too_large |= series == NULL && g_hash_table_size(charts->series[row->kind]) == GROUP_LIMIT;
    if (charts->is_too_large)
        return;
    if (series == NULL) {
        series = g_malloc0(sizeof(Series) + charts->column_count * sizeof(Level));
        series->name = row->name;
        series->sum.kind = row->kind;
        series->least_free = INT64_MAX;
        g_hash_table_insert(charts->series[row->kind], (gpointer)row->name, series);
    }
    Level *level = &series->levels[column];
    level->held += row->held;
    level->down += row->down;
    level->free += row->free;
    level->is_open |= row->capacity_unknown;
    series->sum.held += row->held;
    series->sum.held_min += row->held_min;
    series->sum.held_max += row->held_max;
    series->sum.down += row->down;
    series->sum.free += row->free;
    series->sum.capacity_unknown |= row->capacity_unknown;
    series->most_held = MAX(series->most_held, row->held);
    series->least_free = MIN(series->least_free, row->free);
    series->most_capacity = MAX(series->most_capacity, row->capacity);
}

static void add_moment(const Moment *moment, void *context)
{
    Charts *charts = context;
    if (moment->cluster != charts->cluster)
        finish_cluster(charts);
    charts->cluster = moment->cluster;
    size_t column = (size_t)((moment->time - charts->moments.first) / charts->moments.every / charts->per_column);
    charts->covered[column]++;
    FOR_EACH_POINTER (const OccupancyRow, row, moment->rows)
        add_row(charts, column, row);
}

bool occupancy_append_charts(GString *page, const Selection *selection, const OccupancyRequest *request, GError **error)
{
    Charts charts = {selection, request->key, moments_of_series(selection, request), .page = page};
    charts.per_column = MAX(1, (charts.moments.count + COLUMN_LIMIT - 1) / COLUMN_LIMIT);
    charts.column_count = (size_t)((charts.moments.count + charts.per_column - 1) / charts.per_column);
    for (GresKind kind = 0; kind < GRES_KIND_COUNT; kind++)
        charts.series[kind] = g_hash_table_new_full(NULL, NULL, NULL, g_free);
    gsize empty_length = page->len;
    bool is_read = moments_visit(selection, request, add_moment, &charts, NULL, error);
    finish_cluster(&charts);
    for (GresKind kind = 0; kind < GRES_KIND_COUNT; kind++)
        g_hash_table_unref(charts.series[kind]);
    if (page->len == empty_length)
        g_string_append(page, "<p>The ledger has nothing to show for these moments.</p>\n");
    return is_read && (!charts.is_too_large ||
                       error_set(error, ERROR_INPUT,
                                 "a page has at most %s charts of one kind\nhint: use --by type, --nodes or CSV",
                                 text_thousands(GROUP_LIMIT).text));
}
