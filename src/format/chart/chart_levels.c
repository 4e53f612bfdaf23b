#include "format/chart/chart_levels.h"

#include "format/chart/chart_frame.h"

#include <math.h>

enum { LEFT = 270, NAME_LIMIT = 17, TIME_AXIS_HEIGHT = 36, TIME_LABEL_LIMIT = 8, LABEL_HALF_WIDTH = 62 };
/* Many rows are thin strips. They go into several drawings, so that a printed page can break between them. */
enum { TALL_ROW_LIMIT = 6, TALL_ROW = 150, THIN_ROW = 48, ROW_GAP = 20, THIN_ROWS_IN_DRAWING = 16 };

#define FILL_FREE "#cfe3f0"

typedef enum { LAYER_HELD, LAYER_DOWN, LAYER_FREE, LAYER_COUNT } Layer;

typedef struct {
    const LevelChart *chart;
    size_t column_count;
    Scale x; /* of a time */
    int row_height;
} Layout;

static int column_left(const Layout *layout, size_t column)
{
    const LevelChart *chart = layout->chart;
    int64_t time = MIN(chart->window.from + (int64_t)column * chart->column_seconds, chart->window.to);
    return scale_position(&layout->x, (double)time);
}

/* The mean of that layer and those below it. */
static double top_of(const Layout *layout, const LevelRow *row, size_t column, Layer layer)
{
    const Level *level = &row->levels[column];
    int64_t sum = level->held + (layer >= LAYER_DOWN ? level->down : 0) +
                  (layer >= LAYER_FREE && !level->is_open ? level->free : 0);
    return (double)sum / (double)MAX(1, layout->chart->samples[column]);
}

static void draw_layer(GString *page, const Layout *layout, const LevelRow *row, const Scale *y, Layer layer)
{
    const char *const fills[LAYER_COUNT] = {chart_fill(0), FILL_DOWN, FILL_FREE};
    g_string_append_printf(page, "<path class=\"cells\" fill=\"%s\" d=\"M%d %d", fills[layer], LEFT, y->low_at);
    int at = y->low_at;
    for (size_t column = 0; column < layout->column_count; column++) {
        int top = scale_position(y, top_of(layout, row, column, layer));
        if (top != at)
            g_string_append_printf(page, "H%dV%d", column_left(layout, column), top);
        at = top;
    }
    g_string_append_printf(page, "H%dV%dz\"/>\n", CHART_WIDTH, y->low_at);
}

static void draw_gaps(GString *page, const Layout *layout, int top, int height)
{
    const int64_t *samples = layout->chart->samples;
    for (size_t first = 0, end = 0; first < layout->column_count; first = end) {
        while (end < layout->column_count && (samples[end] == 0) == (samples[first] == 0))
            end++;
        if (samples[first] == 0)
            chart_rectangle(page, column_left(layout, first), top,
                            column_left(layout, end) - column_left(layout, first), height, FILL_NOT_COVERED);
    }
}

static void draw_row(GString *page, const Layout *layout, const LevelRow *row, int top)
{
    Scale y = {0, 1, top + layout->row_height, top};
    for (size_t column = 0; column < layout->column_count; column++)
        y.high = fmax(y.high, ceil(top_of(layout, row, column, LAYER_FREE)));
    for (Layer layer = LAYER_COUNT; layer-- > 0;)
        draw_layer(page, layout, row, &y, layer);
    draw_gaps(page, layout, top, layout->row_height);
    g_string_append_printf(page, "<path class=\"axis\" d=\"M%d %dH%d\"/>\n", LEFT, y.low_at, CHART_WIDTH);
    chart_label(page, 0, top + layout->row_height / 2 + 8, "name", row->name, NAME_LIMIT);
    chart_label(page, LEFT - 10, top + 13, "end small", text_thousands((int64_t)y.high).text, G_MAXINT);
    chart_label(page, LEFT - 10, y.low_at, "end small", "0", G_MAXINT);
}

/* Marks fall on every `count`th minute, hour, day or month. */
typedef struct {
    int64_t unit_seconds, count;
} Spacing;

enum { MINUTE_SECONDS = 60, MONTH_SECONDS = 30 * DAY_SECONDS };

static Spacing choose_spacing(Window window)
{
    static const Spacing choices[] = {
        {MINUTE_SECONDS, 1}, {MINUTE_SECONDS, 5}, {MINUTE_SECONDS, 15}, {MINUTE_SECONDS, 30}, {HOUR_SECONDS, 1},
        {HOUR_SECONDS, 3},   {HOUR_SECONDS, 6},   {HOUR_SECONDS, 12},   {DAY_SECONDS, 1},     {DAY_SECONDS, 2},
        {DAY_SECONDS, 7},    {DAY_SECONDS, 14},   {MONTH_SECONDS, 1},   {MONTH_SECONDS, 3},   {MONTH_SECONDS, 6}};
    for (size_t i = 0; i < G_N_ELEMENTS(choices); i++) {
        if (choices[i].unit_seconds * choices[i].count * TIME_LABEL_LIMIT >= window_seconds(window))
            return choices[i];
    }
    return (Spacing){MONTH_SECONDS,
                     12 * (1 + window_seconds(window) / (12 * (int64_t)MONTH_SECONDS * TIME_LABEL_LIMIT))};
}

static void draw_time_axis(GString *page, const Layout *layout, int bottom)
{
    const LevelChart *chart = layout->chart;
    Spacing spacing = choose_spacing(chart->window);
    Grain grain = spacing.unit_seconds == MONTH_SECONDS ? GRAIN_MONTH : GRAIN_DAY;
    bool is_within_day = spacing.unit_seconds < DAY_SECONDS;
    for (int64_t time = calendar_period(chart->calendar, grain, chart->window.from).from; time < chart->window.to;) {
        int x = scale_position(&layout->x, (double)time);
        if (time >= chart->window.from && x + LABEL_HALF_WIDTH <= CHART_WIDTH) {
            g_autofree char *clock =
                g_strndup(calendar_format_local(chart->calendar, time).text + strlen("2026-03-27T"), strlen("14:00"));
            g_string_append_printf(page, "<path class=\"axis\" d=\"M%d %dv9\"/>\n", x, bottom);
            chart_label(page, x, bottom + TIME_AXIS_HEIGHT - 6, "middle",
                        is_within_day && !g_str_equal(clock, "00:00")
                            ? clock
                            : calendar_format_period(chart->calendar, grain, time).text,
                        G_MAXINT);
        }
        for (int64_t i = 0; i < spacing.count; i++)
            time = is_within_day ? time + spacing.unit_seconds : calendar_period(chart->calendar, grain, time).to;
    }
}

static void append_legend(GString *page, const Layout *layout)
{
    bool has_gap = false;
    for (size_t column = 0; column < layout->column_count; column++)
        has_gap |= layout->chart->samples[column] == 0;
    g_string_append(page, "<ul class=\"legend\">\n");
    chart_legend_item(page, chart_fill(0), "held");
    chart_legend_item(page, FILL_DOWN, "down");
    chart_legend_item(page, FILL_FREE, "free");
    if (has_gap)
        chart_legend_item(page, FILL_NOT_COVERED, "not covered");
    g_string_append(page, "</ul>\n");
}

void chart_levels(GString *page, const char *caption, const LevelChart *chart)
{
    const Layout layout = {
        chart,
        (size_t)((window_seconds(chart->window) + chart->column_seconds - 1) / chart->column_seconds),
        {(double)chart->window.from, (double)chart->window.to, LEFT, CHART_WIDTH},
        chart->row_count <= TALL_ROW_LIMIT ? TALL_ROW : THIN_ROW};
    int pitch = layout.row_height + ROW_GAP;
    for (size_t first = 0; first < chart->row_count; first += THIN_ROWS_IN_DRAWING) {
        int count = (int)MIN(chart->row_count - first, THIN_ROWS_IN_DRAWING);
        g_string_append(page, "<figure class=\"levels\">\n");
        if (first == 0)
            html_printf(page, "<figcaption>%s</figcaption>\n", caption);
        chart_open_drawing(page, caption, "", count * pitch + TIME_AXIS_HEIGHT);
        for (int i = 0; i < count; i++)
            draw_row(page, &layout, &chart->rows[first + (size_t)i], i * pitch + ROW_GAP);
        draw_time_axis(page, &layout, count * pitch);
        g_string_append(page, "</svg>\n");
        if (first == 0)
            append_legend(page, &layout);
        g_string_append(page, "</figure>\n");
    }
}
