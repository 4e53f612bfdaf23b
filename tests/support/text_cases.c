#include "support/text_cases.h"

#include "base/error.h"

#include <glib/gstdio.h>
#include <string.h>

void text_case_check(const TextCase *text_case, TextReader read)
{
    g_autoptr(GError) error = NULL;
    g_autofree char *result = read(text_case->text, &error);
    const char *expected = text_case->expected;
    bool passes = expected[0] == '!' ? result == NULL && g_error_matches(error, GPULEDGER_ERROR, ERROR_INPUT) &&
                                           strstr(error->message, expected + 1) != NULL
                                     : error == NULL && g_strcmp0(result, expected) == 0;
    if (!passes)
        fail_msg("%s:\n got %s\nwant %s", text_case->name, error != NULL ? error->message : result, expected);
}

void text_cases_check(const TextCase *cases, size_t count, TextReader read)
{
    for (size_t i = 0; i < count; i++)
        text_case_check(&cases[i], read);
}

int scratch_folder_enter(void **state)
{
    *state = g_dir_make_tmp("gpuledger-test-XXXXXX", NULL);
    return *state != NULL ? g_chdir(*state) : -1;
}

int scratch_folder_leave(void **state)
{
    g_autofree char *folder = *state;
    g_autoptr(GDir) listing = g_dir_open(folder, 0, NULL);
    for (const char *name; (name = g_dir_read_name(listing)) != NULL;)
        (void)g_unlink(name);
    return g_chdir("/") == 0 ? g_rmdir(folder) : -1;
}

void scratch_file_write(const char *name, const char *text)
{
    FILE *file = fopen(name, "we");
    assert_non_null(file);
    assert_true(fputs(text, file) >= 0);
    assert_int_equal(fclose(file), 0);
}
