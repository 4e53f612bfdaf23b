#include "support/placement_site.h"

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>

#include <cmocka.h>

/* GLib abandons its table of interned strings, on purpose, each time that thousands of names outgrow it. So this test
 * has a program to itself, without the leak check. */
/* NOLINTNEXTLINE */
int __lsan_is_turned_off(void)
{
    return 1;
}

static const char *step_nodes(int step)
{
    g_autofree char *nodes = g_strdup_printf("n[%d-%d]", step % 3990 + 1, step % 3990 + 1 + step % 7);
    return g_intern_string(nodes);
}

/* Work that grew with the square of these sizes would take minutes. */
static void test_large_shapes(void **state)
{
    (void)state;
    g_autoptr(PlacementSite) site = placement_site_new();
    placement_site_describe(site, "n[1-4000]", "gpu:a100=8", 0);
    placement_site_describe(site, "t[1-2]", "gpu:a100=8", 0);
    Job *wide = placement_site_job(site, "n[1-4000]", "gpu=12001", (Window){1, 80000});
    placement_site_job(site, "n[1-4000]", "gpu=12001", (Window){2, 80000});
    for (int i = 0; i < 40000; i++) {
        job_add_step(wide, i, step_nodes(i), "gpu=2", (Window){i + 1, i + 2});
    }
    placement_site_job(site, "t[1-2]", "gpu=5", (Window){1, 80000});
    for (int i = 0; i < 40000; i++)
        placement_site_job(site, i % 2 ? "t1" : "t[1-2]", "gpu=3", (Window){2L * i + 1, 2L * i + 3});
    placement_site_solve(site);
    for (guint i = 0; i < site->jobs->len; i++)
        assert_true(job_holdings_add_up(site->jobs->pdata[i]));
    assert_int_equal(site->findings->len, 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(test_large_shapes)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
