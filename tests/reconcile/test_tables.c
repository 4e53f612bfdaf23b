#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include <string.h>

#include "base/windows.h"
#include "reconcile/summary/line.h"
#include "reconcile/summary/sreport_rules.h"
#include "reconcile/summary/tables.h"

#define HOUR INT64_C(3600)
#define DAY INT64_C(86400)
#define GPUS INT64_C(8)
#define APRIL INT64_C(1775001600) /* 2026-04-01T00:00:00Z */
#define MAY (APRIL + 30 * DAY)

static void test_window_and_table(void **state)
{
    static const struct {
        const char *name;
        int64_t release;
        Window asked, rounded; /* from APRIL */
        Grain table;
    } cases[] = {
        {"whole hours", 2205, {HOUR, 3 * HOUR}, {HOUR, 3 * HOUR}, GRAIN_HOUR},
        {"29:29 goes down and 29:30 up", 2411, {1769, 2 * HOUR + 1770}, {0, 3 * HOUR}, GRAIN_HOUR},
        {"to the nearest", 2205, {1800, 2 * HOUR + 600}, {HOUR, 2 * HOUR}, GRAIN_HOUR},
        {"still to the nearest in 24.11", 2411, {3000, 2 * HOUR + 1}, {HOUR, 2 * HOUR}, GRAIN_HOUR},
        {"outwards", 2505, {3000, 2 * HOUR + 1}, {0, 3 * HOUR}, GRAIN_HOUR},
        {"at least an hour", 2205, {60, 120}, {0, HOUR}, GRAIN_HOUR},
        {"rounded to a day", 2205, {60, DAY + 60}, {0, DAY}, GRAIN_DAY},
        {"a month", 2605, {0, 30 * DAY}, {0, 30 * DAY}, GRAIN_MONTH},
        {"a month and a day", 2605, {0, 31 * DAY}, {0, 31 * DAY}, GRAIN_DAY},
        {"an end in the future", 2205, {0, 61 * DAY}, {0, 40 * DAY + 5 * HOUR}, GRAIN_HOUR},
    };
    (void)state;
    g_autoptr(Calendar) calendar = calendar_new("UTC", NULL);
    int64_t now = APRIL + 40 * DAY + 5 * HOUR + 10;
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        Window got = sreport_window(calendar, (Release)cases[i].release,
                                    (Window){APRIL + cases[i].asked.from, APRIL + cases[i].asked.to}, now);
        if (got.from != APRIL + cases[i].rounded.from || got.to != APRIL + cases[i].rounded.to ||
            sreport_table(calendar, got, now) != cases[i].table)
            fail_msg("%s", cases[i].name);
    }
    g_autoptr(Calendar) berlin = calendar_new("Europe/Berlin", NULL);
    assert_int_equal(sreport_table(berlin, (Window){1774738800, 1774738800 + 23 * HOUR}, now), GRAIN_HOUR);
}

/* April, all rolled up: one of eight GPUs is always in use. */
typedef struct {
    Cluster cluster;
    GArray *rows[GRAIN_COUNT];
    Window covered;
} Site;

static GArray *rows_of(Grain grain, int64_t length)
{
    GArray *rows = g_array_new(FALSE, FALSE, sizeof(UsageRow));
    for (int64_t start = APRIL; start < MAY; start += length) {
        UsageRow row = {.grain = grain,
                        .seen = 1,
                        .tres = tres_get(GRES_GPU, NULL),
                        .start = start,
                        .modified = start + length,
                        .count = GPUS,
                        .allocated = length,
                        .idle = (GPUS - 1) * length};
        g_array_append_val(rows, row);
    }
    return rows;
}

static UsageRow *row(Site *site, Grain grain, guint index)
{
    return &g_array_index(site->rows[grain], UsageRow, index);
}

static void leave_alone(Site *site)
{
    (void)site;
}

static void edit_hour(Site *site)
{
    row(site, GRAIN_HOUR, 30)->down++;
}

static void edit_count(Site *site)
{
    row(site, GRAIN_MONTH, 0)->count++;
}

static void delete_day(Site *site)
{
    g_array_remove_index(site->rows[GRAIN_DAY], 3);
}

static void roll_hour_again(Site *site)
{
    *row(site, GRAIN_HOUR, 30) = (UsageRow){.seen = 1,
                                            .tres = tres_get(GRES_GPU, NULL),
                                            .start = APRIL + 30 * HOUR,
                                            .modified = MAY + DAY,
                                            .count = GPUS,
                                            .idle = GPUS * HOUR};
}

static void roll_day_again(Site *site)
{
    roll_hour_again(site);
    row(site, GRAIN_DAY, 1)->modified = MAY + DAY;
    row(site, GRAIN_DAY, 1)->allocated -= HOUR;
    row(site, GRAIN_DAY, 1)->idle += HOUR;
}

static void edit_stale_day(Site *site)
{
    roll_hour_again(site);
    row(site, GRAIN_DAY, 1)->allocated++;
    row(site, GRAIN_MONTH, 0)->allocated++;
}

static void shift_month(Site *site, int64_t seconds)
{
    row(site, GRAIN_DAY, 1)->modified = MAY + DAY;
    row(site, GRAIN_MONTH, 0)->allocated -= seconds;
    row(site, GRAIN_MONTH, 0)->idle += seconds;
}

static void shift_month_by_a_second(Site *site)
{
    shift_month(site, 1);
}

static void shift_month_by_two_days(Site *site)
{
    shift_month(site, 2 * DAY);
}

static void add_hour_late(Site *site)
{
    row(site, GRAIN_HOUR, 30)->modified = MAY + DAY;
    for (Grain grain = GRAIN_DAY; grain < GRAIN_COUNT; grain++) {
        row(site, grain, grain == GRAIN_DAY)->allocated -= HOUR;
        row(site, grain, grain == GRAIN_DAY)->idle -= (GPUS - 1) * HOUR;
    }
}

static void flag_last_day(Site *site)
{
    row(site, GRAIN_DAY, 29)->deleted = true;
    row(site, GRAIN_MONTH, 0)->allocated -= DAY;
    row(site, GRAIN_MONTH, 0)->idle -= (GPUS - 1) * DAY;
}

static void leave_month_open(Site *site)
{
    site->cluster.rolled_to[GRAIN_MONTH] = APRIL;
    g_array_set_size(site->rows[GRAIN_MONTH], 0);
}

static void purge_by_change_time(Site *site)
{
    g_array_remove_range(site->rows[GRAIN_HOUR], 0, 53);
    g_array_remove_range(site->rows[GRAIN_DAY], 0, 2);
}

static void purge_by_start(Site *site)
{
    purge_by_change_time(site);
    g_array_remove_index(site->rows[GRAIN_DAY], 0);
    g_array_set_size(site->rows[GRAIN_MONTH], 0);
}

static void read_ten_days(Site *site)
{
    site->covered.to = APRIL + 10 * DAY;
    g_array_set_size(site->rows[GRAIN_HOUR], 240);
    g_array_set_size(site->rows[GRAIN_DAY], 10);
}

static void edit_first_partial_month(Site *site)
{
    g_array_remove_range(site->rows[GRAIN_HOUR], 0, 48);
    g_array_remove_range(site->rows[GRAIN_DAY], 0, 2);
    row(site, GRAIN_MONTH, 0)->allocated = 28 * DAY + 1;
    row(site, GRAIN_MONTH, 0)->idle = 28 * DAY * (GPUS - 1);
}

/* "id table day amount;" for each finding. */
static char *check(void (*change)(Site *), int64_t tolerance)
{
    g_autoptr(GArray) hours = rows_of(GRAIN_HOUR, HOUR);
    g_autoptr(GArray) days = rows_of(GRAIN_DAY, DAY);
    g_autoptr(GArray) months = rows_of(GRAIN_MONTH, MAY - APRIL);
    Site site = {
        {.created = APRIL - DAY, .rolled_to = {MAY, MAY, MAY}, .horizon = MAY}, {hours, days, months}, {APRIL, MAY}};
    change(&site);
    g_autoptr(Calendar) calendar = calendar_new("UTC", NULL);
    g_autoptr(GArray) coverage = windows_new(site.covered);
    Window extent = {row(&site, GRAIN_HOUR, 0)->start, row(&site, GRAIN_HOUR, hours->len - 1)->start + HOUR};
    g_autoptr(GPtrArray) findings = findings_new();
    usage_tables_check(&(UsageTables){&site.cluster, calendar, {hours, days, months}, extent, coverage},
                       (Window){APRIL, MAY}, tolerance, findings);
    GString *text = g_string_new("");
    for (guint i = 0; i < findings->len; i++) {
        const Finding *finding = findings->pdata[i];
        if (finding->severity == SEVERITY_NOTICE)
            g_string_append(text, "notice: ");
        g_string_append_printf(text, "%s %s %d %d;", finding->id, strstr(finding->subject, "day") ? "day" : "month",
                               (int)((finding->window.from - APRIL) / DAY + 1), (int)finding->amount);
    }
    return g_string_free(text, FALSE);
}

static void test_days_and_months(void **state)
{
    static const struct {
        const char *name;
        void (*change)(Site *);
        int64_t tolerance;
        const char *findings;
    } cases[] = {
        {"untouched", leave_alone, 0, ""},
        {"an hour edited", edit_hour, 0, "unexplained day 2 -1;"},
        {"within the tolerance", edit_hour, 1, "notice: unexplained day 2 -1;"},
        {"a count edited", edit_count, 0, "unexplained month 1 1;"},
        {"a day deleted", delete_day, 0, "unexplained day 4 -604800;unexplained month 1 604800;"},
        {"an hour rolled again", roll_hour_again, 0, "day-row-stale day 2 3600;"},
        {"an hour rolled only later", add_hour_late, 0, "day-row-stale day 2 -25200;"},
        {"a day rolled again", roll_day_again, 0, "month-row-stale month 1 3600;"},
        {"a stale day edited", edit_stale_day, 0, "unexplained day 2 3601;"},
        {"a second moved, and a newer day", shift_month_by_a_second, 0, "unexplained month 1 -1;"},
        {"more moved than the newer day holds", shift_month_by_two_days, 0, "unexplained month 1 -172800;"},
        {"mixed flags", flag_last_day, 0, "mixed-deleted-flags month 1 -604800;"},
        {"the month still open", leave_month_open, 0, ""},
        {"purged by mod_time", purge_by_change_time, 0, ""},
        {"purged by time_start", purge_by_start, 0, ""},
        {"partly read", read_ten_days, 0, ""},
        {"a partial first month edited", edit_first_partial_month, 0, "unexplained month 1 1;"},
    };
    (void)state;
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autofree char *got = check(cases[i].change, cases[i].tolerance);
        if (strcmp(got, cases[i].findings) != 0)
            fail_msg("%s: got '%s'", cases[i].name, got);
    }
}

static void test_subjects_that_are_not_kept_still_add_up(void **state)
{
    static const Subject added[] = {{"job 1", 5}, {"job 2", -70}, {"", 1}, {"job 3", 60}, {"job 4", 7}};
    (void)state;
    g_autoptr(GPtrArray) lines = balance_lines_new();
    BalanceLine *line = balance_line_new(tres_get(GRES_GPU, NULL), COLUMN_ALLOCATED, (Window){0, DAY});
    g_ptr_array_add(lines, line);
    for (size_t i = 0; i < G_N_ELEMENTS(added); i++)
        balance_line_add_cause(line, "held-job", added[i].name, line->period, added[i].amount);
    CauseTotal *cause = &g_array_index(line->causes, CauseTotal, 0);
    cause_keep_largest_subjects(cause, 2);
    balance_line_add_cause(line, "held-job", "job 3", line->period, 2);
    g_autoptr(GString) kept = g_string_new("");
    FOR_EACH (const Subject, subject, cause->subjects)
        g_string_append_printf(kept, "%s=%d;", subject->name, (int)subject->amount);
    assert_string_equal(kept->str, "job 2=-70;job 3=62;=13;");
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(test_window_and_table), cmocka_unit_test(test_days_and_months),
                                       cmocka_unit_test(test_subjects_that_are_not_kept_still_add_up)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
