/* timeline.h: consecutive hours or days, and amounts spread over them. */
#pragma once

#include "base/calendar.h"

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
/* Adds `count` for each second of `window` to `slots`, to the nearest second. Time outside the timeline is left out.
 * A whole count is added exactly, because even GRES_COUNT_LIMIT GPUs for a day fit in a double's 53 bits. */
void timeline_add(const Timeline *timeline, int64_t *slots, Window window, double count);
