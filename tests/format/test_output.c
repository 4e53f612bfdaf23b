#include "format/output.h"

#include <fcntl.h>
#include <signal.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>

#include <cmocka.h>

static int enter_empty_folder(void **state)
{
    *state = g_dir_make_tmp("gpuledger-output-XXXXXX", NULL);
    return chdir(*state);
}

/* Fails if a temporary file was left behind. */
static int remove_folder(void **state)
{
    g_autofree char *folder = *state;
    unlink("out");
    unlink("link");
    return chdir("/") + rmdir(folder);
}

static void expect_contents(const char *want)
{
    g_autofree char *got = NULL;
    assert_true(g_file_get_contents("out", &got, NULL, NULL));
    assert_string_equal(got, want);
}

static void test_a_file_changes_only_when_finished(void **state)
{
    (void)state;
    assert_true(output_save("out", "old", 3, NULL));
    Output *abandoned = output_open("out", NULL);
    fputs("half", output_stream(abandoned));
    fflush(output_stream(abandoned));
    expect_contents("old");
    output_free(abandoned);
    expect_contents("old");
}

static void test_a_failed_write_keeps_the_old_file(void **state)
{
    (void)state;
    assert_true(output_save("out", "old", 3, NULL));
    struct rlimit usual;
    getrlimit(RLIMIT_FSIZE, &usual);
    signal(SIGXFSZ, SIG_IGN);
    setrlimit(RLIMIT_FSIZE, &(struct rlimit){4, usual.rlim_max});
    g_autoptr(GError) error = NULL;
    bool saved = output_save("out", "far too long", 12, &error);
    setrlimit(RLIMIT_FSIZE, &usual);
    assert_false(saved);
    assert_int_equal(error->code, ERROR_LEDGER);
    expect_contents("old");
}

static void test_links_and_permissions_survive(void **state)
{
    (void)state;
    assert_true(output_save("out", "old", 3, NULL));
    assert_int_equal(chmod("out", 0640) + symlink("out", "link"), 0);
    assert_true(output_save("link", "new", 3, NULL));
    expect_contents("new");
    struct stat file;
    assert_int_equal(stat("out", &file), 0);
    assert_int_equal(file.st_mode & 0777, 0640);
}

static void test_a_fifo_is_written_in_place(void **state)
{
    (void)state;
    assert_int_equal(mkfifo("out", 0600), 0);
    int reader = open("out", O_RDONLY | O_NONBLOCK);
    assert_true(output_save("out", "rows", 4, NULL));
    char got[8] = "";
    assert_int_equal(read(reader, got, sizeof got), 4);
    assert_string_equal(got, "rows");
    close(reader);
}

static void test_a_bad_destination_is_named(void **state)
{
    static const char *const cases[][2] = {
        {"missing/out", "cannot write 'missing/out': No such file"},
        {".", "cannot write '.': Is a directory"},
        {"", "cannot write '': No such file"},
    };
    (void)state;
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autoptr(GError) error = NULL;
        assert_false(output_save(cases[i][0], "x", 1, &error));
        if (error->code != ERROR_LEDGER || !g_str_has_prefix(error->message, cases[i][1]))
            fail_msg("got %d, %s; want %s", error->code, error->message, cases[i][1]);
    }
}

#define IN_EMPTY_FOLDER(test) cmocka_unit_test_setup_teardown(test, enter_empty_folder, remove_folder)

int main(void)
{
    const struct CMUnitTest tests[] = {
        IN_EMPTY_FOLDER(test_a_file_changes_only_when_finished),
        IN_EMPTY_FOLDER(test_a_failed_write_keeps_the_old_file),
        IN_EMPTY_FOLDER(test_links_and_permissions_survive),
        IN_EMPTY_FOLDER(test_a_fifo_is_written_in_place),
        IN_EMPTY_FOLDER(test_a_bad_destination_is_named),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
