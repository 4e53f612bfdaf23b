#include "base/timeline.h"

#include <math.h>

Timeline *timeline_new(const Calendar *calendar, Grain grain, Window window)
{
    GArray *edges = g_array_new(FALSE, FALSE, sizeof(int64_t));
    for (int64_t time = window.from; time < window.to; time = calendar_period(calendar, grain, time).to)
        g_array_append_val(edges, time);
    size_t count = edges->len;
    g_array_append_val(edges, window.to);
    Timeline *timeline = g_new(Timeline, 1);
    *timeline = (Timeline){calendar, grain, count, (void *)g_array_free(edges, FALSE), g_new0(bool, count)};
    return timeline;
}

void timeline_free(Timeline *timeline)
{
    if (timeline == NULL)
        return;
    g_free(timeline->edges);
    g_free(timeline->covered);
    g_free(timeline);
}

size_t timeline_slot(const Timeline *timeline, int64_t time)
{
    /* Slots differ in length only when the clocks change, so division lands within a slot or two. */
    int64_t length = timeline->grain == GRAIN_HOUR ? HOUR_SECONDS : DAY_SECONDS;
    size_t slot = MIN((size_t)((time - timeline->edges[0]) / length), timeline->count - 1);
    while (timeline->edges[slot] > time)
        slot--;
    while (timeline->edges[slot + 1] <= time)
        slot++;
    return slot;
}

void timeline_add(const Timeline *timeline, int64_t *slots, Window window, double count)
{
    const int64_t *edges = timeline->edges;
    window = window_intersect(window, (Window){edges[0], edges[timeline->count]});
    if (window_seconds(window) == 0)
        return;
    for (size_t slot = timeline_slot(timeline, window.from); edges[slot] < window.to; slot++)
        slots[slot] += llround(count * (double)window_overlap(window, (Window){edges[slot], edges[slot + 1]}));
}
