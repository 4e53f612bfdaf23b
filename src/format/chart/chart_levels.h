/* chart_levels.h: how much of each of several things was held, down and free over time, as stacked steps. */
#pragma once

#include "base/calendar.h"

/* Added up over a column's samples. */
typedef struct {
    int64_t held, down, free;
    bool is_open; /* how much there was is not known, so `free` means nothing */
} Level;

typedef struct {
    const char *name;
    const Level *levels; /* for each column */
} LevelRow;

typedef struct {
    const Calendar *calendar;
    Window window;
    int64_t column_seconds; /* the window's end may cut the last column short */
    const int64_t *samples; /* how many each column has; 0 where the time is not covered */
    const LevelRow *rows;
    size_t row_count;
} LevelChart;

/* Each row has a scale of its own. */
void chart_levels(GString *page, const char *caption, const LevelChart *chart);
