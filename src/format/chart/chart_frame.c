#include "format/chart/chart_frame.h"

#include <math.h>

enum { GRID_LINES = 4, LABELS_ACROSS = 8, LABEL_HALF_WIDTH = 56, DAYS_IN_WEEK = 7, LEGEND_NAME_LIMIT = 40 };

/* The colours follow Okabe and Ito's palette. Where two look alike in grey, one has a pattern. WeasyPrint
 * finds no pattern outside the drawing that uses it, so each fill also names a plain colour. */
static const struct {
    const char *id, *ground, *ink, *path;
} patterns[] = {
    {"green", "#009e73", "#fff", "M-3 3l6-6M0 12L12 0M9 15l6-6"},
    {"red", "#c4500a", "#fff", "M4.5 6h3"},
    {"yellow", "#f0e442", "#4a4500", "M-3 9l6 6M0 0l12 12M9-3l6 6"},
    {"pink", "#cc79a7", "#fff", "M6 0v12"},
    {"grey", "#9aa4ad", "#fff", "M0 6h12M6 0v12"},
    {"down", "#fbe3d0", "#b34700", "M-3 3l6-6M0 12L12 0M9 15l6-6"},
    {"not-covered", "#fff", "#aab3bb", "M4.5 6h3"},
};

/* WeasyPrint does not apply the page's style sheet to a drawing. */
static const char DRAWING_STYLE[] =
    "<style>text{font-family:'Segoe UI','Helvetica Neue',Arial,'Liberation "
    "Sans',sans-serif;font-size:21px;fill:#56626e}"
    "text.name{fill:#1b2530}text.small{font-size:17px}text.middle{text-anchor:middle}text.end{text-anchor:end}"
    "path.grid{stroke:#d3dae0;stroke-width:1.5}path.axis{stroke:#1b2530;stroke-width:2}"
    "path.actual{fill:none;stroke:#0b4f7c;stroke-width:5;stroke-linejoin:round}"
    "path.pace{fill:none;stroke:#56626e;stroke-width:2.5;stroke-dasharray:10 8}"
    "path.period{fill:#e3edf4}path.cells{shape-rendering:crispEdges}</style>\n";

void chart_define_fills(GString *page)
{
    g_string_append(page, "<svg class=\"fills\" aria-hidden=\"true\"><defs>\n");
    for (size_t i = 0; i < G_N_ELEMENTS(patterns); i++)
        g_string_append_printf(page,
                               "<pattern id=\"%s\" width=\"12\" height=\"12\" patternUnits=\"userSpaceOnUse\">"
                               "<rect width=\"12\" height=\"12\" fill=\"%s\"/>"
                               "<path d=\"%s\" stroke=\"%s\" stroke-width=\"2.2\"/></pattern>\n",
                               patterns[i].id, patterns[i].ground, patterns[i].path, patterns[i].ink);
    g_string_append(page, "</defs></svg>\n");
}

const char *chart_fill(size_t index)
{
    static const char *const fills[CHART_FILL_COUNT] = {"#0b4f7c",
                                                        "#e69f00",
                                                        "url(#green) #009e73",
                                                        "#b5dcf4",
                                                        "url(#red) #c4500a",
                                                        "url(#yellow) #f0e442",
                                                        "url(#pink) #cc79a7",
                                                        "url(#grey) #9aa4ad"};
    return fills[index];
}

void chart_open_drawing(GString *page, const char *subject, const char *detail, int height)
{
    html_printf(page, "<svg class=\"chart\" viewBox=\"0 0 %d %d\" role=\"img\" aria-label=\"%s%s\">\n", CHART_WIDTH,
                height, subject, detail);
    g_string_append(page, DRAWING_STYLE);
}

void chart_rectangle(GString *page, int x, int y, int width, int height, const char *fill)
{
    if (width > 0 && height > 0)
        g_string_append_printf(page, "<rect x=\"%d\" y=\"%d\" width=\"%d\" height=\"%d\" fill=\"%s\"/>\n", x, y, width,
                               height, fill);
}

void chart_label(GString *page, int x, int y, const char *classes, const char *text, int limit)
{
    g_autofree char *visible = text_for_terminal(text);
    g_autofree char *shown = text_cut(visible, limit);
    html_printf(page, "<text x=\"%d\" y=\"%d\" class=\"%s\">%s</text>\n", x, y, classes, shown);
}

void chart_legend_item(GString *page, const char *fill, const char *name)
{
    g_autofree char *visible = text_for_terminal(name);
    g_autofree char *name_shown = text_cut(visible, LEGEND_NAME_LIMIT);
    html_printf(page, "<li><svg viewBox=\"0 0 24 24\"><rect width=\"24\" height=\"24\" fill=\"%s\"/></svg>%s</li>\n",
                fill, name_shown);
}

int scale_position(const Scale *scale, double value)
{
    double share = (value - scale->low) / (scale->high - scale->low);
    return scale->low_at + (int)lround(share * (scale->high_at - scale->low_at));
}

double scale_round_to_hours(Scale *scale)
{
    static const double multiples[] = {1, 2, 5, 10};
    double least = fmax((scale->high - scale->low) / HOUR_SECONDS / (GRID_LINES + 1), 0.01);
    double power = pow(10, floor(log10(least)));
    size_t choice = 0;
    while (choice + 1 < G_N_ELEMENTS(multiples) && multiples[choice] * power < least)
        choice++;
    double step = round(multiples[choice] * power * HOUR_SECONDS);
    scale->low = floor(scale->low / step) * step;
    scale->high = fmax(ceil(scale->high / step) * step, scale->low + step);
    return step;
}

NumberText scale_label(double seconds, double step)
{
    return text_real(seconds / HOUR_SECONDS, step < HOUR_SECONDS ? 2 : 0, true);
}

void chart_hours_axis(GString *page, Scale *scale, int left)
{
    double step = scale_round_to_hours(scale);
    for (int64_t line = llround(scale->low / step); line <= llround(scale->high / step); line++) {
        int y = scale_position(scale, (double)line * step);
        g_string_append_printf(page, "<path class=\"%s\" d=\"M%d %dH%d\"/>\n", line == 0 ? "axis" : "grid", left, y,
                               CHART_WIDTH);
        chart_label(page, left - 12, y + 7, "end", scale_label((double)line * step, step).text, G_MAXINT);
    }
}

Bins bins_make(const Timeline *timeline, size_t limit, int left)
{
    bool months = timeline->count > 2 * limit;
    bool weeks = !months && timeline->count > limit;
    Bins bins = {.timeline = timeline,
                 .unit = timeline->grain == GRAIN_HOUR ? "hour" : "day",
                 .grain = months ? GRAIN_MONTH : timeline->grain,
                 .starts = g_array_new(FALSE, FALSE, sizeof(size_t))};
    if (months || weeks)
        bins.unit = months ? "month" : "week";
    for (size_t slot = 0; slot < timeline->count; slot += weeks ? DAYS_IN_WEEK : 1) {
        int64_t time = timeline->edges[slot];
        if (!months || slot == 0 || calendar_period(timeline->calendar, GRAIN_MONTH, time).from == time)
            g_array_append_val(bins.starts, slot);
    }
    bins.count = bins.starts->len;
    g_array_append_val(bins.starts, timeline->count);
    bins.x = (Scale){0, (double)bins.count, left, CHART_WIDTH};
    return bins;
}

void bins_clear(Bins *bins)
{
    g_array_unref(bins->starts);
}

int64_t bins_sum(const Bins *bins, size_t bin, const int64_t *slots)
{
    const size_t *start = &g_array_index(bins->starts, size_t, bin);
    int64_t sum = 0;
    for (size_t slot = start[0]; slot < start[1]; slot++)
        sum += slots[slot];
    return sum;
}

bool bins_covered(const Bins *bins, size_t bin)
{
    const size_t *start = &g_array_index(bins->starts, size_t, bin);
    for (size_t slot = start[0]; slot < start[1]; slot++)
        if (bins->timeline->covered[slot])
            return true;
    return false;
}

void bins_label(GString *page, const Bins *bins, int y)
{
    size_t every = (bins->count + LABELS_ACROSS) / (LABELS_ACROSS + 1);
    for (size_t bin = 0; bin < bins->count; bin += every) {
        int x = scale_position(&bins->x, (double)bin + 0.5);
        if (x + LABEL_HALF_WIDTH > CHART_WIDTH)
            break;
        int64_t time = bins->timeline->edges[g_array_index(bins->starts, size_t, bin)];
        TimeText label = calendar_format_period(bins->timeline->calendar, bins->grain, time);
        /* Of 2026-03-27T14:00:00+01:00, the part 03-27 14:00. */
        g_autofree char *hour = g_strdelimit(g_strndup(label.text + 5, 11), "T", ' ');
        chart_label(page, x, y, "middle", bins->grain == GRAIN_HOUR ? hour : label.text, G_MAXINT);
    }
}
