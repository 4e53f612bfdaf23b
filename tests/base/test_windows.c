#include "base/windows.h"

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>

#include <cmocka.h>

enum { SECONDS = 60 };

static Window random_window(GRand *chance)
{
    int64_t from = g_rand_int_range(chance, 0, SECONDS);
    int64_t length = g_rand_int_range(chance, -2, 12);
    return (Window){from, MIN(from + length, SECONDS)};
}

static void assert_matches(const GArray *windows, const bool held[SECONDS])
{
    g_autoptr(GArray) gaps = windows_gaps(windows, (Window){0, SECONDS});
    for (int64_t time = 0; time < SECONDS; time++) {
        assert_int_equal(windows_overlap(windows, (Window){time, time + 1}), held[time]);
        assert_int_equal(windows_overlap(gaps, (Window){time, time + 1}), !held[time]);
    }
    for (guint i = 0; i < windows->len; i++) {
        assert_true(window_seconds(g_array_index(windows, Window, i)) > 0);
        assert_true(i == 0 || g_array_index(windows, Window, i - 1).to < g_array_index(windows, Window, i).from);
    }
}

static void test_a_set_behaves_like_a_flag_for_each_second(void **state)
{
    (void)state;
    g_autoptr(GRand) chance = g_rand_new_with_seed(1);
    g_autoptr(GArray) windows = windows_new((Window){0, 0});
    bool held[SECONDS] = {false};
    for (int step = 0; step < 3000; step++) {
        Window window = random_window(chance);
        int action = g_rand_int_range(chance, 0, 20);
        bool clips = action == 0;
        bool adds = action > 8;
        (clips ? windows_clip : adds ? windows_add : windows_remove)(windows, window);
        for (int64_t time = 0; time < SECONDS; time++) {
            if (window_contains(window, time) != clips)
                held[time] = adds;
        }
        assert_matches(windows, held);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(test_a_set_behaves_like_a_flag_for_each_second)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
