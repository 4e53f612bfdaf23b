#include "source/dump/usage_sorter.h"

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>

#include <cmocka.h>

static bool note_row(const AccountUsageRow *row, void *text, G_GNUC_UNUSED GError **error)
{
    g_string_append_printf(text, "%u@%d ", row->association, (int)(row->start / HOUR_SECONDS));
    return true;
}

static void test_rows_come_by_day_however_few_fit_in_memory(void **state)
{
    (void)state;
    static const int64_t hours[] = {23, 24, 25, 240};
    for (size_t rows_in_memory = 1; rows_in_memory <= 13; rows_in_memory++) {
        g_autoptr(Sorter) sorter = usage_sorter_new(rows_in_memory);
        g_autoptr(GString) text = g_string_new("");
        for (uint32_t i = 0; i < 12; i++) {
            AccountUsageRow row = {.association = 1 + i / 4, .start = hours[i % 4] * HOUR_SECONDS};
            assert_true(usage_sorter_add(sorter, &row, text, NULL));
        }
        assert_true(usage_sorter_visit(sorter, note_row, NULL));
        assert_string_equal(text->str, "1@23 2@23 3@23 1@24 1@25 2@24 2@25 3@24 3@25 1@240 2@240 3@240 ");
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(test_rows_come_by_day_however_few_fit_in_memory)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
