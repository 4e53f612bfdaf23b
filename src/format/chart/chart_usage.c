/* chart_usage.c: usage over time, and what is left of a grant. */
#include "format/chart/chart_frame.h"

#include <math.h>

enum { LEFT = 136, TOP = 14, BOTTOM = 330, HEIGHT = 366, BAR_LIMIT = 100, WIDEST_BAR = 130, DATE_LABELS = 4 };
enum { DATE_ROOM = 200 };

static void draw_bar(GString *page, const Bins *bins, size_t bin, const Scale *y, const ChartSeries *series,
                     size_t count)
{
    int left = scale_position(&bins->x, (double)bin);
    int pitch = scale_position(&bins->x, (double)bin + 1) - left;
    if (!bins_covered(bins, bin)) {
        chart_rectangle(page, left, TOP, pitch, BOTTOM - TOP, FILL_NOT_COVERED);
        return;
    }
    int width = MIN(pitch - pitch / 5, WIDEST_BAR);
    int base = BOTTOM;
    int64_t sum = 0;
    for (size_t i = 0; i < count; i++) {
        sum += bins_sum(bins, bin, series[i].slots);
        if (i + 1 >= CHART_FILL_COUNT && i + 1 < count)
            continue;
        int top = scale_position(y, (double)sum);
        chart_rectangle(page, left + (pitch - width) / 2, top, width, base - top,
                        chart_fill(MIN(i, CHART_FILL_COUNT - 1)));
        base = top;
    }
}

void chart_usage(GString *page, const char *hours, const Timeline *timeline, const ChartSeries *series, size_t count)
{
    g_auto(Bins) bins = bins_make(timeline, BAR_LIMIT, LEFT);
    Scale y = {0, 0, BOTTOM, TOP};
    bool has_gap = false;
    for (size_t bin = 0; bin < bins.count; bin++) {
        int64_t sum = 0;
        for (size_t i = 0; i < count; i++)
            sum += bins_sum(&bins, bin, series[i].slots);
        y.high = fmax(y.high, (double)sum);
        has_gap |= !bins_covered(&bins, bin);
    }

    html_printf(page, "<figure id=\"usage-chart\">\n<figcaption>%s per %s</figcaption>\n", hours, bins.unit);
    chart_open_drawing(page, hours, " over time, by type", HEIGHT);
    chart_hours_axis(page, &y, LEFT);
    for (size_t bin = 0; bin < bins.count; bin++)
        draw_bar(page, &bins, bin, &y, series, count);
    bins_label(page, &bins, HEIGHT - 6);
    g_string_append(page, "</svg>\n<ul class=\"legend\">\n");
    for (size_t i = 0; i < MIN(count, CHART_FILL_COUNT); i++)
        chart_legend_item(page, chart_fill(i),
                          i + 1 == CHART_FILL_COUNT && i + 1 < count ? "other types" : series[i].name);
    if (has_gap)
        chart_legend_item(page, FILL_NOT_COVERED, "not covered");
    g_string_append(page, "</ul>\n</figure>\n");
}

static void draw_remainder(GString *page, const Timeline *timeline, const BurnDown *grant, const Scale *x,
                           const Scale *y)
{
    int64_t left = grant->granted;
    int at_x = scale_position(x, fmax(x->low, (double)timeline->edges[0]));
    int at_y = scale_position(y, (double)left);
    g_string_append_printf(page, "<path class=\"actual\" d=\"M%d %d", at_x, at_y);
    for (size_t slot = 0; slot < timeline->count && (double)timeline->edges[slot] < x->high; slot++) {
        left -= grant->used[slot];
        if ((double)timeline->edges[slot + 1] <= x->low)
            continue;
        at_x = scale_position(x, fmin((double)timeline->edges[slot + 1], x->high));
        at_y = scale_position(y, (double)left);
        g_string_append_printf(page, "L%d %d", at_x, at_y);
    }
    g_string_append_printf(page, "\"/>\n<circle cx=\"%d\" cy=\"%d\" r=\"8\" fill=\"%s\"/>\n", at_x, at_y,
                           chart_fill(0));
}

/* The first and the last day stand at the ends, and any other where it begins. */
static void label_dates(GString *page, const Calendar *calendar, const Scale *x)
{
    Window first = calendar_period(calendar, GRAIN_DAY, (int64_t)x->low);
    Window last = calendar_period(calendar, GRAIN_DAY, (int64_t)x->high - 1);
    int64_t labelled = first.from;
    chart_label(page, LEFT, HEIGHT - 6, "start", calendar_format_period(calendar, GRAIN_DAY, first.from).text,
                G_MAXINT);
    for (int i = 1; i < DATE_LABELS; i++) {
        double time = x->low + (x->high - x->low) * i / DATE_LABELS;
        int64_t day = calendar_period(calendar, GRAIN_DAY, (int64_t)time).from;
        int at = scale_position(x, (double)day);
        if (day == labelled || day == last.from || at < LEFT + DATE_ROOM)
            continue;
        labelled = day;
        chart_label(page, at, HEIGHT - 6, "middle", calendar_format_period(calendar, GRAIN_DAY, day).text, G_MAXINT);
    }
    if (last.from != first.from)
        chart_label(page, CHART_WIDTH, HEIGHT - 6, "end", calendar_format_period(calendar, GRAIN_DAY, last.from).text,
                    G_MAXINT);
}

void chart_burn_down(GString *page, const char *hours, const Timeline *timeline, const BurnDown *grant)
{
    bool dated = grant->term.from > 0 && grant->term.to < TIME_MAX;
    Window shown = {grant->term.from > 0 ? grant->term.from : timeline->edges[0],
                    grant->term.to < TIME_MAX ? grant->term.to : timeline->edges[timeline->count]};
    if (window_overlap(shown, (Window){timeline->edges[0], timeline->edges[timeline->count]}) == 0)
        return;
    int64_t left = grant->granted;
    for (size_t slot = 0; slot < timeline->count; slot++)
        left -= grant->used[slot];
    Scale x = {(double)shown.from, (double)shown.to, LEFT, CHART_WIDTH};
    Scale y = {(double)MIN(left, 0), (double)grant->granted, BOTTOM, TOP};

    html_printf(page,
                "<figure class=\"burn-down\">\n<figcaption>The %s left of %s%s. "
                "This statement's period is shaded.</figcaption>\n",
                hours, grant->name, dated ? " (solid line), against an even pace (dashed)" : "");
    chart_open_drawing(page, hours, " left of the grant over time", HEIGHT);
    Window period = window_intersect(grant->period, shown);
    if (window_seconds(period) > 0) {
        int from = scale_position(&x, (double)period.from);
        g_string_append_printf(page, "<path class=\"period\" d=\"M%d %dH%dV%dH%dz\"/>\n", from, TOP,
                               scale_position(&x, (double)period.to), BOTTOM, from);
    }
    chart_hours_axis(page, &y, LEFT);
    if (dated)
        g_string_append_printf(page, "<path class=\"pace\" d=\"M%d %dL%d %d\"/>\n", LEFT,
                               scale_position(&y, (double)grant->granted), CHART_WIDTH, scale_position(&y, 0));
    draw_remainder(page, timeline, grant, &x, &y);
    label_dates(page, timeline->calendar, &x);
    g_string_append(page, "</svg>\n</figure>\n");
}
