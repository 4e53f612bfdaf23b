#include "format/chart/chart_frame.h"

enum {
    LEFT = 190,
    NAME_LIMIT = 18,
    HEADING = 34,
    LABEL_HEIGHT = 20,
    TALLEST_ROW = 28,
    THINNEST_ROW = 5,
    DRAWING_HEIGHT = 1500, /* with its heading, fits a page of Letter */
    COLUMN_LIMIT = 370,
    CELL_LIMIT = 150000, /* keeps the file to a megabyte or two */
};

typedef enum { SHADE_IDLE, SHADE_FULL = 5, SHADE_DOWN, SHADE_NOT_COVERED, SHADE_COUNT, SHADE_ABSENT } Shade;

static const struct {
    const char *fill, *name;
} shades[SHADE_COUNT] = {
    {"#eef2f5", "idle"},   {"#cfe2f0", "under 20%"},   {"#9cc3e0", "20–40%"},      {"#5f9cc8", "40–60%"},
    {"#2b6fa3", "60–80%"}, {"#0a3a5e", "80% or more"}, {FILL_DOWN, "mostly down"}, {FILL_NOT_COVERED, "not covered"},
};

static Shade shade_of(const Bins *bins, size_t bin, const HeatRow *row)
{
    if (!bins_covered(bins, bin))
        return SHADE_NOT_COVERED;
    int64_t used = bins_sum(bins, bin, row->used);
    int64_t capacity = MAX(bins_sum(bins, bin, row->capacity), used);
    if (capacity == 0)
        return SHADE_ABSENT;
    if (2 * bins_sum(bins, bin, row->down) > capacity)
        return SHADE_DOWN;
    return used == 0 ? SHADE_IDLE : (Shade)MIN(1 + used * SHADE_FULL / capacity, SHADE_FULL);
}

/* Each run of cells of one shade is a stroke as thick as the row, which takes far fewer bytes than rectangles. */
static void trace_row(GString *const *paths, const Bins *bins, const HeatRow *row, int y)
{
    size_t start = 0;
    Shade shade = shade_of(bins, 0, row);
    for (size_t bin = 1; bin <= bins->count; bin++) {
        Shade next = bin < bins->count ? shade_of(bins, bin, row) : SHADE_ABSENT;
        if (next == shade)
            continue;
        if (shade != SHADE_ABSENT)
            g_string_append_printf(paths[shade], "M%d %dH%d", scale_position(&bins->x, (double)start), y,
                                   scale_position(&bins->x, (double)bin));
        start = bin;
        shade = next;
    }
}

static void draw_rows(GString *page, const char *caption, const Bins *bins, const HeatRow *rows, int count,
                      int row_height)
{
    GString *paths[SHADE_COUNT];
    for (size_t i = 0; i < SHADE_COUNT; i++)
        paths[i] = g_string_new(NULL);
    chart_open_drawing(page, caption, " over time", HEADING + count * row_height);
    bins_label(page, bins, HEADING - 12);
    int label_every = (LABEL_HEIGHT + row_height - 1) / row_height;
    for (int i = 0; i < count; i++) {
        int y = HEADING + i * row_height + row_height / 2;
        trace_row(paths, bins, &rows[i], y);
        if (i % label_every == 0)
            chart_label(page, LEFT - 10, y + 6, "name small end", rows[i].name, NAME_LIMIT);
    }
    for (size_t i = 0; i < SHADE_COUNT; i++) {
        if (paths[i]->len > 0)
            g_string_append_printf(page, "<path class=\"cells\" stroke=\"%s\" stroke-width=\"%d\" d=\"%s\"/>\n",
                                   shades[i].fill, row_height >= LABEL_HEIGHT ? row_height - 2 : row_height,
                                   paths[i]->str);
        g_string_free(paths[i], TRUE);
    }
    g_string_append(page, "</svg>\n");
}

void chart_heat_map(GString *page, const char *caption, const Timeline *timeline, const HeatRow *rows, size_t count)
{
    if (count == 0)
        return;
    g_auto(Bins) bins = bins_make(timeline, CLAMP(CELL_LIMIT / count, 100, COLUMN_LIMIT), LEFT);
    size_t row_height = CLAMP(DRAWING_HEIGHT / count, THINNEST_ROW, TALLEST_ROW);
    size_t drawings = (count * row_height + DRAWING_HEIGHT - 1) / DRAWING_HEIGHT;
    size_t rows_each = (count + drawings - 1) / drawings;
    for (size_t first = 0; first < count; first += rows_each) {
        g_string_append_printf(page, "<figure class=\"heat-map\">\n<figcaption>%s, per %s%s%s", caption, bins.unit,
                               row_height < LABEL_HEIGHT ? "; each node has a row, and some rows a name" : "",
                               first > 0 ? " (continued)" : "");
        g_string_append(page, "</figcaption>\n");
        draw_rows(page, caption, &bins, rows + first, (int)MIN(rows_each, count - first), (int)row_height);
        g_string_append(page, "<ul class=\"legend\">\n");
        for (size_t i = 0; i < SHADE_COUNT; i++)
            chart_legend_item(page, shades[i].fill, shades[i].name);
        g_string_append(page, "</ul>\n</figure>\n");
    }
}
