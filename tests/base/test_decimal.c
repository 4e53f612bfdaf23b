#include "base/decimal.h"

#include <inttypes.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>

#include <cmocka.h>

static void test_text_is_read_exactly_or_refused(void **state)
{
    static const struct {
        const char *text;
        Decimal value;
    } cases[] = {
        {"4", 4000000},
        {"1.20", 1200000},
        {".5", 500000},
        {"3.", 3000000},
        {"0.000001", 1},
        {"0.1000000000", 100000},
        {"999999999999.999999", INT64_C(999999999999999999)},
        {"1000000000000", DECIMAL_NONE},
        {"0.0000001", DECIMAL_NONE},
        {"", DECIMAL_NONE},
        {".", DECIMAL_NONE},
        {"-1", DECIMAL_NONE},
        {"1e3", DECIMAL_NONE},
        {"1,20", DECIMAL_NONE},
        {"$1", DECIMAL_NONE},
        {"1.2.3", DECIMAL_NONE},
        {".nan", DECIMAL_NONE},
    };
    (void)state;
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        Decimal value = 0;
        if (!decimal_parse(cases[i].text, &value))
            value = DECIMAL_NONE;
        if (value != cases[i].value)
            fail_msg("'%s': got %" PRId64, cases[i].text, value);
    }
}

static void test_format_keeps_the_places_asked_for(void **state)
{
    (void)state;
    assert_string_equal(decimal_format(4000000, 0).text, "4");
    assert_string_equal(decimal_format(40000000, 0).text, "40");
    assert_string_equal(decimal_format(1200000, 2).text, "1.20");
    assert_string_equal(decimal_format(12500, 2).text, "0.0125");
}

static void test_halves_round_away_from_zero(void **state)
{
    (void)state;
    assert_int_equal(exact_round(exact_product(17, DECIMAL_ONE)), 0);
    assert_int_equal(exact_round(exact_product(18, DECIMAL_ONE)), 1);
    assert_int_equal(exact_round(exact_product(-18, DECIMAL_ONE)), -1);
    /* 1.005 is just under a half as a double. */
    assert_int_equal(exact_round(exact_product(3600, 1005000)), 101);
    /* A billion GPU-hours at 150,000 an hour: the product is beyond 64 bits. */
    assert_int_equal(exact_round(exact_product(INT64_C(3600000000000), INT64_C(150000000000))),
                     INT64_C(15000000000000000));
}

static void test_leftover_hundredths_go_to_the_largest_remainders(void **state)
{
    static const struct {
        const char *name;
        int64_t seconds[3], hundredths[3];
    } cases[] = {
        {"thirds of an hour", {1200, 1200, 1200}, {34, 33, 33}}, {"each under a half", {10, 17, 9}, {0, 1, 0}},
        {"each over a half", {19, 20, 33}, {0, 1, 1}},           {"a zero stays zero", {0, 35, 35}, {0, 1, 1}},
        {"a negative line", {3600, -1200, 0}, {100, -33, 0}},
    };
    (void)state;
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        Exact lines[3];
        int64_t got[3];
        for (size_t j = 0; j < 3; j++)
            lines[j] = exact_product(cases[i].seconds[j], DECIMAL_ONE);
        exact_round_lines(lines, 3, got);
        for (size_t j = 0; j < 3; j++)
            if (got[j] != cases[i].hundredths[j])
                fail_msg("%s: line %zu is %" PRId64, cases[i].name, j, got[j]);
    }
}

static void test_lines_add_up_and_stay_within_a_hundredth(void **state)
{
    enum { MOST_LINES = 40 };
    const Exact HUNDREDTH = EXACT_ONE / 100;
    (void)state;
    g_autoptr(GRand) random = g_rand_new_with_seed(6);
    for (int round = 0; round < 2000; round++) {
        Exact lines[MOST_LINES];
        int64_t got[MOST_LINES];
        size_t count = (size_t)g_rand_int_range(random, 1, MOST_LINES);
        Exact sum = 0;
        for (size_t i = 0; i < count; i++) {
            lines[i] = exact_product(g_rand_int_range(random, 0, 100000), g_rand_int_range(random, 0, 5000000));
            sum += lines[i];
        }
        int64_t total = exact_round_lines(lines, count, got);
        assert_int_equal(total, (int64_t)((sum + HUNDREDTH / 2) / HUNDREDTH));
        for (size_t i = 0; i < count; i++) {
            assert_true(ABS((Exact)got[i] * HUNDREDTH - lines[i]) < HUNDREDTH);
            total -= got[i];
        }
        assert_int_equal(total, 0);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_text_is_read_exactly_or_refused),
        cmocka_unit_test(test_format_keeps_the_places_asked_for),
        cmocka_unit_test(test_halves_round_away_from_zero),
        cmocka_unit_test(test_leftover_hundredths_go_to_the_largest_remainders),
        cmocka_unit_test(test_lines_add_up_and_stay_within_a_hundredth),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
