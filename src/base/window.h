/* window.h: spans of time. Times are Unix seconds and a window is [from, to). */
#pragma once

#include "base/containers.h"

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

enum { HOUR_SECONDS = 3600, DAY_SECONDS = 86400 };

/* The year 2200: later than any real record, and safe to add to or multiply by a count. */
#define TIME_MAX INT64_C(7258118400)
#define ALL_TIME ((Window){0, TIME_MAX})
#define NO_TIME ((Window){0, 0})

typedef struct {
    int64_t from, to;
} Window;

static inline int64_t window_seconds(Window window)
{
    return window.to > window.from ? window.to - window.from : 0;
}

static inline Window window_intersect(Window a, Window b)
{
    return (Window){MAX(a.from, b.from), MIN(a.to, b.to)};
}

static inline int64_t window_overlap(Window a, Window b)
{
    return window_seconds(window_intersect(a, b));
}

/* The least window that holds both. An empty `window` counts for nothing. */
static inline Window window_extend(Window window, Window more)
{
    return window_seconds(window) == 0 ? more : (Window){MIN(window.from, more.from), MAX(window.to, more.to)};
}

static inline bool window_equal(Window a, Window b)
{
    return a.from == b.from && a.to == b.to;
}

static inline bool window_contains(Window window, int64_t time)
{
    return window.from <= time && time < window.to;
}
