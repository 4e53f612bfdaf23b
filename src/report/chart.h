/* chart.h: charts as inline SVG, appended to a page. Colours differ in lightness or pattern as well as in hue, so that
 * they survive colour blindness and grey print. Amounts are seconds and are labelled as hours. */
#pragma once

#include "model/calendar.h"

/* Consecutive hours or days. A chart joins days into weeks or months when there are too many to draw. */
typedef struct {
    const Calendar *calendar;
    Grain grain;
    size_t count;
    int64_t *edges; /* count + 1 */
    bool *covered;  /* whether the ledger has figures for any of the slot */
} Timeline;

/* The hours or days that `window` touches, clipped to it. None is covered yet. */
Timeline *timeline_new(const Calendar *calendar, Grain grain, Window window);
void timeline_free(Timeline *timeline);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Timeline, timeline_free)

/* The slot that holds `time`, which lies within the timeline. */
size_t timeline_slot(const Timeline *timeline, int64_t time);
/* Adds `count` for each second of `window` to `slots`. Time outside the timeline is left out. */
void timeline_add(const Timeline *timeline, int64_t *slots, Window window, int64_t count);
/* The same for a fraction of a GPU, to the nearest second in each slot. */
void timeline_add_fraction(const Timeline *timeline, int64_t *slots, Window window, double count);

/* Once for each page, before any chart. */
void chart_define_fills(GString *page);

typedef struct {
    const char *name;
    const int64_t *slots;
} ChartSeries;

/* Stacked bars. Give the largest series first: those beyond the eighth share one colour. */
void chart_usage(GString *page, const Timeline *timeline, const ChartSeries *series, size_t count);

typedef struct {
    const char *name;
    int64_t granted;
    Window term;         /* as in Award */
    Window period;       /* shaded */
    const int64_t *used; /* for each slot */
} BurnDown;

void chart_burn_down(GString *page, const Timeline *timeline, const BurnDown *grant);

typedef struct {
    const char *name;
    const int64_t *used, *capacity, *down; /* for each slot */
} HeatRow;

void chart_heat_map(GString *page, const Timeline *timeline, const HeatRow *rows, size_t count);

typedef struct {
    const char *name;
    int64_t amount;
} WaterfallStep;

/* The first and last steps are totals, and those between them are the changes that lead from one to the other. */
void chart_waterfall(GString *page, const char *caption, const WaterfallStep *steps, size_t count);
