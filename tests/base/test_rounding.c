#include "base/rounding.h"

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>

#include <cmocka.h>

static Exact thousandths(int64_t count)
{
    return count * (EXACT_ONE / 1000);
}

static void test_lines_bend_only_where_they_are_free(void **state)
{
    static const struct {
        int64_t fixed, lines[3], rounded[4], lacking;
    } cases[] = {
        {0, {1004, 2003, 3002}, {101, 200, 300, 601}, 0}, {1004, {1004, 2003, 3002}, {100, 201, 300, 601}, 0},
        {0, {1005, 2006, 3007}, {100, 201, 301, 602}, 0}, {0, {1004, 1004, 3001}, {100, 100, 301, 501}, 0},
        {0, {1003, 1003, 1003}, {100, 100, 100, 301}, 1}, {1004, {1004, 1004, 3000}, {100, 100, 300, 501}, 1},
    };
    (void)state;
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autoptr(Rounding) rounding = rounding_new();
        const int64_t *given = cases[i].lines;
        const Exact lines[] = {thousandths(given[0]), thousandths(given[1]), thousandths(given[2])};
        int64_t rounded[4];
        rounding_of(rounding, thousandths(cases[i].fixed));
        assert_int_equal(rounding_of_lines(rounding, lines, 3, rounded), cases[i].lacking);
        assert_memory_equal(rounded, cases[i].rounded, sizeof rounded);
    }
}

static void test_an_amount_reads_the_same_in_every_table(void **state)
{
    enum { LINES = 8, AMOUNTS = 300 };
    g_autoptr(GRand) random = g_rand_new_with_seed(16);
    (void)state;
    for (int document = 0; document < 200; document++) {
        g_autoptr(Rounding) rounding = rounding_new();
        int64_t seen[AMOUNTS] = {0};
        for (int table = 0; table < 6; table++) {
            int32_t amounts[LINES];
            Exact lines[LINES];
            int64_t rounded[LINES + 1];
            for (size_t i = 0; i < LINES; i++)
                lines[i] = thousandths(amounts[i] = g_rand_int_range(random, 10, AMOUNTS));
            int64_t sum = rounding_of_lines(rounding, lines, LINES, rounded);
            for (size_t i = 0; i < LINES; i++) {
                assert_true(ABS(rounded[i] * 10 - amounts[i]) < 10);
                assert_true(seen[amounts[i]] == 0 || seen[amounts[i]] == rounded[i]);
                sum += seen[amounts[i]] = rounded[i];
            }
            assert_int_equal(sum, rounded[LINES]);
        }
    }
}

static void test_equal_lines_part_where_there_is_no_rounding_line(void **state)
{
    g_autoptr(Rounding) rounding = rounding_new();
    const Exact lines[] = {EXACT_ONE / 3, EXACT_ONE / 3, EXACT_ONE / 3};
    const int64_t expected[] = {34, 33, 33, 100};
    (void)state;
    for (int table = 0; table < 2; table++) {
        int64_t rounded[4];
        rounding_of_lines_to_fit(rounding, lines, 3, rounded);
        assert_memory_equal(rounded, expected, sizeof rounded);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_lines_bend_only_where_they_are_free),
        cmocka_unit_test(test_an_amount_reads_the_same_in_every_table),
        cmocka_unit_test(test_equal_lines_part_where_there_is_no_rounding_line),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
