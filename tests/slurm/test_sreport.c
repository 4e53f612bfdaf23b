#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include <string.h>

#include "slurm/sreport.h"

#define RULE "--------------------------------------------------------------------------------\n"
#define TITLE "Cluster Utilization 2026-03-27T00:00:00 - 2026-03-27T23:59:59\n"
#define BANNER(unit) RULE TITLE "Usage reported in " unit "\n" RULE
#define HEADER "Cluster|TRES Name|Allocated|Down|PLND Down|Idle|Planned|Reported\n"
#define ROW "dragon|gres/gpu|10|20|30|40|0|100\n"
#define FIXED_HEADER                                                                                                   \
    "  Cluster      TRES Name Allocate     Down PLND Dow      Idle Reserved  Reported \n"                              \
    "--------- -------------- -------- -------- -------- --------- -------- --------- \n"

static PrintedReport *parse(const char *text, ReportKind kind, GError **error)
{
    g_autoptr(Calendar) calendar = calendar_new("Europe/Berlin", NULL);
    return sreport_parse(text, "saved.txt", kind, calendar, error);
}

static void test_layouts_give_the_same_figures(void **state)
{
    static const struct {
        const char *name, *text;
        int64_t unit;
    } cases[] = {
        {"-P", BANNER("TRES Seconds") HEADER "dragon|cpu|1|2|3|4|5|15\n" ROW, 1},
        {"-p",
         BANNER("TRES Hours") "Cluster|TRES Name|Allocated|Down|PLND Down|Idle|Reserved|Reported|\n"
                              "dragon|gres/gpu|10|20|30|40|0|100|\n",
         3600},
        {"table",
         BANNER("TRES Minutes") FIXED_HEADER
         "   dragon       gres/gpu       10       20       30        40        0       100 \n",
         60},
        {"MinPer",
         BANNER("TRES Minutes/Percentage of Total") HEADER
         "dragon|gres/gpu|10(10.00%)|20(20.00%)|30(30.00%)|40(40.00%)|0(0.00%)|100(100.00%)\n",
         60},
        {"Percent", BANNER("Percentage of Total") HEADER "dragon|gres/gpu|0.10%|0.20%|0.30%|0.40%|0.00%|1.00%\n",
         UNIT_PERCENT},
        {"reordered",
         BANNER("TRES Seconds") "TRES Name|Reported|TRES Count|Idle|PLND Down|Down|Allocated|Over Comm|Cluster\n"
                                "gres/gpu|100|7|40|30|20|10|9|dragon\n",
         1},
        {"no-break spaces",
         BANNER("TRES\xc2\xa0Seconds") "Cluster|TRES\xc2\xa0Name|Allocated|Down|PLND Down|Idle|Planned|Reported\n" ROW,
         1},
        {"prompts", "[me@login ~]$ sreport -P | tee x\n\n" BANNER("TRES Seconds") HEADER ROW "\n[me@login ~]$ ", 1},
        {"Windows",
         "\xef\xbb\xbf"
         "Cluster Utilization 2026-03-27 00:00:00 - 2026-03-27 23:59:59\r\nUsage reported in TRES Seconds\r\n"
         "Cluster|TRES Name|Allocated|Down|PLND Down|Idle|Planned|Reported\r\ndragon|gres/gpu|10|20|30|40|0|100\r\n",
         1},
    };
    static const int64_t figures[COLUMN_COUNT] = {10, 20, 30, 40, 100};
    (void)state;
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autoptr(GError) error = NULL;
        g_autoptr(PrintedReport) report = parse(cases[i].text, REPORT_UTILIZATION, &error);
        if (report == NULL) {
            fail_msg("%s: %s", cases[i].name, error->message);
            continue;
        }
        const PrintedRow *row = &g_array_index(report->rows, PrintedRow, 0);
        if (report->rows->len != 1 || report->unit != cases[i].unit || report->from[0] != 1774566000 ||
            report->to[0] != 1774652400 || strcmp(row->cluster, "dragon") != 0 || strcmp(row->tres, "gres/gpu") != 0 ||
            memcmp(row->figures, figures, sizeof figures) != 0 || report->hides_planned_down)
            fail_msg("%s was misread", cases[i].name);
    }
}

static void test_planned_twice_hides_planned_down(void **state)
{
    (void)state;
    g_autoptr(PrintedReport) report =
        parse(BANNER("TRES Seconds") "Cluster|TRES Name|Allocated|Down|Planned|Idle|Planned|Reported\n" ROW,
              REPORT_UTILIZATION, NULL);
    assert_true(report->hides_planned_down);
    assert_false(report->has_column[COLUMN_PLANNED_DOWN]);
}

static void test_account_tree(void **state)
{
    (void)state;
    g_autoptr(PrintedReport) report =
        parse(BANNER("TRES Seconds") HEADER ROW RULE
              "Cluster/Account/User Utilization 2026-03-27T00:00:00 - 2026-03-27T23:59:59 (86400 secs)\n"
              "Usage reported in TRES Minutes\n" RULE
              "  Cluster              Account     Login     Proper Name      TRES Name     Used \n"
              "--------- -------------------- --------- --------------- -------------- -------- \n"
              "   dragon root                                                 gres/gpu       70 \n"
              "   dragon   physics            longname+   Given Surname gres/gpu:rtx2+       12 \n",
              REPORT_ACCOUNTS, NULL);
    assert_int_equal(report->rows->len, 2);
    const PrintedRow *rows = &g_array_index(report->rows, PrintedRow, 0);
    assert_string_equal(rows[0].account, "root");
    assert_string_equal(rows[0].login, "");
    assert_string_equal(rows[1].account, "physics");
    assert_string_equal(rows[1].login, "longname+");
    assert_string_equal(rows[1].tres, "gres/gpu:rtx2+");
    assert_int_equal(rows[1].figures[COLUMN_ALLOCATED], 12);
}

static void test_refusals(void **state)
{
    static const char *const cases[][2] = {
        {"", "has no banner"},
        {HEADER ROW, "has no banner"},
        {"Cluster/Account/User Utilization 2026-03-27T00:00:00 - 2026-03-27T23:59:59\n", "add --accounts"},
        {"Cluster Utilization 2026-03-27T00:10:00 - 2026-03-27T23:59:59\n", "line 1: the window is not of whole hours"},
        {"Cluster Utilization 2026-03-28T00:00:00 - 2026-03-26T23:59:59\n", "ends before it starts"},
        {"Cluster Utilization 27 Mar 00:00 - Ystday 23:59\n", "line 1: cannot read"},
        {BANNER("TRES Fortnights") HEADER, "line 3: the banner does not give the unit"},
        {BANNER("TRES Seconds"), "ends after its banner"},
        {BANNER("CPU Minutes") "Cluster|Allocated|Down|PLND Down|Idle|Planned|Reported\n", "without -T"},
        {BANNER("TRES Seconds") HEADER ROW "dragon|gres/gpu:a100|10|20\n", "line 7: the row does not fit"},
        {BANNER("TRES Seconds") HEADER "dragon|gres/gpu|1,000|20|30|40|0|100\n",
         "line 6: cannot read the figure '1,000'"},
        {BANNER("TRES Seconds") HEADER "dragon|gres/gpu|99999999999999999999|20|30|40|0|100\n",
         "cannot read the figure"},
        {BANNER("TRES Seconds") FIXED_HEADER
         "   dragon       gres/gpu 1234567+       20       30        40        0       100\n",
         "cut a figure short"},
        {BANNER("TRES Seconds") FIXED_HEADER "dragon gres/gpu 10 20 30 40 0 100\n", "does not fit"},
        {BANNER("TRES Seconds") FIXED_HEADER
         "   dragon       gres/gpu       10       20       30        40        0       10",
         "does not fit"},
        {BANNER("TRES Seconds") HEADER ROW "...\n" ROW, "line 7: the line is not a row"},
        {BANNER("TRES Seconds") HEADER ROW BANNER("TRES Seconds") HEADER ROW, "a second report"},
    };
    (void)state;
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autoptr(GError) error = NULL;
        g_autoptr(PrintedReport) report = parse(cases[i][0], REPORT_UTILIZATION, &error);
        if (report != NULL || strstr(error->message, cases[i][1]) == NULL || strstr(error->message, "\nhint: ") == NULL)
            fail_msg("wanted '%s', got: %s", cases[i][1], report != NULL ? "a report" : error->message);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_layouts_give_the_same_figures),
        cmocka_unit_test(test_planned_twice_hides_planned_down),
        cmocka_unit_test(test_account_tree),
        cmocka_unit_test(test_refusals),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
