#include "base/error.h"
#include "base/program.h"

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <string.h>

#include <cmocka.h>

#define WORDS(...) ((const char *const[]){__VA_ARGS__, NULL})

static void test_arguments_and_environment_stay_text(void **state)
{
    (void)state;
    g_autofree char *echoed = program_run(&(Program){.argv = WORDS("printf", "%s|", "$HOME; `id`", "a b")}, NULL);
    assert_string_equal(echoed, "$HOME; `id`|a b|");
    g_autofree char *set = program_run(&(Program){.argv = WORDS("printenv", "X"), .environment = WORDS("X=a=b")}, NULL);
    assert_string_equal(set, "a=b\n");
}

static void test_full_stderr_does_not_block(void **state)
{
    (void)state;
    g_autofree char *output = program_run(&(Program){.argv = WORDS("sh", "-c", "seq 200000 >&2; echo done")}, NULL);
    assert_string_equal(output, "done\n");
}

static void test_failures(void **state)
{
    const struct {
        Program program;
        const char *message;
    } cases[] = {
        {{.argv = WORDS("/nonexistent/scontrol")}, "cannot run /nonexistent/scontrol"},
        {{.argv = WORDS("sh", "-c", "echo no controller >&2; exit 7")}, "sh failed with status 7: no controller"},
        {{.argv = WORDS("sh", "-c", "kill -9 $$")}, "ended by signal 9"},
        {{.argv = WORDS("sleep", "600"), .timeout_seconds = 1}, "did not finish within 1 s"},
        {{.argv = WORDS("yes"), .output_limit = 100000}, "printed more than 100000 bytes"},
        {{.argv = WORDS("printf", "a\\0b")}, "printed a NUL byte"},
    };
    (void)state;
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autoptr(GError) error = NULL;
        g_autofree char *output = program_run(&cases[i].program, &error);
        if (output != NULL || error->code != ERROR_SOURCE || strstr(error->message, cases[i].message) == NULL)
            fail_msg("want '%s', got '%s'", cases[i].message, output != NULL ? output : error->message);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(test_arguments_and_environment_stay_text),
                                       cmocka_unit_test(test_full_stderr_does_not_block),
                                       cmocka_unit_test(test_failures)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
