#include "reconcile/summary/sreport_rules.h"

#include "slurm/releases.h"

/* sreport rounds seconds to minutes first, so 29:30 already goes up. */
enum { ROUNDS_UP_FROM = 29 * 60 + 30 };

static int64_t nearest_hour(const Calendar *calendar, int64_t time)
{
    Window hour = calendar_period(calendar, GRAIN_HOUR, time);
    return time - hour.from >= ROUNDS_UP_FROM ? hour.to : hour.from;
}

Window sreport_window(const Calendar *calendar, Release release, Window asked, int64_t now)
{
    int64_t to = MIN(asked.to, now);
    Window window = {nearest_hour(calendar, asked.from), nearest_hour(calendar, to)};
    if (release_follows(release, RULE_SREPORT_ROUNDS_OUTWARDS))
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
