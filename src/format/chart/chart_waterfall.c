#include "format/chart/chart_frame.h"

#include <math.h>

enum { LEFT = 320, RIGHT = CHART_WIDTH - 170, ROW = 42, BAR = 28, NAME_LIMIT = 30, AXIS_ROOM = 32, THINNEST_BAR = 3 };

/* The changes are small beside the totals, so the axis shows only the range in which they move. */
static Scale running_range(const WaterfallStep *steps, size_t count)
{
    Scale x = {(double)steps[0].amount, (double)steps[0].amount, LEFT, RIGHT};
    int64_t running = 0;
    for (size_t i = 0; i + 1 < count; i++) {
        running += steps[i].amount;
        x.low = fmin(x.low, (double)running);
        x.high = fmax(x.high, (double)running);
    }
    x.low = x.low == x.high ? 0 : fmax(fmin(x.low, 0), x.low - (x.high - x.low) / 4);
    return x;
}

static void draw_step(GString *page, const Scale *x, const WaterfallStep *step, bool is_total, int64_t before, int y)
{
    int from = is_total ? LEFT : scale_position(x, (double)before);
    int to = scale_position(x, (double)(is_total ? step->amount : before + step->amount));
    const char *change = chart_fill(step->amount > 0 ? 2 : 1);
    chart_rectangle(page, MIN(from, to), y, step->amount == 0 ? 0 : MAX(ABS(to - from), THINNEST_BAR), BAR,
                    is_total ? chart_fill(0) : change);
    if (is_total && x->low > 0)
        g_string_append_printf(page, "<path d=\"M%d %dl10 %d\" stroke=\"#fff\" stroke-width=\"6\"/>\n", LEFT + 24,
                               y + BAR + 2, -BAR - 4);
    g_autofree char *amount =
        g_strconcat(!is_total && step->amount > 0 ? "+" : "", text_hours(step->amount).text, NULL);
    chart_label(page, LEFT - 14, y + 21, "name end", step->name, NAME_LIMIT);
    chart_label(page, CHART_WIDTH, y + 21, "name end", amount, G_MAXINT);
}

void chart_waterfall(GString *page, const char *caption, const WaterfallStep *steps, size_t count)
{
    Scale x = running_range(steps, count);
    double step = scale_round_to_hours(&x);
    int bottom = (int)count * ROW;
    html_printf(page, "<figure class=\"waterfall\">\n<figcaption>%s%s</figcaption>\n", caption,
                x.low > 0 ? "; the axis does not start at zero" : "");
    chart_open_drawing(page, caption, "", bottom + AXIS_ROOM);
    for (int64_t line = llround(x.low / step); line <= llround(x.high / step); line++) {
        int at = scale_position(&x, (double)line * step);
        g_string_append_printf(page, "<path class=\"grid\" d=\"M%d 0V%d\"/>\n", at, bottom);
        chart_label(page, at, bottom + 24, "middle", scale_label((double)line * step, step).text, G_MAXINT);
    }
    int64_t running = 0;
    for (size_t i = 0; i < count; i++) {
        int y = (int)i * ROW + (ROW - BAR) / 2;
        if (i > 0)
            g_string_append_printf(page, "<path class=\"axis\" d=\"M%d %dv%d\"/>\n",
                                   scale_position(&x, (double)running), y - ROW + BAR, ROW - BAR);
        draw_step(page, &x, &steps[i], i == 0 || i + 1 == count, running, y);
        running += steps[i].amount;
    }
    g_string_append(page, "</svg>\n</figure>\n");
}
