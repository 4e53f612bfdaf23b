#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include <inttypes.h>

#include "model/horizon.h"

static const int64_t NOW = 1774994400;
static const int64_t DAY = DAY_SECONDS;

/* Twenty writes, `spacing` apart and ending NOW, and then `later_count` more that begin `ahead` after that. */
static void test_only_a_few_times_far_ahead_are_ignored(void **state)
{
    static const struct {
        const char *name;
        int64_t spacing, ahead, later_count, clock; /* a clock of -1 is that of a dump */
        int64_t horizon;
        bool warns;
    } cases[] = {
        {"nothing ahead", 60, 0, 0, -1, 0, false},
        {"one a year ahead", 60, 365 * DAY, 1, -1, 0, true},
        {"ten a month ahead", 60, 30 * DAY, 10, -1, 0, true},
        {"eleven after a pause", 60, 30 * DAY, 11, -1, 30 * DAY + 10, false},
        {"one six days ahead", 60, 6 * DAY, 1, -1, 6 * DAY, false},
        {"a cluster with a job a week", 7 * DAY, 30 * DAY, 1, -1, 30 * DAY, false},
        {"a day past the clock", 60, DAY, 11, 0, 0, true},
        {"minutes past the clock", 60, 600, 1, 100, 100, false},
    };
    (void)state;
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        HorizonEvidence evidence = {.clock = cases[i].clock < 0 ? TIME_MAX : NOW + cases[i].clock};
        for (int64_t k = 0; k < cases[i].later_count; k++)
            horizon_add_write(&evidence, NOW + cases[i].ahead + k);
        for (int64_t k = 0; k < 20; k++)
            horizon_add_write(&evidence, NOW - k * cases[i].spacing);
        Horizon got = horizon_from(&evidence);
        if (got.horizon != NOW + cases[i].horizon || (got.future_time != 0) != cases[i].warns)
            fail_msg("%s: the horizon is %+" PRId64 " s, ignoring %" PRId64, cases[i].name, got.horizon - NOW,
                     got.future_time);
    }
}

static void test_a_rollup_in_the_future_falls_back_on_its_rows(void **state)
{
    (void)state;
    HorizonEvidence evidence = {.clock = TIME_MAX};
    horizon_add_rollup(&evidence, NOW + 365 * DAY);
    for (int64_t k = 1; k <= 5; k++)
        horizon_add_hour(&evidence, NOW - k * HOUR_SECONDS);
    Horizon got = horizon_from(&evidence);
    assert_int_equal(got.horizon, NOW);
    assert_int_equal(got.rolled_to, NOW);
    assert_int_equal(got.future_time, NOW + 365 * DAY);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_only_a_few_times_far_ahead_are_ignored),
        cmocka_unit_test(test_a_rollup_in_the_future_falls_back_on_its_rows),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
