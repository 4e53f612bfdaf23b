#include "format/file_names.h"

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>

#include <cmocka.h>

/* The hashes are from sha256sum. The third id is the name that the first would get. */
static void test_ids_that_differ_in_case_get_files_of_their_own(void **state)
{
    static const char *const cases[][2] = {
        {"a", "a-ca978112_"}, {"A", "A-559aead0"}, {"A-CA978112", "A-CA978112"}, {"", "_-e3b0c442"}, {"b", "b"}};
    g_autoptr(GPtrArray) ids = g_ptr_array_new();
    (void)state;
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++)
        g_ptr_array_add(ids, (void *)cases[i][0]);
    g_autoptr(GPtrArray) names = file_names_for(ids, "index");
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++)
        assert_string_equal(names->pdata[i], cases[i][1]);
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(test_ids_that_differ_in_case_get_files_of_their_own)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
