/* The rules are tested where they act, in tests/placement and tests/reconcile. */
#include "slurm/releases.h"

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>

#include <cmocka.h>

/* The columns in the order in which Slurm added them. */
static const char *const added_columns[] = {
    "job_table.het_job_id",   "step_table.step_het_comp", "job_table.submit_line", "job_table.script_hash_inx",
    "job_table.failed_node",  "assoc_table.lineage",      "job_table.std_out",     "job_table.restart_cnt",
    "job_table.segment_size", "job_table.sluid",
};

static bool has_column(const char *table, const char *column, void *column_count)
{
    g_autofree char *name = g_strconcat(table, ".", column, NULL);
    for (size_t i = 0; i < *(const size_t *)column_count; i++) {
        if (g_str_equal(name, added_columns[i]))
            return true;
    }
    return false;
}

static void test_releases_are_told_from_columns_and_protocol(void **state)
{
    static const struct {
        const char *name;
        size_t column_count;
        uint32_t rpc_version;
        Release slurmdbd, controller;
    } cases[] = {
        {"19.05", 0, 8704, 1905, 1905},
        {"20.02", 1, 8960, 2002, 2002},
        {"20.11", 2, 9216, 2011, 2011},
        {"21.08", 3, 9472, 2108, 2108},
        {"22.05", 4, 9728, 2205, 2205},
        {"23.02", 5, 9984, 2302, 2302},
        {"23.11", 6, 10240, 2311, 2311},
        {"24.05", 7, 10496, 2405, 2405},
        {"24.11", 8, 10752, 2411, 2411},
        {"25.05", 9, 11008, 2505, 2505},
        {"25.11 has the columns of 25.05", 9, 11264, 2511, 2511},
        {"26.05", 10, 11520, 2605, 2605},
        {"slurmdbd was upgraded first", 6, 9728, 2311, 2205},
        {"the controller never registered", 9, 0, 2505, 2505},
        {"a controller newer than its slurmdbd", 4, 9984, 2205, 2205},
        {"a controller older than any known", 0, 8448, 1905, 1905},
        {"26.11 has the columns of 26.05", 10, 11776, 2611, 2611},
        {"the first unknown release", 10, 12032, 2705, 2705},
        {"a later one, which has dropped a column", 9, 12288, 2711, 2711},
        {"the third", 10, 12544, 2805, 2805},
    };
    (void)state;
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        Cluster cluster = {0};
        cluster_set_releases(&cluster, cases[i].rpc_version, has_column, (void *)&cases[i].column_count);
        if (cluster.release != cases[i].slurmdbd || cluster.controller_release != cases[i].controller)
            fail_msg("%s: got %d and %d", cases[i].name, cluster.release, cluster.controller_release);
    }
}

/* No figure can show this: the flag only chooses among rollups, and 21.08 rolls up as 20.11 does. */
static void test_21_08_does_not_flag_starts(void **state)
{
    (void)state;
    assert_false(release_follows(2108, RULE_START_FLAG));
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(test_releases_are_told_from_columns_and_protocol),
                                       cmocka_unit_test(test_21_08_does_not_flag_starts)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
