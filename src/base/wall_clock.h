/* wall_clock.h: what the calendar's two files share. A reading of the wall clock is counted in seconds, like Unix
 * time, as if the zone were UTC. */
#pragma once

#include "base/calendar.h"

/* The reading at the start of a date. Months past December and days past a month's end carry over. */
int64_t wall_clock_midnight(int year, int month, int day);
/* Finds the first and the last time with this reading. If the clock skips it, gives the time of the jump, and false. */
bool wall_clock_times(const Calendar *calendar, int64_t reading, int64_t times[2]);
/* The first time of a date, even where its midnight is skipped or repeated. Carries over as above. */
int64_t wall_clock_day_start(const Calendar *calendar, int year, int month, int day);
