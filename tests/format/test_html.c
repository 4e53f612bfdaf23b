#include "format/chart/chart.h"
#include "format/html.h"

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <string.h>

#include <cmocka.h>

/* Midnight in Berlin, two days before the day of 23 hours. */
enum { MARCH_27 = 1774566000 };

static void assert_holds(const GString *page, const char *text)
{
    if (strstr(page->str, text) == NULL)
        fail_msg("no '%s' in\n%s", text, page->str);
}

static void test_names_stay_text(void **state)
{
    static const char hostile[] = "<b a=\"1\">&\n";
    static const Column column = {"name", hostile, .kind = COLUMN_TEXT};
    (void)state;
    g_autoptr(Calendar) calendar = calendar_new("UTC", NULL);
    g_autoptr(Timeline) timeline = timeline_new(calendar, GRAIN_DAY, (Window){MARCH_27, MARCH_27 + 1});
    timeline->covered[0] = true;
    g_autoptr(Table) table = table_new("", &column, 1, NULL);
    TABLE_ADD_ROW(table, cell_text(hostile));
    const int64_t slots[] = {1};

    g_autoptr(GString) page = html_begin(hostile, hostile, hostile);
    html_table(page, hostile, table);
    chart_usage(page, hostile, timeline, &(ChartSeries){hostile, slots}, 1);
    chart_burn_down(page, hostile, timeline, &(BurnDown){hostile, 0, ALL_TIME, ALL_TIME, slots});
    chart_heat_map(page, "In use", timeline, &(HeatRow){hostile, slots, slots, slots}, 1);
    chart_waterfall(page, hostile, (const WaterfallStep[]){{hostile, 0}, {hostile, 0}}, 2);
    html_end(page, hostile);
    assert_null(strstr(page->str, "<b a"));
    assert_null(strstr(page->str, "a=\"1\""));
    assert_holds(page, "<td class=\"text name\">&lt;b a=&quot;1&quot;&gt;&amp;\\n</td>");
}

static void test_time_is_divided_at_local_midnights(void **state)
{
    (void)state;
    g_autoptr(Calendar) calendar = calendar_new("Europe/Berlin", NULL);
    Window window = {MARCH_27 + 20 * HOUR_SECONDS, MARCH_27 + 3 * DAY_SECONDS};
    g_autoptr(Timeline) timeline = timeline_new(calendar, GRAIN_DAY, window);
    int64_t slots[4] = {0};
    assert_int_equal(timeline->count, G_N_ELEMENTS(slots));
    timeline_add(timeline, slots, ALL_TIME, 2);
    const int64_t hours[] = {4, 24, 23, 1};
    for (size_t i = 0; i < G_N_ELEMENTS(slots); i++)
        assert_int_equal(slots[i], 2 * hours[i] * HOUR_SECONDS);
}

static void test_long_periods_are_drawn_in_weeks_or_months(void **state)
{
    static const struct {
        int64_t days;
        const char *caption;
    } cases[] = {{92, "GPU-hours per day"}, {181, "GPU-hours per week"}, {1096, "GPU-hours per month"}};
    (void)state;
    g_autoptr(Calendar) calendar = calendar_new("UTC", NULL);
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        Window window = {MARCH_27, MARCH_27 + cases[i].days * DAY_SECONDS};
        g_autoptr(Timeline) timeline = timeline_new(calendar, GRAIN_DAY, window);
        g_autofree int64_t *slots = g_new0(int64_t, timeline->count);
        g_autoptr(GString) page = g_string_new(NULL);
        chart_usage(page, "GPU-hours", timeline, &(ChartSeries){"a100", slots}, 1);
        assert_holds(page, cases[i].caption);
        assert_holds(page, "not covered");
    }
}

static void test_a_heat_map_shades_each_day_by_its_use(void **state)
{
    (void)state;
    g_autoptr(Calendar) calendar = calendar_new("Europe/Berlin", NULL);
    g_autoptr(Timeline) timeline = timeline_new(calendar, GRAIN_DAY, (Window){MARCH_27, MARCH_27 + 2 * DAY_SECONDS});
    timeline->covered[0] = timeline->covered[1] = true;
    HeatRow row = {"a01", (const int64_t[]){90, 0}, (const int64_t[]){100, 100}, (const int64_t[]){0, 51}};
    g_autoptr(GString) page = g_string_new(NULL);
    chart_heat_map(page, "In use", timeline, &row, 1);
    assert_holds(page, "stroke=\"#0a3a5e\" stroke-width=\"26\" d=\"M190 48H815\"");
    assert_holds(page, "stroke=\"url(#down) #e59a62\" stroke-width=\"26\" d=\"M815 48H1440\"");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_names_stay_text),
        cmocka_unit_test(test_time_is_divided_at_local_midnights),
        cmocka_unit_test(test_long_periods_are_drawn_in_weeks_or_months),
        cmocka_unit_test(test_a_heat_map_shades_each_day_by_its_use),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
