#include "base/calendar.h"

#include "base/error.h"
#include "base/strings.h"
#include "base/wall_clock.h"

#include <stdlib.h>
#include <string.h>

enum {
    EPOCH_JULIAN_DAY = 719163,
    CACHED_DAYS = TIME_MAX / DAY_SECONDS,
    OFFSET_BIAS = 2 * DAY_SECONDS, /* keeps a cached offset apart from 0, which means "not cached" */
};

#define SYSTEM_ZONE_FILE "/etc/localtime"
#define YEAR_10000 INT64_C(253402300800)

struct Calendar {
    char *name;
    GTimeZone *zone;
    /* GLib searches all of a zone's transitions on each look-up, so the offset of each UTC day is cached. */
    gint *day_offsets;
};

static char *system_zone_name(void)
{
    const char *variable = g_getenv("TZ");
    if (variable != NULL && strcmp(variable, ":" SYSTEM_ZONE_FILE) != 0)
        return g_strdup(*variable == '\0' ? "UTC" : variable + (*variable == ':'));
    if (!g_file_test(SYSTEM_ZONE_FILE, G_FILE_TEST_EXISTS))
        return g_strdup("UTC");
    static const char folder[] = "zoneinfo/";
    g_autofree char *target = g_file_read_link(SYSTEM_ZONE_FILE, NULL);
    const char *name = target != NULL ? strstr(target, folder) : NULL;
    return g_strdup(name != NULL ? name + strlen(folder) : SYSTEM_ZONE_FILE);
}

static bool is_zone_file(const char *path)
{
    g_autoptr(GString) magic = g_file_test(path, G_FILE_TEST_IS_REGULAR) ? file_read_start(path, strlen("TZif")) : NULL;
    return magic != NULL && strcmp(magic->str, "TZif") == 0;
}

/* GLib treats a name that it does not know as UTC, so the zone's file is looked for first. */
static GTimeZone *load_zone(const char *name)
{
    if (strcmp(name, "UTC") == 0)
        return g_time_zone_new_utc();
    const char *folder = g_getenv("TZDIR") != NULL ? g_getenv("TZDIR") : "/usr/share/zoneinfo";
    g_autofree char *path = g_path_is_absolute(name) ? g_strdup(name) : g_build_filename(folder, name, NULL);
    return is_zone_file(path) ? g_time_zone_new(path) : NULL;
}

Calendar *calendar_new(const char *zone, GError **error)
{
    g_autofree char *given = zone != NULL ? g_strdup(zone) : system_zone_name();
    const char *name = g_ascii_strcasecmp(given, "UTC") == 0 || strcmp(given, "Etc/UTC") == 0 ? "UTC" : given;
    GTimeZone *rules = load_zone(name);
    if (rules == NULL) {
        error_set(error, ERROR_INPUT,
                  "unknown time zone '%s'%s\nhint: set timezone to slurmdbd's zone as the tz database spells it, such "
                  "as Europe/Berlin; `timedatectl list-timezones` lists them",
                  name, zone == NULL ? " (the system's)" : "");
        return NULL;
    }
    Calendar *calendar = g_new(Calendar, 1);
    *calendar = (Calendar){g_strdup(name), rules, g_new0(gint, CACHED_DAYS)};
    return calendar;
}

void calendar_free(Calendar *calendar)
{
    g_free(calendar->name);
    g_time_zone_unref(calendar->zone);
    g_free(calendar->day_offsets);
    g_free(calendar);
}

const char *calendar_zone(const Calendar *calendar)
{
    return calendar->name;
}

static int64_t round_down(int64_t value, int64_t unit)
{
    return value - (value % unit + unit) % unit;
}

static int32_t look_up_offset(const Calendar *calendar, int64_t time)
{
    int interval = g_time_zone_find_interval(calendar->zone, G_TIME_TYPE_UNIVERSAL, time);
    return g_time_zone_get_offset(calendar->zone, interval);
}

static int32_t offset_at(const Calendar *calendar, int64_t time)
{
    if (!window_contains(ALL_TIME, time))
        return look_up_offset(calendar, time);
    gint *slot = &calendar->day_offsets[time / DAY_SECONDS];
    gint cached = g_atomic_int_get(slot);
    if (cached != 0)
        return cached - OFFSET_BIAS;
    int64_t day = round_down(time, DAY_SECONDS);
    int32_t offset = look_up_offset(calendar, day);
    if (offset != look_up_offset(calendar, day + DAY_SECONDS - 1))
        return look_up_offset(calendar, time);
    g_atomic_int_set(slot, offset + OFFSET_BIAS);
    return offset;
}

/* The first time in (before, after] that has the offset of `after`. */
static int64_t find_transition(const Calendar *calendar, int64_t before, int64_t after)
{
    int32_t offset = offset_at(calendar, after);
    while (after - before > 1) {
        int64_t middle = before + (after - before) / 2;
        if (offset_at(calendar, middle) == offset)
            after = middle;
        else
            before = middle;
    }
    return after;
}

/* A damaged row can hold any time, and GDate takes only a range of them. */
static int64_t within_range(int64_t time)
{
    return CLAMP(time, INT64_C(-366) * DAY_SECONDS, YEAR_10000 - INT64_C(62) * DAY_SECONDS);
}

int64_t wall_clock_midnight(int year, int month, int day)
{
    int months = year * 12 + month - 1;
    GDate date;
    g_date_clear(&date, 1);
    g_date_set_dmy(&date, 1, (GDateMonth)(months % 12 + 1), (GDateYear)(months / 12));
    return ((int64_t)g_date_get_julian(&date) - EPOCH_JULIAN_DAY + day - 1) * DAY_SECONDS;
}

static GDate wall_clock_date(const Calendar *calendar, int64_t time)
{
    time = within_range(time);
    int64_t days = round_down(time + offset_at(calendar, time), DAY_SECONDS) / DAY_SECONDS;
    GDate date;
    g_date_clear(&date, 1);
    g_date_set_julian(&date, (guint32)(days + EPOCH_JULIAN_DAY));
    return date;
}

bool wall_clock_times(const Calendar *calendar, int64_t reading, int64_t times[2])
{
    int64_t by_old_offset = reading - offset_at(calendar, reading - DAY_SECONDS);
    int64_t by_new_offset = reading - offset_at(calendar, reading + DAY_SECONDS);
    bool old_fits = by_old_offset + offset_at(calendar, by_old_offset) == reading;
    bool new_fits = by_new_offset + offset_at(calendar, by_new_offset) == reading;
    if (!old_fits && !new_fits) {
        times[0] = times[1] = find_transition(calendar, by_new_offset, by_old_offset);
        return false;
    }
    times[0] = old_fits ? by_old_offset : by_new_offset;
    times[1] = new_fits ? by_new_offset : by_old_offset;
    return true;
}

static int64_t first_time_at(const Calendar *calendar, int64_t reading)
{
    int64_t times[2];
    wall_clock_times(calendar, reading, times);
    return times[0];
}

int64_t wall_clock_day_start(const Calendar *calendar, int year, int month, int day)
{
    return first_time_at(calendar, wall_clock_midnight(year, month, day));
}

/* Lord Howe Island moves its clocks by half an hour, which leaves an hour of 30 minutes. */
static Window hour_of(const Calendar *calendar, int64_t time)
{
    int32_t offset = offset_at(calendar, time);
    int64_t from = round_down(time + offset, HOUR_SECONDS) - offset;
    Window hour = {from, from + HOUR_SECONDS};
    if ((offset_at(calendar, hour.from) - offset) % HOUR_SECONDS != 0)
        hour.from = find_transition(calendar, hour.from, time);
    if ((offset_at(calendar, hour.to - 1) - offset) % HOUR_SECONDS != 0)
        hour.to = find_transition(calendar, time, hour.to - 1);
    return hour;
}

static Window day_of(const Calendar *calendar, int64_t time)
{
    int64_t midnight = round_down(time + offset_at(calendar, time), DAY_SECONDS);
    Window day = {first_time_at(calendar, midnight), first_time_at(calendar, midnight + DAY_SECONDS)};
    /* Where the clock goes back across midnight, the repeated time belongs to the new day. */
    return time < day.to ? day : (Window){day.to, first_time_at(calendar, midnight + INT64_C(2) * DAY_SECONDS)};
}

static Window month_of(const Calendar *calendar, int64_t time)
{
    GDate date = wall_clock_date(calendar, day_of(calendar, time).from);
    int year = g_date_get_year(&date);
    int month = (int)g_date_get_month(&date);
    return (Window){wall_clock_day_start(calendar, year, month, 1), wall_clock_day_start(calendar, year, month + 1, 1)};
}

Window calendar_period(const Calendar *calendar, Grain grain, int64_t time)
{
    time = within_range(time);
    if (grain == GRAIN_HOUR)
        return hour_of(calendar, time);
    return grain == GRAIN_DAY ? day_of(calendar, time) : month_of(calendar, time);
}

/* Two digits and what follows them. A long report has millions of times, and printf is slow. */
static char *write_pair(char *text, int number, char follower)
{
    *text++ = (char)('0' + number / 10);
    *text++ = (char)('0' + number % 10);
    *text++ = follower;
    return text;
}

TimeText calendar_format_local(const Calendar *calendar, int64_t time)
{
    time = within_range(time);
    GDate date = wall_clock_date(calendar, time);
    int64_t reading = time + offset_at(calendar, time);
    int seconds = (int)(reading - round_down(reading, DAY_SECONDS));
    TimeText result;
    int year = g_date_get_year(&date);
    char *next = write_pair(write_pair(result.text, year / 100, '\0') - 1, year % 100, '-');
    next = write_pair(write_pair(next, (int)g_date_get_month(&date), '-'), g_date_get_day(&date), 'T');
    next = write_pair(write_pair(next, seconds / HOUR_SECONDS, ':'), seconds / 60 % 60, ':');
    write_pair(next, seconds % 60, '\0');
    return result;
}

TimeText calendar_format(const Calendar *calendar, int64_t time)
{
    TimeText result = calendar_format_local(calendar, time);
    int32_t offset = offset_at(calendar, within_range(time));
    char *sign = result.text + strlen("2026-03-27T14:00:00");
    *sign = offset < 0 ? '-' : '+';
    write_pair(write_pair(sign + 1, abs(offset) / HOUR_SECONDS, ':'), abs(offset) / 60 % 60, '\0');
    return result;
}

TimeText calendar_format_period(const Calendar *calendar, Grain grain, int64_t time)
{
    TimeText result = calendar_format(calendar, calendar_period(calendar, grain, time).from);
    if (grain != GRAIN_HOUR)
        result.text[strlen(grain == GRAIN_DAY ? "2026-03-27" : "2026-03")] = '\0';
    return result;
}

const char *grain_name(Grain grain)
{
    static const char *const names[GRAIN_COUNT] = {"hour", "day", "month"};
    return names[grain];
}
