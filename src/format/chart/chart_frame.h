/* chart_frame.h: what the charts share. Coordinates are whole numbers, about two to a pixel. */
#pragma once

#include "format/chart/chart.h"
#include "format/html.h"
#include "format/text.h"

enum { CHART_WIDTH = 1440, CHART_FILL_COUNT = 8 };

#define FILL_NOT_COVERED "url(#not-covered) #e2e2dc"
#define FILL_DOWN "url(#down) #e59a62"

const char *chart_fill(size_t index);

/* Opens an <svg>. Screen readers announce it as `subject` followed by `detail`. */
void chart_open_drawing(GString *page, const char *subject, const char *detail, int height);
void chart_rectangle(GString *page, int x, int y, int width, int height, const char *fill);
/* Cuts `text` short, with an ellipsis, beyond `limit` characters. */
void chart_label(GString *page, int x, int y, const char *classes, const char *text, int limit);
void chart_legend_item(GString *page, const char *fill, const char *name);

/* Maps values onto coordinates. */
typedef struct {
    double low, high;
    int low_at, high_at;
} Scale;

int scale_position(const Scale *scale, double value);
/* Widens the scale to round numbers of hours, and returns the seconds from one grid line to the next. */
double scale_round_to_hours(Scale *scale);
NumberText scale_label(double seconds, double step);
/* Rounds the scale, and draws its labelled grid lines from `left` to the right edge. */
void chart_hours_axis(GString *page, Scale *scale, int left);

/* A timeline's slots, joined so that they fit. */
typedef struct {
    const Timeline *timeline;
    const char *unit; /* hour, day, week or month */
    Grain grain;      /* of the labels */
    GArray *starts;   /* size_t: each bin's first slot, and then the count of slots */
    size_t count;
    Scale x; /* of a bin's index */
} Bins;

/* Joins days into weeks beyond `limit` of them, and into months beyond twice that. */
Bins bins_make(const Timeline *timeline, size_t limit, int left);
void bins_clear(Bins *bins);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Bins, bins_clear)

int64_t bins_sum(const Bins *bins, size_t bin, const int64_t *slots);
bool bins_covered(const Bins *bins, size_t bin);
/* Labels as many bins as there is room for, on the baseline `y`. */
void bins_label(GString *page, const Bins *bins, int y);
