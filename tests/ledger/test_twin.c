#include "ledger/sqlite/connection.h"

#include <glib/gstdio.h>

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>

#include <cmocka.h>

static void commit_zone(Ledger *writer, const char *zone)
{
    ledger_set_timezone(writer, zone);
    assert_true(ledger_commit(writer, NULL));
}

static void check_twins(const char *path)
{
    g_autoptr(Ledger) writer = ledger_open(path, LEDGER_RUN, NULL);
    commit_zone(writer, "UTC");
    assert_null(ledger_borrow_twin(writer));
    g_autoptr(Ledger) early = ledger_open(path, LEDGER_READ, NULL);
    g_autoptr(Ledger) late = ledger_open(path, LEDGER_READ, NULL);
    Ledger *twin = ledger_borrow_twin(early);
    assert_non_null(twin);
    assert_null(ledger_borrow_twin(early));
    ledger_return_twin(early, twin);

    commit_zone(writer, "Asia/Tokyo");
    assert_null(ledger_borrow_twin(late));
    assert_ptr_equal(ledger_borrow_twin(early), twin);
    assert_string_equal(ledger_timezone(twin), "UTC");
    ledger_fail(twin, "damaged");
    ledger_return_twin(early, twin);
    assert_false(ledger_check(early, NULL));
}

static void test_a_twin_never_sees_another_commit_than_its_ledger(void **state)
{
    (void)state;
    g_autofree char *folder = g_dir_make_tmp(NULL, NULL);
    g_autofree char *path = g_build_filename(folder, "ledger.db", NULL);
    check_twins(path);
    g_autoptr(GDir) files = g_dir_open(folder, 0, NULL);
    for (const char *name; (name = g_dir_read_name(files)) != NULL;) {
        g_autofree char *file = g_build_filename(folder, name, NULL);
        g_unlink(file);
    }
    g_rmdir(folder);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_a_twin_never_sees_another_commit_than_its_ledger),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
