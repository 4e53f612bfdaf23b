/* calendar.h: hours, days and months in slurmdbd's time zone, and times as people write them. Thread-safe. */
#pragma once

#include "base/window.h"

typedef struct Calendar Calendar;

typedef enum { GRAIN_HOUR, GRAIN_DAY, GRAIN_MONTH, GRAIN_COUNT } Grain;

/* hour, day or month */
const char *grain_name(Grain grain);

typedef struct {
    int month, day;
} FiscalStart;

/* `zone` is a tz database name, or NULL for the system's. An unknown name is an ERROR_INPUT. */
Calendar *calendar_new(const char *zone, GError **error) G_GNUC_WARN_UNUSED_RESULT;
void calendar_free(Calendar *calendar);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Calendar, calendar_free)

/* A name that calendar_new() accepts, also for the system's zone. */
const char *calendar_zone(const Calendar *calendar);

/* The local hour, day or month that holds `time`. */
Window calendar_period(const Calendar *calendar, Grain grain, int64_t time);

/* Returned by value, so that calendar_format(...).text can be passed straight to printf. */
typedef struct {
    char text[32];
} TimeText;

/* 2026-03-27T14:00:00+01:00 */
TimeText calendar_format(const Calendar *calendar, int64_t time);
/* 2026-03-27T14:00:00, as Slurm's commands take it. */
TimeText calendar_format_local(const Calendar *calendar, int64_t time);
/* An hour as calendar_format() writes it, a day as 2026-03-27, a month as 2026-03. */
TimeText calendar_format_period(const Calendar *calendar, Grain grain, int64_t time);

/* Reads a date, or a date and time with or without an offset. A skipped or repeated local time is an ERROR_INPUT. */
bool calendar_parse_time(const Calendar *calendar, const char *text, int64_t *time, GError **error);
/* Reads a time that Slurm printed. `times` gets both readings of a repeated hour, else the same value twice. */
bool calendar_parse_slurm_time(const Calendar *calendar, const char *text, int64_t times[2], GError **error);
/* Reads yesterday, last-month, last-quarter, last-year, 2026-03-27, 2026-03, 2026-Q1, 2026, FY2026 or FY2026-Q3. */
bool calendar_parse_period(const Calendar *calendar, const char *text, FiscalStart fiscal_start, int64_t now,
                           Window *window, GError **error);
/* What ends where `window` begins: as many whole months, or else whole days, or else seconds. It can begin before 1970.
 */
Window calendar_period_before(const Calendar *calendar, Window window);
