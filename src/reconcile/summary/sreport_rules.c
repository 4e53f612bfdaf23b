#include "reconcile/summary/sreport_rules.h"

enum {
    ROUNDS_OUTWARDS_SINCE = 2505,
    ROUNDS_UP_FROM = 29 * 60 + 30, /* seconds are rounded to minutes first */
};

static int64_t nearest_hour(const Calendar *calendar, int64_t time)
{
    Window hour = calendar_period(calendar, GRAIN_HOUR, time);
    return time - hour.from >= ROUNDS_UP_FROM ? hour.to : hour.from;
}

Window sreport_window(const Calendar *calendar, Release release, Window asked, int64_t now)
{
    int64_t to = MIN(asked.to, now);
    Window window = {nearest_hour(calendar, asked.from), nearest_hour(calendar, to)};
    if (release >= ROUNDS_OUTWARDS_SINCE)
        window = (Window){calendar_period(calendar, GRAIN_HOUR, asked.from).from,
                          calendar_period(calendar, GRAIN_HOUR, to - 1).to};
    window.to = MAX(window.to, calendar_period(calendar, GRAIN_HOUR, window.from).to);
    return window;
}

static bool has_whole(const Calendar *calendar, Grain grain, Window window)
{
    return calendar_period(calendar, grain, window.from).from == window.from &&
           calendar_period(calendar, grain, window.to).from == window.to;
}

Grain sreport_table(const Calendar *calendar, Window window, int64_t now)
{
    if (!has_whole(calendar, GRAIN_DAY, window) || window_seconds(window) < DAY_SECONDS || window.to > now)
        return GRAIN_HOUR;
    return has_whole(calendar, GRAIN_MONTH, window) ? GRAIN_MONTH : GRAIN_DAY;
}
