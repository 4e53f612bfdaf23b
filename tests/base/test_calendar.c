#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include <stdlib.h>
#include <string.h>

#include "base/calendar.h"
#include "base/error.h"

#define BERLIN "Europe/Berlin"

/* An instant written with its offset, read by GLib and not by the code under test. */
static int64_t at(const char *text)
{
    g_autoptr(GDateTime) time = g_date_time_new_from_iso8601(text, NULL);
    assert_non_null(time);
    return g_date_time_to_unix(time);
}

static void test_periods(void **state)
{
    static const struct {
        const char *name, *zone;
        Grain grain;
        const char *time, *from;
        int64_t minutes;
    } cases[] = {
        {"spring day", BERLIN, GRAIN_DAY, "2026-03-29T12:00:00+02:00", "2026-03-29T00:00:00+01:00", 1380},
        {"autumn day", BERLIN, GRAIN_DAY, "2026-10-25T23:59:59+01:00", "2026-10-25T00:00:00+02:00", 1500},
        {"first 02:00", BERLIN, GRAIN_HOUR, "2026-10-25T02:59:59+02:00", "2026-10-25T02:00:00+02:00", 60},
        {"second 02:00", BERLIN, GRAIN_HOUR, "2026-10-25T02:00:00+01:00", "2026-10-25T02:00:00+01:00", 60},
        {"spring month", BERLIN, GRAIN_MONTH, "2026-03-31T23:59:59+02:00", "2026-03-01T00:00:00+01:00", 44580},
        {"December", "UTC", GRAIN_MONTH, "2026-12-31T23:00:00+00:00", "2026-12-01T00:00:00+00:00", 44640},
        {"leap February", "UTC", GRAIN_MONTH, "2028-02-10T00:00:00+00:00", "2028-02-01T00:00:00+00:00", 41760},
        {"half-hour zone", "Asia/Kolkata", GRAIN_HOUR, "2026-06-29T10:20:00+05:30", "2026-06-29T10:00:00+05:30", 60},
        {"negative half hour", "America/St_Johns", GRAIN_DAY, "2026-01-05T00:10:00-03:30", "2026-01-05T00:00:00-03:30",
         1440},
        {"Lord Howe, spring", "Australia/Lord_Howe", GRAIN_HOUR, "2026-10-04T02:45:00+11:00",
         "2026-10-04T02:30:00+11:00", 30},
        {"Lord Howe, autumn", "Australia/Lord_Howe", GRAIN_DAY, "2026-04-05T12:00:00+10:30",
         "2026-04-05T00:00:00+11:00", 1470},
        {"midnight skipped", "America/Sao_Paulo", GRAIN_DAY, "2018-11-04T12:00:00-02:00", "2018-11-04T01:00:00-02:00",
         1380},
        {"midnight repeated", "America/Havana", GRAIN_DAY, "2024-11-03T00:30:00-05:00", "2024-11-03T00:00:00-04:00",
         1500},
        {"before a skipped day", "Pacific/Apia", GRAIN_DAY, "2011-12-29T23:00:00-10:00", "2011-12-29T00:00:00-10:00",
         1440},
    };
    (void)state;
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autoptr(Calendar) calendar = calendar_new(cases[i].zone, NULL);
        Window period = calendar_period(calendar, cases[i].grain, at(cases[i].time));
        TimeText from = calendar_format(calendar, period.from);
        if (strcmp(from.text, cases[i].from) != 0 || window_seconds(period) != cases[i].minutes * 60)
            fail_msg("%s: got %s for %d s", cases[i].name, from.text, (int)window_seconds(period));
    }
}

static Window named_period(const Calendar *calendar, const char *name)
{
    Window window;
    assert_true(
        calendar_parse_period(calendar, name, (FiscalStart){4, 6}, at("2027-01-01T00:30:00+01:00"), &window, NULL));
    return window;
}

static void test_the_period_before(void **state)
{
    static const char *const pairs[][2] = {
        {"2026-03", "2026-02"},      {"2026-01", "2025-12"},      {"2026-Q2", "2026-Q1"},       {"2025", "2024"},
        {"FY2025", "FY2024"},        {"FY2026-Q1", "FY2025-Q4"},  {"2026-03-30", "2026-03-29"}, {"2027", "last-year"},
        {"2027-Q1", "last-quarter"}, {"last-quarter", "2026-Q3"}, {"this-quarter", "2026-Q4"},  {"this-year", "2026"},
    };
    (void)state;
    g_autoptr(Calendar) calendar = calendar_new(BERLIN, NULL);
    for (size_t i = 0; i < G_N_ELEMENTS(pairs); i++) {
        Window before = calendar_period_before(calendar, named_period(calendar, pairs[i][0]));
        if (!window_equal(before, named_period(calendar, pairs[i][1])))
            fail_msg("before %s: got a period from %s", pairs[i][0], calendar_format(calendar, before.from).text);
    }
    Window days = {at("2026-03-15T00:00:00+01:00"), at("2026-04-15T00:00:00+02:00")};
    assert_int_equal(calendar_period_before(calendar, days).from, at("2026-02-12T00:00:00+01:00"));
    assert_int_equal(calendar_period_before(calendar, (Window){days.from, days.from + 100}).from, days.from - 100);
}

/* Whatever the zone, periods tile time, and each lies within the next coarser one. */
static void test_periods_tile_time(void **state)
{
    static const char *const zones[] = {BERLIN,           "Australia/Lord_Howe", "America/Santiago",
                                        "America/Havana", "Pacific/Chatham",     "Asia/Kathmandu"};
    (void)state;
    for (size_t i = 0; i < G_N_ELEMENTS(zones); i++) {
        g_autoptr(Calendar) calendar = calendar_new(zones[i], NULL);
        for (int64_t time = at("2024-01-01T00:00:00Z"); time < at("2025-01-01T00:00:00Z"); time += 1777) {
            Window finer = {time, time + 1};
            for (Grain grain = 0; grain < GRAIN_COUNT; grain++) {
                Window period = calendar_period(calendar, grain, time);
                if (period.from > finer.from || period.to < finer.to ||
                    calendar_period(calendar, grain, period.to).from != period.to ||
                    calendar_period(calendar, grain, period.from).to != period.to)
                    fail_msg("%s: the %s of %s", zones[i], grain_name(grain), calendar_format(calendar, time).text);
                finer = period;
            }
        }
    }
}

static void test_unknown_zones_are_refused(void **state)
{
    static const char *const zones[] = {"Europe/Berlinn", "Europe", "", "+02:00", "CEST", "zone.tab", "/dev/zero"};
    (void)state;
    for (size_t i = 0; i < G_N_ELEMENTS(zones); i++) {
        g_autoptr(GError) error = NULL;
        assert_null(calendar_new(zones[i], &error));
        assert_int_equal(error->code, ERROR_INPUT);
        assert_non_null(strstr(error->message, "hint:"));
    }
}

static void test_tz_matters_only_without_a_zone(void **state)
{
    (void)state;
    g_setenv("TZ", ":Asia/Tokyo", TRUE);
    g_autoptr(Calendar) named = calendar_new(BERLIN, NULL);
    g_autoptr(Calendar) system = calendar_new(NULL, NULL);
    g_unsetenv("TZ");
    assert_string_equal(calendar_format_local(named, 1774566000).text, "2026-03-27T00:00:00");
    assert_string_equal(calendar_format_period(named, GRAIN_MONTH, 1774566000).text, "2026-03");
    assert_string_equal(calendar_zone(system), "Asia/Tokyo");
}

static void test_spellings_of_a_time(void **state)
{
    static const char *const spellings[] = {"2026-03-27",
                                            "2026-03-27T00:00:00",
                                            " 2026-03-27 00:00 ",
                                            "2026/03/27",
                                            "2026-3-27t0:00",
                                            "20260327",
                                            "2026-03-26T23:00:00Z",
                                            "2026-03-26 23:00 UTC",
                                            "2026-03-26T18:00-0500",
                                            "2026-03-27T04:30+05:30",
                                            "2026-03-27T01:00:00+02",
                                            "2026-03-26T24:00:00",
                                            "27.03.2026",
                                            "03/27/2026",
                                            "27 Mar 2026",
                                            "March 27, 2026",
                                            "2026-03-27T00:00:00.000"};
    (void)state;
    g_autoptr(Calendar) calendar = calendar_new(BERLIN, NULL);
    for (size_t i = 0; i < G_N_ELEMENTS(spellings); i++) {
        int64_t time = 0;
        if (!calendar_parse_time(calendar, spellings[i], &time, NULL) || time != 1774566000)
            fail_msg("'%s' was misread", spellings[i]);
    }
}

static void test_bad_times(void **state)
{
    static const char *const cases[][2] = {
        {"2026-10-25T02:30:00", "write 2026-10-25T02:30:00+02:00 or 2026-10-25T02:30:00+01:00"},
        {"2026-03-29T02:30:00", "the next time that exists is 2026-03-29T03:00:00+02:00"},
        {"03/04/2026", "write 2026-03-04 or 2026-04-03"},
        {"2026-02-29", "not a date"},
        {"2026-13-01", "not a date"},
        {"2026-00-10", "not a date"},
        {"9999-01-01", "not in the years"},
        {"2026-03-27T25:00", "cannot read"},
        {"2026-03-27T10:00 CET", "cannot read"},
        {"2026-03-27T10:00:00.5", "cannot read"},
        {"26-03-27", "cannot read"},
        {"", "cannot read"},
    };
    (void)state;
    g_autoptr(Calendar) calendar = calendar_new(BERLIN, NULL);
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autoptr(GError) error = NULL;
        int64_t time = 0;
        if (calendar_parse_time(calendar, cases[i][0], &time, &error) || strstr(error->message, cases[i][1]) == NULL)
            fail_msg("'%s': %s", cases[i][0], error != NULL ? error->message : "accepted");
    }
}

static void test_slurm_time_has_both_readings(void **state)
{
    (void)state;
    g_autoptr(Calendar) calendar = calendar_new(BERLIN, NULL);
    int64_t times[2];
    assert_true(calendar_parse_slurm_time(calendar, "2026-10-25T02:30:00", times, NULL));
    assert_int_equal(times[0], at("2026-10-25T00:30:00Z"));
    assert_int_equal(times[1], at("2026-10-25T01:30:00Z"));
}

static void test_named_periods(void **state)
{
    static const struct {
        const char *text;
        FiscalStart fiscal;
        const char *from, *to; /* NULL if it is refused */
    } cases[] = {
        {"yesterday", {1, 1}, "2025-12-31", "2026-01-01"},
        {"Last Month", {1, 1}, "2025-12-01", "2026-01-01"},
        {"2026-03-29", {1, 1}, "2026-03-29", "2026-03-30"},
        {"2026-03", {1, 1}, "2026-03-01", "2026-04-01"},
        {"2026/12", {1, 1}, "2026-12-01", "2027-01-01"},
        {"Mar 2026", {1, 1}, "2026-03-01", "2026-04-01"},
        {"2026-Q1", {10, 1}, "2026-01-01", "2026-04-01"},
        {"2026q4", {1, 1}, "2026-10-01", "2027-01-01"},
        {"Q2 2026", {1, 1}, "2026-04-01", "2026-07-01"},
        {"2026", {10, 1}, "2026-01-01", "2027-01-01"},
        {"FY2026", {10, 1}, "2025-10-01", "2026-10-01"},
        {"fy2026", {1, 1}, "2026-01-01", "2027-01-01"},
        {"FY2026-Q3", {7, 1}, "2026-01-01", "2026-04-01"},
        {"FY2026", {4, 6}, "2025-04-06", "2026-04-06"},
        {"FY2026-Q2", {8, 31}, "2025-11-30", "2026-02-28"},
        {"2026-Q5", {1, 1}, NULL, NULL},
        {"2026-13", {1, 1}, NULL, NULL},
        {"2026-00", {1, 1}, NULL, NULL},
        {"FY26", {1, 1}, NULL, NULL},
        {"FY2026-03", {1, 1}, NULL, NULL},
        {"2026-03-27T10:00", {1, 1}, NULL, NULL},
    };
    (void)state;
    g_autoptr(Calendar) calendar = calendar_new(BERLIN, NULL);
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        Window window = {0, 0};
        bool read =
            calendar_parse_period(calendar, cases[i].text, cases[i].fiscal, at("2025-12-31T23:30:00Z"), &window, NULL);
        g_autofree char *got = g_strconcat(calendar_format_local(calendar, window.from).text,
                                           calendar_format_local(calendar, window.to).text, NULL);
        g_autofree char *wanted = g_strconcat(cases[i].from, "T00:00:00", cases[i].to, "T00:00:00", NULL);
        if (cases[i].from == NULL ? read : strcmp(got, wanted) != 0)
            fail_msg("%s: got %s", cases[i].text, got);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_periods),
        cmocka_unit_test(test_the_period_before),
        cmocka_unit_test(test_periods_tile_time),
        cmocka_unit_test(test_unknown_zones_are_refused),
        cmocka_unit_test(test_tz_matters_only_without_a_zone),
        cmocka_unit_test(test_spellings_of_a_time),
        cmocka_unit_test(test_bad_times),
        cmocka_unit_test(test_slurm_time_has_both_readings),
        cmocka_unit_test(test_named_periods),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
