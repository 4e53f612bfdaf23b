#include "model/finding.h"
#include "source/database/collector.h"

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>

#include <cmocka.h>

typedef struct {
    SourceScope scope;
    TresDecoder *tres;
    BatchQueue *queue;
    Collector *collector;
} Fixture;

static int set_up(void **state)
{
    Fixture *fixture = *state = g_new0(Fixture, 1);
    fixture->scope = (SourceScope){.cluster = "c", .jobs = ALL_TIME, .history = ALL_TIME, .accounts = true};
    fixture->tres = tres_decoder_new();
    tres_decoder_define(fixture->tres, 1001, "gres", "gpu");
    fixture->queue = batch_queue_new();
    fixture->collector =
        collector_new(&fixture->scope, &(Cluster){.name = "c", .release = 2205}, fixture->tres, fixture->queue);
    return 0;
}

static int tear_down(void **state)
{
    Fixture *fixture = *state;
    collector_free(fixture->collector);
    batch_queue_free(fixture->queue);
    tres_decoder_free(fixture->tres);
    g_free(fixture);
    return 0;
}

#define ADD(fixture, kind, ...)                                                                                        \
    assert_true(collector_add((fixture)->collector, kind, (const char *[FIELD_LIMIT]){__VA_ARGS__}, NULL))
#define ADD_JOB(fixture, key, start, end, ...)                                                                         \
    ADD(fixture, TABLE_JOB, [JOB_KEY] = (key), [JOB_START] = (start), [JOB_END] = (end), __VA_ARGS__)
#define ONE_GPU [JOB_TRES] = "1=4,2=9,1001=1"

static void test_which_jobs_are_delivered(void **state)
{
    static const struct {
        const char *name, *key, *start, *end, *state, *tres;
        guint jobs, findings, open;
    } cases[] = {
        {"inside", "1", "1200", "1300", "3", "1001=1", 1, 0, 0},
        {"ends as the window opens", "2", "900", "1000", "3", "1001=1", 1, 0, 0},
        {"ends before", "3", "900", "999", "3", "1001=1", 0, 0, 0},
        {"starts as the window closes", "4", "2000", "2100", "3", "1001=1", 0, 0, 0},
        {"running since before", "5", "10", "0", "1", "1001=1", 1, 0, 1},
        {"pending", "6", "0", "0", "0", "1001=1", 0, 0, 1},
        {"cancelled while pending", "7", "0", "1500", "4", "1001=1", 0, 0, 0},
        {"revoked", "8", "1200", "1300", "524288", "1001=1", 0, 0, 0},
        {"no GPUs", "9", "1200", "0", "1", "1=4", 0, 0, 1},
        {"no_consume", "10", "1200", "1300", "3", "1001=0", 0, 0, 0},
        {"asked for by key", "50", "10", "20", "3", "1001=1", 1, 0, 0},
        {"another key", "100", "10", "20", "3", "1001=1", 0, 0, 0},
        {"a key with its top bit set", "18446744073709551615", "1200", "1300", "3", "1001=1", 1, 0, 0},
        {"ends before it starts", "11", "1300", "1200", "3", "1001=1", 0, 1, 0},
        {"likewise without GPUs", "12", "1300", "1200", "3", "1=1", 0, 0, 0},
        {"ends in 2201", "13", "1300", "7289654400", "3", "1001=1", 0, 1, 0},
        {"an unreadable count", "14", "1200", "1300", "3", "1001=many", 0, 1, 0},
        {"unreadable outside the window", "15", "10", "20", "3", "1001=many", 0, 0, 0},
    };
    Fixture *fixture = *state;
    g_autoptr(GArray) keys = g_array_append_vals(g_array_new(FALSE, FALSE, sizeof(uint64_t)), &(uint64_t){50}, 1);
    fixture->scope = (SourceScope){.cluster = "c", .jobs = {1000, 2000}, .keys = keys};
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        ADD_JOB(fixture, cases[i].key, cases[i].start,
                cases[i].end, [JOB_STATE] = cases[i].state, [JOB_TRES] = cases[i].tres);
        assert_true(collector_flush(fixture->collector, NULL));
        g_autoptr(FactBatch) batch = batch_queue_pop(fixture->queue);
        if (batch->jobs->len != cases[i].jobs || batch->findings->len != cases[i].findings ||
            batch->open_keys->len != cases[i].open)
            fail_msg("%s: %u jobs, %u findings, %u open", cases[i].name, batch->jobs->len, batch->findings->len,
                     batch->open_keys->len);
    }
}

static void test_job_is_normalised(void **state)
{
    Fixture *fixture = *state;
    ADD_JOB(fixture, "1", "10", "20",
            ONE_GPU, [JOB_ARRAY_TASK] = "4294967294", [JOB_HET_OFFSET] = "4294967294", [JOB_TIME_LIMIT] = "4294967295",
            [JOB_NODELIST] = "None assigned", [JOB_ACCOUNT] = "", [JOB_NAME] = "caf\xe9");
    const FactBatch *batch = fixture->collector->batch;
    JobRow job = g_array_index(batch->jobs, JobRow, 0);
    assert_int_equal(job.array_task | job.het_offset | job.time_limit, 0);
    assert_string_equal(job.nodelist, "");
    assert_string_equal(job.name, "caf\xc3\xa9");
    assert_null(job.account);
    assert_int_equal(job.cpus, 4);
    assert_int_equal(job.memory_mb, 9);
    assert_int_equal(batch->newest_change, 20);
}

static void test_steps_follow_their_jobs(void **state)
{
    Fixture *fixture = *state;
    ADD_JOB(fixture, "7", "10", "20", ONE_GPU);
    ADD_JOB(fixture, "3", "10", "20", ONE_GPU);
    ADD(fixture, TABLE_STEP, [STEP_JOB_KEY] = "3", [STEP_ID] = "-2");
    ADD(fixture, TABLE_STEP, [STEP_JOB_KEY] = "5", [STEP_ID] = "0");
    ADD(fixture, TABLE_STEP, [STEP_JOB_KEY] = "7", [STEP_ID] = "-1", [STEP_HET_COMPONENT] = "4294967294");
    ADD(fixture, TABLE_STEP, [STEP_JOB_KEY] = "3", [STEP_ID] = "9", [STEP_HET_COMPONENT] = "0");
    const GArray *steps = fixture->collector->batch->steps;
    const int32_t want[][2] = {{STEP_BATCH, -1}, {STEP_EXTERN, -1}, {9, 0}};
    assert_int_equal(steps->len, G_N_ELEMENTS(want));
    for (guint i = 0; i < G_N_ELEMENTS(want); i++) {
        assert_int_equal(g_array_index(steps, StepRow, i).id, want[i][0]);
        assert_int_equal(g_array_index(steps, StepRow, i).het_component, want[i][1]);
    }
}

static void test_batches_are_bounded(void **state)
{
    enum { STEPS = 5 * BATCH_ROW_LIMIT };
    Fixture *fixture = *state;
    ADD_JOB(fixture, "1", "10", "20", ONE_GPU);
    for (int i = 0; i < STEPS; i++)
        ADD(fixture, TABLE_STEP, [STEP_JOB_KEY] = "1");
    batch_queue_close(fixture->queue);
    g_autoptr(FactBatch) first = batch_queue_pop(fixture->queue);
    assert_non_null(first);
    assert_int_equal(first->steps->len + fixture->collector->batch->steps->len, STEPS);
    assert_false(collector_flush(fixture->collector, NULL));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_setup_teardown(test_which_jobs_are_delivered, set_up, tear_down),
        cmocka_unit_test_setup_teardown(test_job_is_normalised, set_up, tear_down),
        cmocka_unit_test_setup_teardown(test_steps_follow_their_jobs, set_up, tear_down),
        cmocka_unit_test_setup_teardown(test_batches_are_bounded, set_up, tear_down),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
