/* The machinery of migrations, with steps made up here. integration/test_old_formats.py tests the real ones. */
#include "ledger/migrations.h"
#include "ledger/sqlite/query.h"
#include "support/small_site.h"
#include "support/text_cases.h"

static const SiteJob JOBS[] = {{1, 600, 4200, 2}, {0}};
static const char ADD_COLUMN[] = "ALTER TABLE job ADD COLUMN label TEXT";

static void fill_label(Ledger *ledger)
{
    query_change(ledger, "UPDATE job SET label = :label", WITH(TEXT("label", "from code")));
}

static void fill_label_and_fail(Ledger *ledger)
{
    fill_label(ledger);
    ledger_fail(ledger, "the step gave up");
}

/* What a later command finds in the file. */
static int64_t stored_number(const char *sql)
{
    g_autoptr(Ledger) ledger = ledger_open("ledger.db", LEDGER_READ, NULL);
    assert_non_null(ledger);
    int64_t number = query_number(ledger, sql, NULL, -1);
    assert_true(ledger_check(ledger, NULL));
    return number;
}

static void test_code_runs_after_the_sql_of_every_step(G_GNUC_UNUSED void **state)
{
    g_auto(SmallSite) site = small_site_new();
    small_site_run(&site, JOBS, (RunOptions){0});
    ledger_migrate(site.ledger, (const Migration[]){{"", fill_label}, {ADD_COLUMN, NULL}}, 2);
    assert_true(ledger_commit(site.ledger, NULL));
    assert_int_equal(stored_number("SELECT count(*) FROM job WHERE label = 'from code'"), 1);
}

static void test_a_step_that_fails_leaves_nothing_behind(G_GNUC_UNUSED void **state)
{
    const Migration failures[][2] = {{{ADD_COLUMN, NULL}, {"", fill_label_and_fail}},
                                     {{ADD_COLUMN, NULL}, {"DROP TABLE no_such_table", NULL}}};
    for (size_t i = 0; i < G_N_ELEMENTS(failures); i++) {
        g_auto(SmallSite) site = small_site_new();
        small_site_run(&site, JOBS, (RunOptions){0});
        ledger_migrate(site.ledger, failures[i], 2);
        assert_false(ledger_commit(site.ledger, NULL));
        g_clear_pointer(&site.ledger, ledger_close);
        assert_int_equal(stored_number("SELECT count(*) FROM pragma_table_info('job') WHERE name = 'label'"), 0);
        assert_int_equal(stored_number("SELECT sum(gpu_seconds) FROM usage_daily"), 7200);
    }
}

static void test_a_view_that_the_site_added_survives(G_GNUC_UNUSED void **state)
{
    g_auto(SmallSite) site = small_site_new();
    small_site_run(&site, JOBS, (RunOptions){0});
    query_script(site.ledger, "CREATE VIEW \"our total\" AS SELECT sum(gpu_seconds) AS seconds FROM usage_daily");
    ledger_migrate(site.ledger, &(Migration){ADD_COLUMN, NULL}, 1);
    assert_true(ledger_commit(site.ledger, NULL));
    assert_int_equal(stored_number("SELECT seconds FROM \"our total\""), 7200);
}

static void test_triggers_that_the_site_added_survive(G_GNUC_UNUSED void **state)
{
    g_auto(SmallSite) site = small_site_new();
    query_script(site.ledger,
                 "CREATE TABLE log (entry); CREATE VIEW inbox AS SELECT entry FROM log;"
                 "CREATE TRIGGER on_run AFTER INSERT ON run BEGIN INSERT INTO log SELECT count(*) + 1 FROM jobs; END;"
                 "CREATE TRIGGER on_view INSTEAD OF INSERT ON inbox BEGIN INSERT INTO log VALUES (10); END");
    ledger_migrate(site.ledger, &(Migration){"ALTER TABLE log RENAME COLUMN entry TO entry", NULL}, 1);
    query_script(site.ledger, "INSERT INTO inbox VALUES (0)");
    small_site_run(&site, JOBS, (RunOptions){0});
    assert_int_equal(stored_number("SELECT sum(entry) FROM log"), 10 + 1);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_code_runs_after_the_sql_of_every_step),
        cmocka_unit_test(test_a_step_that_fails_leaves_nothing_behind),
        cmocka_unit_test(test_a_view_that_the_site_added_survives),
        cmocka_unit_test(test_triggers_that_the_site_added_survive),
    };
    return cmocka_run_group_tests(tests, scratch_folder_enter, scratch_folder_leave);
}
