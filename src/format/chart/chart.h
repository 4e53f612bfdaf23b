/* chart.h: charts as inline SVG, appended to a page. Colours differ in lightness or pattern as well as in hue, so that
 * they survive colour blindness and grey print. Amounts are seconds and are labelled as hours. */
#pragma once

#include "base/timeline.h"

/* Once for each page, before any chart. */
void chart_define_fills(GString *page);

typedef struct {
    const char *name;
    const int64_t *slots;
} ChartSeries;

/* Stacked bars. `hours` names the amounts in the caption, such as "Node-hours". Give the largest series first, because
 * the eighth and all later ones share one colour. */
void chart_usage(GString *page, const char *hours, const Timeline *timeline, const ChartSeries *series, size_t count);

typedef struct {
    const char *name;
    int64_t granted;
    Window term;         /* of the grant; from 0 or to TIME_MAX where it has no date */
    Window period;       /* shaded */
    const int64_t *used; /* for each slot */
} BurnDown;

/* What is left of a grant over time. `hours` is as for chart_usage(). */
void chart_burn_down(GString *page, const char *hours, const Timeline *timeline, const BurnDown *grant);

typedef struct {
    const char *name;
    const int64_t *used, *capacity, *down; /* for each slot */
} HeatRow;

/* A row of cells for each HeatRow, shaded by the part of its capacity that was used. `caption` is written
 * as markup, so it must be the program's own text. */
void chart_heat_map(GString *page, const char *caption, const Timeline *timeline, const HeatRow *rows, size_t count);

typedef struct {
    const char *name;
    int64_t amount;
} WaterfallStep;

/* The first and last steps are totals, and those between them are the changes that lead from one to the other. */
void chart_waterfall(GString *page, const char *caption, const WaterfallStep *steps, size_t count);
