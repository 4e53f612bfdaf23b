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

/* Each job fills what the one before leaves, so a guess about any of them reaches all the others. */
static void test_a_chain_of_jobs(void **state)
{
    (void)state;
    g_autoptr(PlacementSite) site = placement_site_new();
    placement_site_describe(site, "t[1-2]", "gpu:a100=8", 0);
    for (int64_t i = 0; i < 10000; i++)
        placement_site_job(site, "t[1-2]", i % 2 ? "gpu=9" : "gpu=7", (Window){4 * i + 1, 4 * i + 9});
    placement_site_solve(site);
    for (guint i = 1; i < site->jobs->len; i++) {
        const Job *earlier = site->jobs->pdata[i - 1], *job = site->jobs->pdata[i];
        assert_int_equal(job->holdings[0].bounds.min, i % 2 ? 2 : 1);
        assert_int_equal(job->holdings[0].bounds.max, i % 2 ? 7 : 6);
        assert_int_equal(earlier->holdings[0].count + job->holdings[0].count, 8);
    }
}

enum { CROWD_NODES = 64, CROWD_GPUS = 8, CROWD_JOBS = 4000, CROWD_INTERVAL = 80 };

/* GPUs in use, by node and interval. */
typedef int Use[CROWD_NODES][CROWD_JOBS];

static void use_add(Use use, int node, Window span, int count)
{
    for (int64_t at = span.from / CROWD_INTERVAL; at < MIN(span.to / CROWD_INTERVAL, CROWD_JOBS); at++)
        use[node][at] += count;
}

/* One job in 300 is long and wide. Each takes some of what is free on nodes picked at random. */
static void add_to_crowd(PlacementSite *site, GRand *random, int number, Use truth, int held[CROWD_NODES])
{
    bool is_long = number % 300 == 0;
    int64_t length = is_long ? 1600 : g_rand_int_range(random, 1, 20);
    Window span = {(int64_t)number * CROWD_INTERVAL, (number + length) * CROWD_INTERVAL};
    g_autoptr(GString) nodes = g_string_new("");
    int total = 0;
    for (int width = is_long ? 16 : g_rand_int_range(random, 2, 5); width > 0;) {
        int node = g_rand_int_range(random, 0, CROWD_NODES);
        int wanted = g_rand_int_range(random, 1, is_long ? 5 : 9), idle = CROWD_GPUS - truth[node][number];
        if (idle == 0 || held[node] > 0)
            continue;
        width--;
        total += held[node] = MIN(wanted, idle);
        use_add(truth, node, span, held[node]);
        g_string_append_printf(nodes, "%sc%d", nodes->len > 0 ? "," : "", node);
    }
    g_autofree char *tres = g_strdup_printf("gpu=%d", total);
    placement_site_job(site, nodes->str, tres, span);
}

/* Too many guesses go wrong here to be taken back one by one, and the long jobs bind the days that follow. */
static void test_a_crowd_beside_long_jobs_overfills_no_node(void **state)
{
    (void)state;
    static Use truth, best;
    static int held[CROWD_JOBS][CROWD_NODES];
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    g_autoptr(PlacementSite) site = placement_site_new();
    placement_site_describe(site, "c[0-63]", "gpu:a100=8", 0);
    for (int i = 0; i < CROWD_JOBS; i++)
        add_to_crowd(site, random, i, truth, held[i]);
    placement_site_solve(site);
    for (int i = 0; i < CROWD_JOBS; i++) {
        const Job *job = site->jobs->pdata[i];
        assert_true(job_holdings_add_up(job));
        for (size_t k = 0; k < job->holding_count; k++) {
            const Holding *holding = &job->holdings[k];
            int node = (int)g_ascii_strtoll(holding->node + 1, NULL, 10);
            assert_in_range(held[i][node], holding->bounds.min, holding->bounds.max);
            use_add(best, node, job->span, holding->count);
            assert_in_range(best[node][i], 0, CROWD_GPUS);
        }
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_large_shapes),
        cmocka_unit_test(test_a_chain_of_jobs),
        cmocka_unit_test(test_a_crowd_beside_long_jobs_overfills_no_node),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
