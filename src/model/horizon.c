#include "model/horizon.h"

/* A group of times is isolated only if it is this small, and if enough others show what is usual. */
enum { MOST_ISOLATED = 10, FEWEST_OTHERS = 3 };

static void newest_add(NewestTimes *newest, int64_t time)
{
    size_t at = newest->count;
    while (at > 0 && newest->times[at - 1] < time)
        at--;
    if (time <= 0 || at == NEWEST_TIME_COUNT || (at > 0 && newest->times[at - 1] == time))
        return;
    newest->count = MIN(newest->count + 1, NEWEST_TIME_COUNT);
    memmove(&newest->times[at + 1], &newest->times[at], (newest->count - 1 - at) * sizeof time);
    newest->times[at] = time;
}

/* 0 if every time is later than `limit`. */
static int64_t newest_up_to(const NewestTimes *newest, int64_t limit)
{
    for (size_t i = 0; i < newest->count; i++) {
        if (newest->times[i] <= limit)
            return newest->times[i];
    }
    return 0;
}

static void add_unless_past_clock(HorizonEvidence *evidence, NewestTimes *newest, int64_t time)
{
    if (time > evidence->clock + CLOCK_SKEW_SECONDS)
        evidence->past_clock = MAX(evidence->past_clock, time);
    else
        newest_add(newest, time);
}

void horizon_add_write(HorizonEvidence *evidence, int64_t time)
{
    add_unless_past_clock(evidence, &evidence->writes, time);
}

void horizon_add_rollup(HorizonEvidence *evidence, int64_t time)
{
    evidence->last_rollup = MAX(evidence->last_rollup, time);
    horizon_add_write(evidence, time);
}

void horizon_add_hour(HorizonEvidence *evidence, int64_t start)
{
    add_unless_past_clock(evidence, &evidence->hours, start);
}

/* How many of the newest times lie far ahead of the rest. On a quiet cluster "far" is further. */
static size_t count_isolated(const NewestTimes *all)
{
    size_t isolated = 0;
    for (size_t above = 1; above <= MOST_ISOLATED && above + MAX(FEWEST_OTHERS, above + 1) <= all->count; above++) {
        int64_t usual = all->times[above] - all->times[MIN(above + MOST_ISOLATED, all->count - 1)];
        if (all->times[above - 1] - all->times[above] > MAX(FAR_AHEAD_SECONDS, usual))
            isolated = above;
    }
    return isolated;
}

Horizon horizon_from(const HorizonEvidence *evidence)
{
    NewestTimes all = evidence->writes;
    for (size_t i = 0; i < evidence->hours.count; i++)
        newest_add(&all, evidence->hours.times[i]);
    int64_t believed = all.count > 0 ? all.times[count_isolated(&all)] : 0;
    /* Only usage rows can show that a rollup did not get as far as it claims. */
    if (evidence->hours.count == 0 && evidence->last_rollup <= evidence->clock + CLOCK_SKEW_SECONDS)
        believed = MAX(believed, evidence->last_rollup);

    Horizon result = {newest_up_to(&evidence->writes, believed), evidence->last_rollup, evidence->past_clock, 0};
    if (result.rolled_to > believed) {
        int64_t last_hour = newest_up_to(&evidence->hours, believed);
        result.rolled_to = last_hour != 0 ? last_hour + HOUR_SECONDS : 0;
    }
    if (all.count > 0 && all.times[0] > believed)
        result.future_time = MAX(result.future_time, all.times[0]);
    result.horizon = MIN(MAX(result.horizon, result.rolled_to), evidence->clock);
    result.limit = MIN(result.horizon + FAR_AHEAD_SECONDS, evidence->clock);
    return result;
}
