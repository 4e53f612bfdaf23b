/* The engine with settings of its own: no command line, no configuration file and no server. */
#include "engine/close.h"
#include "engine/doctor/doctor.h"
#include "engine/verify.h"
#include "ledger/audit/closings.h"
#include "ledger/audit/findings.h"
#include "ledger/facts/clusters.h"
#include "ledger/jobs.h"
#include "ledger/sqlite/query.h"
#include "support/small_site.h"
#include "support/text_cases.h"

#include <sys/stat.h>

static const Window FIRST_DAY = {SITE_START, SITE_START + DAY_SECONDS};
static const Window SECOND_DAY = {SITE_START + DAY_SECONDS, SITE_END};
static const RunOptions NIGHTLY = {0};

/* Job 1 holds 2 GPUs for an hour. Job 2 holds one for 100 s before midnight and for 300 s after it. */
static const SiteJob JOBS[] = {{1, 600, 4200, 2}, {2, DAY_SECONDS - 100, DAY_SECONDS + 300, 1}, {0}};
/* The same, but job 1 ended 600 s earlier. */
static const SiteJob EDITED_JOBS[] = {{1, 600, 3600, 2}, {2, DAY_SECONDS - 100, DAY_SECONDS + 300, 1}, {0}};

static void add_holdings(const Job *job, Window counted, void *seconds)
{
    for (size_t i = 0; i < job->holding_count; i++)
        *(int64_t *)seconds += job->holdings[i].count * window_seconds(counted);
}

static int64_t gpu_seconds(const SmallSite *site, Window window, JobParts parts)
{
    Cluster cluster = small_site_cluster(site);
    int64_t seconds = 0;
    ledger_visit_jobs(site->ledger, &cluster, window, JOB_HOLDINGS | parts, add_holdings, &seconds);
    return seconds;
}

static void assert_covers(const SmallSite *site, Window expected)
{
    Cluster cluster = small_site_cluster(site);
    g_autoptr(GArray) covered = ledger_coverage(site->ledger, &cluster, ALL_TIME);
    assert_int_equal(covered->len, 1);
    assert_memory_equal(covered->data, &expected, sizeof expected);
}

static void assert_one_finding(const SmallSite *site, const char *id, int64_t amount)
{
    g_autoptr(GArray) findings = ledger_findings(site->ledger, &(FindingFilter){.id = id});
    assert_int_equal(findings->len, 1);
    assert_int_equal(g_array_index(findings, StoredFinding, 0).finding.amount, amount);
}

/* Returns how many periods it closed, or -1 if it refused. */
static int close_period(SmallSite *site, Window window, const char *reason)
{
    g_autoptr(GArray) clusters = ledger_clusters(site->ledger);
    g_autoptr(GArray) closed =
        engine_close(&site->settings, site->ledger, clusters, &(CloseOptions){window, NULL, reason, "tester"}, NULL);
    return closed != NULL ? (int)closed->len : -1;
}

/* The faults, one to a line. The caller frees them. */
static char *verify(const SmallSite *site)
{
    g_autoptr(GPtrArray) faults = engine_verify(&site->settings, site->ledger, NULL).faults;
    g_ptr_array_add(faults, NULL);
    return g_strjoinv("\n", (char **)faults->pdata);
}

static void test_a_first_run_reads_all_history(G_GNUC_UNUSED void **state)
{
    g_auto(SmallSite) site = small_site_new();
    assert_int_equal(small_site_run(&site, JOBS, NIGHTLY).jobs_added, 2);
    assert_covers(&site, (Window){SITE_START, SITE_END});
    assert_int_equal(gpu_seconds(&site, FIRST_DAY, 0), 7200 + 100);
    assert_int_equal(gpu_seconds(&site, SECOND_DAY, 0), 300);
}

static void test_a_second_run_changes_nothing(G_GNUC_UNUSED void **state)
{
    g_auto(SmallSite) site = small_site_new();
    small_site_run(&site, JOBS, NIGHTLY);
    ImportCounts counts = small_site_run(&site, JOBS, NIGHTLY);
    assert_int_equal(counts.jobs_read, 2);
    assert_int_equal(counts.jobs_added + counts.jobs_updated, 0);
    assert_int_equal(gpu_seconds(&site, ALL_TIME, 0), 7600);
}

static void test_a_run_on_a_window_covers_only_that(G_GNUC_UNUSED void **state)
{
    g_auto(SmallSite) site = small_site_new();
    small_site_run(&site, JOBS, (RunOptions){.window = &SECOND_DAY});
    assert_covers(&site, SECOND_DAY);
    assert_int_equal(gpu_seconds(&site, ALL_TIME, 0), 300);
}

static void test_a_row_that_vanishes_still_counts(G_GNUC_UNUSED void **state)
{
    g_auto(SmallSite) site = small_site_new();
    small_site_run(&site, JOBS, NIGHTLY);
    small_site_run(&site, (const SiteJob[]){JOBS[0], {0}}, NIGHTLY);
    assert_one_finding(&site, "row-vanished", 400);
    assert_int_equal(gpu_seconds(&site, ALL_TIME, 0), 7600);
}

static void test_only_a_covered_period_closes_without_a_reason(G_GNUC_UNUSED void **state)
{
    g_auto(SmallSite) site = small_site_new();
    small_site_run(&site, JOBS, NIGHTLY);
    const Window too_long = {SITE_START, SITE_END + DAY_SECONDS};
    assert_int_equal(close_period(&site, too_long, NULL), -1);
    assert_int_equal(close_period(&site, FIRST_DAY, NULL), 1);
    assert_int_equal(close_period(&site, FIRST_DAY, NULL), 0);
    assert_int_equal(close_period(&site, too_long, "Not read yet"), -1);
    const Window too_early = {SITE_START - DAY_SECONDS, SITE_END};
    assert_int_equal(close_period(&site, too_early, NULL), -1);
    assert_int_equal(close_period(&site, too_early, "The cluster was new"), 2);
}

static void test_a_change_to_a_closed_period_becomes_a_correction(G_GNUC_UNUSED void **state)
{
    g_auto(SmallSite) site = small_site_new();
    small_site_run(&site, JOBS, NIGHTLY);
    close_period(&site, FIRST_DAY, NULL);
    assert_int_equal(small_site_run(&site, EDITED_JOBS, NIGHTLY).jobs_updated, 1);
    assert_int_equal(gpu_seconds(&site, FIRST_DAY, 0), 7300);
    assert_int_equal(gpu_seconds(&site, FIRST_DAY, JOB_RESTATED), 6100);
    assert_one_finding(&site, "closed-period-corrected", -1200);
    g_autofree char *faults = verify(&site);
    assert_string_equal(faults, "");
}

static void test_verify_names_each_edit_of_the_ledger(G_GNUC_UNUSED void **state)
{
    static const struct {
        const char *edit, *fault;
    } cases[] = {
        {"UPDATE job SET wckey = 'other' WHERE job_id = 2", "job 2: its row or its steps are not as a run wrote them"},
        {"UPDATE job SET checksum_version = 1 WHERE job_id = 2", "job 2: its row or its steps"},
        {"UPDATE holding SET count = 3", "job 1: its holdings are not the ones that the facts give"},
        {"UPDATE node_day SET seconds = seconds + 1", "the sums per node are not those of the day's jobs"},
        {"UPDATE closed_holding SET count = 3", "as when it was closed"},
        {"UPDATE closing SET digest_version = 99", "its digest has the unknown version 99"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_auto(SmallSite) site = small_site_new();
        small_site_run(&site, JOBS, NIGHTLY);
        close_period(&site, FIRST_DAY, NULL);
        query_script(site.ledger, cases[i].edit);
        g_autofree char *faults = verify(&site);
        if (strstr(faults, cases[i].fault) == NULL)
            fail_msg("%s:\n got %s\nwant %s", cases[i].edit, faults, cases[i].fault);
    }
}

/* A copy by position would fail here, and seal an empty period. */
static void test_an_added_job_column_does_not_change_a_close(G_GNUC_UNUSED void **state)
{
    g_auto(SmallSite) site = small_site_new();
    query_script(site.ledger, "ALTER TABLE job ADD COLUMN later_fact TEXT DEFAULT 'x'");
    small_site_run(&site, JOBS, NIGHTLY);
    assert_int_equal(close_period(&site, FIRST_DAY, NULL), 1);
    assert_int_equal(gpu_seconds(&site, FIRST_DAY, 0), 7300);
}

static void test_doctor_gives_the_exit_code_of_a_run_without_its_source(G_GNUC_UNUSED void **state)
{
    g_auto(SmallSite) site = small_site_new();
    small_site_run(&site, JOBS, NIGHTLY);
    assert_int_equal(chmod("ledger.db", 0600), 0);
    g_auto(Checkup) whole = engine_doctor(&site.settings, (OtherFiles){0});
    assert_int_equal(whole.exit_code, EXIT_DONE);
    site.settings.source = &(SourceSettings){.dump = "missing.sql"};
    g_auto(Checkup) broken = engine_doctor(&site.settings, (OtherFiles){0});
    assert_int_equal(broken.exit_code, ERROR_SOURCE);
    assert_string_equal(g_array_index(broken.diagnoses, Diagnosis, 0).check, "connection");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_a_first_run_reads_all_history),
        cmocka_unit_test(test_a_second_run_changes_nothing),
        cmocka_unit_test(test_a_run_on_a_window_covers_only_that),
        cmocka_unit_test(test_a_row_that_vanishes_still_counts),
        cmocka_unit_test(test_only_a_covered_period_closes_without_a_reason),
        cmocka_unit_test(test_a_change_to_a_closed_period_becomes_a_correction),
        cmocka_unit_test(test_verify_names_each_edit_of_the_ledger),
        cmocka_unit_test(test_an_added_job_column_does_not_change_a_close),
        cmocka_unit_test(test_doctor_gives_the_exit_code_of_a_run_without_its_source),
    };
    return cmocka_run_group_tests(tests, scratch_folder_enter, scratch_folder_leave);
}
