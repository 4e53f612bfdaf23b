#include "base/sorter.h"

#include "base/containers.h"
#include "base/line_rounding.h"

#include <signal.h>
#include <sys/resource.h>

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>

#include <cmocka.h>

typedef struct {
    int32_t key, number, length;
    char filling[];
} Record;

static int compare_keys(const void *a, const void *b, void *context)
{
    (void)context;
    return COMPARE(((const Record *)a)->key, ((const Record *)b)->key);
}

/* A few records are larger than the sorter's memory. */
static void add_records(Sorter *sorter, GRand *random, int32_t count)
{
    for (int32_t number = 0; number < count; number++) {
        int32_t length = g_rand_int_range(random, 0, number % 100 == 7 ? 20000 : 40);
        Record *record = sorter_add(sorter, sizeof(Record) + (size_t)length);
        *record = (Record){g_rand_int_range(random, 0, 50), number, length};
        memset(record->filling, number % 128, (size_t)length);
    }
}

static void expect_in_order(Sorter *sorter, int32_t count)
{
    int64_t last = -1;
    int32_t seen = 0;
    sorter_rewind(sorter);
    for (const Record *record; (record = sorter_next(sorter)) != NULL; seen++) {
        int64_t place = (int64_t)record->key * count + record->number;
        assert_true(place > last);
        last = place;
        assert_true(record->length == 0 || record->filling[record->length - 1] == record->number % 128);
    }
    assert_int_equal(seen, count);
    assert_true(sorter_check(sorter, NULL));
}

static void test_records_come_whole_and_in_a_stable_order(void **state)
{
    static const size_t memories[] = {64, 5000, 1 << 24};
    static const int32_t counts[] = {3000, 0, 1, 500};
    (void)state;
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    for (size_t i = 0; i < G_N_ELEMENTS(memories); i++) {
        g_autoptr(Sorter) sorter = sorter_new(compare_keys, NULL, memories[i]);
        for (size_t k = 0; k < G_N_ELEMENTS(counts); k++) {
            add_records(sorter, random, counts[k]);
            expect_in_order(sorter, counts[k]);
            expect_in_order(sorter, counts[k]);
            sorter_clear(sorter);
        }
    }
}

static void test_a_file_without_room_gives_an_error_and_no_records(void **state)
{
    (void)state;
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    g_autoptr(Sorter) sorter = sorter_new(compare_keys, NULL, 5000);
    struct rlimit before;
    assert_int_equal(getrlimit(RLIMIT_FSIZE, &before), 0);
    signal(SIGXFSZ, SIG_IGN);
    assert_int_equal(setrlimit(RLIMIT_FSIZE, &(struct rlimit){30000, before.rlim_max}), 0);
    add_records(sorter, random, 3000);
    assert_int_equal(setrlimit(RLIMIT_FSIZE, &before), 0);
    sorter_rewind(sorter);
    assert_null(sorter_next(sorter));
    g_autoptr(GError) error = NULL;
    assert_false(sorter_check(sorter, &error));
    assert_non_null(strstr(error->message, "TMPDIR"));
}

/* Sevenths make many remainders equal. The longest list does not fit in the sorter's memory. */
static void test_lines_are_rounded_as_if_all_were_held(void **state)
{
    static const size_t counts[] = {0, 1, 2, 3, 10, 999, 150000};
    (void)state;
    g_autoptr(GRand) random = g_rand_new_with_seed(2);
    for (size_t i = 0; i < G_N_ELEMENTS(counts); i++) {
        g_autofree Exact *lines = g_new(Exact, counts[i]);
        g_autofree int64_t *want = g_new(int64_t, counts[i]);
        g_autoptr(LineRounding) rounding = line_rounding_new();
        for (size_t k = 0; k < counts[i]; k++)
            line_rounding_add(rounding, lines[k] = EXACT_ONE * g_rand_int_range(random, -20, 100) / 700);
        assert_true(line_rounding_finish(rounding, NULL));
        exact_round_lines(lines, counts[i], want);
        for (size_t k = 0; k < counts[i]; k++)
            assert_int_equal(line_rounding_next(rounding, lines[k]), want[k]);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_records_come_whole_and_in_a_stable_order),
        cmocka_unit_test(test_a_file_without_room_gives_an_error_and_no_records),
        cmocka_unit_test(test_lines_are_rounded_as_if_all_were_held),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
