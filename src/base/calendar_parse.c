/* Reads times and periods as people write them. */
#include <string.h>

#include "base/error.h"
#include "base/wall_clock.h"

enum { FIRST_YEAR = 1970, LAST_YEAR = 2199, TEXT_LIMIT = 64 };

#define TIME_HINT "hint: write 2026-03-27, 2026-03-27T14:00:00 or 2026-03-27T14:00:00+01:00"
#define PERIOD_HINT                                                                                                    \
    "hint: write yesterday, last-month, last-quarter, last-year, 2026-03-27, 2026-03, 2026-Q1, 2026, FY2026 or "       \
    "FY2026-Q3"

typedef struct {
    int year, month, day;
    bool may_be_swapped; /* 03/04/2026 */
    bool has_clock, has_offset;
    int seconds, offset;
} WrittenTime;

/* Each take function moves the cursor past what it read, and leaves it alone if that is not there. */
static bool take_word(const char **cursor, const char *word)
{
    if (g_ascii_strncasecmp(*cursor, word, strlen(word)) != 0)
        return false;
    *cursor += strlen(word);
    return true;
}

static bool take_one_of(const char **cursor, const char *characters)
{
    if (**cursor == '\0' || strchr(characters, **cursor) == NULL)
        return false;
    (*cursor)++;
    return true;
}

static void skip(const char **cursor, const char *characters)
{
    *cursor += strspn(*cursor, characters);
}

static size_t count_digits(const char *text)
{
    return strspn(text, "0123456789");
}

static bool take_number(const char **cursor, size_t min_digits, size_t max_digits, int *number)
{
    size_t digits = MIN(count_digits(*cursor), max_digits);
    if (digits < min_digits)
        return false;
    for (*number = 0; digits > 0; digits--)
        *number = *number * 10 + *(*cursor)++ - '0';
    return true;
}

static bool take_month_name(const char **cursor, int *month)
{
    static const char *const names[] = {"january", "february", "march",     "april",   "may",      "june",
                                        "july",    "august",   "september", "october", "november", "december"};
    size_t length = 0;
    while (g_ascii_isalpha((*cursor)[length]))
        length++;
    for (int i = 0; i < 12 && length >= 3; i++) {
        if (g_ascii_strncasecmp(*cursor, names[i], length) == 0) {
            *cursor += length;
            *month = i + 1;
            skip(cursor, " -.");
            return true;
        }
    }
    return false;
}

static bool read_year_first(const char **cursor, WrittenTime *time)
{
    if (count_digits(*cursor) == strlen("20260327"))
        return take_number(cursor, 4, 4, &time->year) && take_number(cursor, 2, 2, &time->month) &&
               take_number(cursor, 2, 2, &time->day);
    return take_number(cursor, 4, 4, &time->year) && take_one_of(cursor, "-/.") &&
           take_number(cursor, 1, 2, &time->month) && take_one_of(cursor, "-/.") &&
           take_number(cursor, 1, 2, &time->day);
}

static bool read_year_last(const char **cursor, WrittenTime *time)
{
    bool named = take_month_name(cursor, &time->month);
    if (!take_number(cursor, 1, 2, &time->day) || !take_one_of(cursor, " ,-/."))
        return false;
    skip(cursor, " ");
    if (!named && !take_month_name(cursor, &time->month)) {
        int first = time->day;
        int second = 0;
        if (!take_number(cursor, 1, 2, &second) || !take_one_of(cursor, "-/."))
            return false;
        time->month = MIN(first, second);
        time->day = MAX(first, second);
        time->may_be_swapped = first != second && time->day <= 12;
    }
    return take_number(cursor, 4, 4, &time->year);
}

static bool read_clock(const char **cursor, WrittenTime *time)
{
    int hour = 0;
    int minute = 0;
    int second = 0;
    if (!take_number(cursor, 1, 2, &hour) || !take_one_of(cursor, ":") || !take_number(cursor, 2, 2, &minute))
        return false;
    if (take_one_of(cursor, ":") && !take_number(cursor, 2, 2, &second))
        return false;
    if (take_word(cursor, ".0"))
        skip(cursor, "0");
    time->has_clock = true;
    time->seconds = hour * HOUR_SECONDS + minute * 60 + second;
    return minute < 60 && second < 60 && time->seconds <= DAY_SECONDS;
}

static bool read_offset(const char **cursor, WrittenTime *time)
{
    time->has_offset = true;
    if (take_word(cursor, "Z") || take_word(cursor, "UTC") || take_word(cursor, "GMT"))
        return true;
    int sign = **cursor == '-' ? -1 : 1;
    int hours = 0;
    int minutes = 0;
    if (!take_one_of(cursor, "+-") || !take_number(cursor, 2, 2, &hours))
        return false;
    if ((take_one_of(cursor, ":") || **cursor != '\0') && !take_number(cursor, 2, 2, &minutes))
        return false;
    time->offset = sign * (hours * HOUR_SECONDS + minutes * 60);
    return hours <= 14 && minutes < 60;
}

static bool read_time(const char *cursor, WrittenTime *time)
{
    *time = (WrittenTime){0};
    if (!(count_digits(cursor) >= 4 ? read_year_first(&cursor, time) : read_year_last(&cursor, time)))
        return false;
    if (*cursor == '\0')
        return true;
    if (!take_one_of(&cursor, "Tt "))
        return false;
    skip(&cursor, " ");
    if (!read_clock(&cursor, time))
        return false;
    skip(&cursor, " ");
    return *cursor == '\0' || (read_offset(&cursor, time) && *cursor == '\0');
}

static bool check_date(const WrittenTime *time, const char *text, GError **error)
{
    if (time->year < FIRST_YEAR || time->year > LAST_YEAR)
        return error_set(error, ERROR_INPUT, "'%s' is not in the years %d to %d\n" TIME_HINT, text, FIRST_YEAR,
                         LAST_YEAR);
    if (time->month > 12 || !g_date_valid_dmy((GDateDay)time->day, (GDateMonth)time->month, (GDateYear)time->year))
        return error_set(error, ERROR_INPUT, "'%s' is not a date in the calendar\n" TIME_HINT, text);
    if (time->may_be_swapped)
        return error_set(error, ERROR_INPUT,
                         "'%s' is ambiguous: the day or the month may come first\nhint: write %d-%02d-%02d or "
                         "%d-%02d-%02d",
                         text, time->year, time->month, time->day, time->year, time->day, time->month);
    return true;
}

static char *trimmed(const char *text)
{
    return g_strstrip(g_strdup(text));
}

bool calendar_parse_slurm_time(const Calendar *calendar, const char *text, int64_t times[2], GError **error)
{
    g_autofree char *clean = trimmed(text);
    WrittenTime time;
    if (!read_time(clean, &time))
        return error_set(error, ERROR_INPUT, "cannot read '%.*s' as a time\n" TIME_HINT, TEXT_LIMIT, clean);
    if (!check_date(&time, clean, error))
        return false;

    int64_t reading = wall_clock_midnight(time.year, time.month, time.day) + time.seconds;
    if (time.has_offset)
        times[0] = times[1] = reading - time.offset;
    else if (!wall_clock_times(calendar, reading, times) && time.has_clock)
        return error_set(error, ERROR_INPUT,
                         "'%s' does not exist in %s, where the clocks skip it\nhint: the next time that exists is %s",
                         clean, calendar_zone(calendar), calendar_format(calendar, times[0]).text);
    times[0] = MAX(times[0], 0);
    times[1] = time.has_clock ? MAX(times[1], 0) : times[0];
    return true;
}

bool calendar_parse_time(const Calendar *calendar, const char *text, int64_t *time, GError **error)
{
    int64_t times[2] = {0, 0};
    if (!calendar_parse_slurm_time(calendar, text, times, error))
        return false;
    if (times[0] != times[1])
        return error_set(error, ERROR_INPUT, "'%s' is ambiguous: it comes twice in %s\nhint: write %s or %s", text,
                         calendar_zone(calendar), calendar_format(calendar, times[0]).text,
                         calendar_format(calendar, times[1]).text);
    *time = times[0];
    return true;
}

typedef struct {
    int year, month, day; /* of its start; the month may be past December */
    int months;           /* its length */
} MonthSpan;

/* A fiscal year that starts on the 31st has quarters that start on a shorter month's last day. */
static int64_t span_edge(const Calendar *calendar, MonthSpan span, int months_on)
{
    int month = span.month + months_on;
    int64_t days =
        (wall_clock_midnight(span.year, month + 1, 1) - wall_clock_midnight(span.year, month, 1)) / DAY_SECONDS;
    return MAX(0, wall_clock_day_start(calendar, span.year, month, (int)MIN(span.day, days)));
}

static bool take_quarter(const char **cursor, int *quarter)
{
    return take_word(cursor, "Q") && take_number(cursor, 1, 1, quarter) && *quarter >= 1 && *quarter <= 4;
}

static bool read_month_span(const char *cursor, FiscalStart fiscal_start, MonthSpan *span)
{
    int quarter = 0;
    int month = 0;
    if (g_ascii_toupper(*cursor) == 'Q' && !take_quarter(&cursor, &quarter))
        return false;
    if (quarter == 0)
        take_month_name(&cursor, &month);
    skip(&cursor, quarter != 0 ? " -/" : "");
    bool fiscal = take_word(&cursor, "FY");
    skip(&cursor, fiscal ? " -" : "");
    if (!take_number(&cursor, 4, 4, &span->year) || span->year < FIRST_YEAR || span->year > LAST_YEAR)
        return false;
    if (*cursor != '\0' && quarter == 0 && month == 0) {
        bool separated = take_one_of(&cursor, " -/.");
        if (g_ascii_toupper(*cursor) == 'Q' ? !take_quarter(&cursor, &quarter)
                                            : !separated || !take_number(&cursor, 1, 2, &month) || month == 0)
            return false;
    }
    if (*cursor != '\0' || month > 12 || (fiscal && month != 0))
        return false;

    *span = (MonthSpan){span->year, MAX(month, 1), 1, month != 0 ? 1 : 12};
    /* A fiscal year is named after the year in which it ends. */
    if (fiscal && (fiscal_start.month > 1 || fiscal_start.day > 1))
        *span = (MonthSpan){span->year - 1, fiscal_start.month, fiscal_start.day, 12};
    if (quarter != 0)
        *span = (MonthSpan){span->year, span->month + 3 * (quarter - 1), span->day, 3};
    return true;
}

static WrittenTime local_time(const Calendar *calendar, int64_t time)
{
    WrittenTime local;
    read_time(calendar_format_local(calendar, time).text, &local);
    return local;
}

/* The calendar's day, month, quarter or year that holds `time`. `months` is its length, and 0 for a day. */
static Window period_around(const Calendar *calendar, int months, int64_t time)
{
    if (months == 0)
        return calendar_period(calendar, GRAIN_DAY, time);
    WrittenTime local = local_time(calendar, time);
    const MonthSpan span = {local.year, local.month - (local.month - 1) % months, 1, months};
    return (Window){span_edge(calendar, span, 0), span_edge(calendar, span, months)};
}

Window calendar_period_before(const Calendar *calendar, Window window)
{
    if (window_seconds(window) > window.from || period_around(calendar, 0, window.from).from != window.from ||
        period_around(calendar, 0, window.to).from != window.to)
        return (Window){window.from - window_seconds(window), window.from};
    WrittenTime first = local_time(calendar, window.from), end = local_time(calendar, window.to);
    int months = (end.year - first.year) * 12 + end.month - first.month;
    /* A fiscal year and its quarters can start on any day of a month. */
    if (first.day == end.day && (first.day == 1 || months == 3 || months == 12))
        return (Window){span_edge(calendar, (MonthSpan){first.year, first.month, first.day, months}, -months),
                        window.from};
    int days = (int)((window_seconds(window) + DAY_SECONDS / 2) / DAY_SECONDS);
    return (Window){wall_clock_day_start(calendar, first.year, first.month, first.day - days), window.from};
}

static bool read_relative_period(const Calendar *calendar, const char *text, int64_t now, Window *window)
{
    static const struct {
        const char *name;
        int months;
        bool previous;
    } periods[] = {{"today", 0, false},      {"yesterday", 0, true},     {"this-month", 1, false},
                   {"last-month", 1, true},  {"this-quarter", 3, false}, {"last-quarter", 3, true},
                   {"this-year", 12, false}, {"last-year", 12, true}};
    g_autofree char *name = g_strdelimit(g_ascii_strdown(text, -1), " _", '-');
    for (size_t i = 0; i < G_N_ELEMENTS(periods); i++) {
        if (strcmp(name, periods[i].name) != 0)
            continue;
        *window = period_around(calendar, periods[i].months, now);
        if (periods[i].previous)
            *window = period_around(calendar, periods[i].months, window->from - 1);
        return true;
    }
    return false;
}

bool calendar_parse_period(const Calendar *calendar, const char *text, FiscalStart fiscal_start, int64_t now,
                           Window *window, GError **error)
{
    g_autofree char *clean = trimmed(text);
    if (read_relative_period(calendar, clean, now, window))
        return true;
    MonthSpan span;
    if (read_month_span(clean, fiscal_start, &span)) {
        *window = (Window){span_edge(calendar, span, 0), span_edge(calendar, span, span.months)};
        return true;
    }
    WrittenTime date;
    if (!read_time(clean, &date) || date.has_clock)
        return error_set(error, ERROR_INPUT, "cannot read '%.*s' as a period\n" PERIOD_HINT, TEXT_LIMIT, clean);
    if (!check_date(&date, clean, error))
        return false;
    *window = (Window){MAX(0, wall_clock_day_start(calendar, date.year, date.month, date.day)),
                       wall_clock_day_start(calendar, date.year, date.month, date.day + 1)};
    return true;
}
