#include "placement/steps.h"
#include "support/placement_site.h"

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>

#include <cmocka.h>

static const Window HOUR = {1000, 4600};

static PlacementSite *site_new(void)
{
    PlacementSite *site = placement_site_new();
    placement_site_describe(site, "a[1-4]", "gpu:a100=4", 0);
    placement_site_describe(site, "g1", "gpu:gtx=8", 0);
    placement_site_describe(site, "r1", "gpu:rtx=8", 0);
    placement_site_describe(site, "m1", "gpu:p40=6,gpu:k80=2,shard=48", 0);
    placement_site_describe(site, "u1", "gpu=2", 0);
    placement_site_describe(site, "c1", "", 0);
    placement_site_register(site, "a[1-4],g1,r1,m1,u1,c1,x[1-2]", "gpu=42,gpu:a100=16,gpu:gtx=8,gpu:rtx=8,gpu:p40=6",
                            1);
    return site;
}

static void expect_text(const char *name, const Holding *holdings, size_t count, const char *expected)
{
    g_autofree char *text = holdings_to_text(holdings, count);
    if (g_strcmp0(text, expected) != 0)
        fail_msg("%s: got '%s', want '%s'", name, text, expected);
}

static void expect_holdings(const Job *job, const char *expected)
{
    expect_text("job", job->holdings, job->holding_count, expected);
}

static void expect_findings(const char *name, const PlacementSite *site, const char *expected)
{
    g_autoptr(GString) text = g_string_new("");
    for (guint i = 0; i < site->findings->len; i++) {
        const Finding *finding = site->findings->pdata[i];
        g_string_append_printf(text, "%s%s%s", i > 0 ? " " : "", finding->id,
                               finding->severity == SEVERITY_NOTICE ? "(notice)" : "");
    }
    if (g_strcmp0(text->str, expected != NULL ? expected : "") != 0)
        fail_msg("%s: got the findings '%s'", name, text->str);
}

static void make_old(Job *job)
{
    job->row.flags = 0;
    job->row.release = 1905;
}

static void test_one_job(void **state)
{
    (void)state;
    static const struct {
        const char *name, *nodes, *tres, *expected;
        struct {
            int32_t id;
            const char *nodes, *tres;
        } step;
        const char *findings;
        RequestShape shape;
        bool old;
    } cases[] = {
        {"the node's type", "a1", "gpu=3", "a1:a100=3", .old = true},
        {"an untracked type", "m1", "gpu=8,gpu:p40=6", "m1:k80=2 m1:p40=6"},
        {"types in index order", "m1", "gpu=3", "m1:k80=0[0-2] m1:p40=3[1-3]", .old = true},
        {"an untyped node", "a1,u1", "gpu=5,gpu:a100=3", "a1:a100=3 u1:gpu=2"},
        {"typed totals", "g1,r1", "gpu=7,gpu:gtx=5,gpu:rtx=2", "g1:gtx=5 r1:rtx=2"},
        {"full nodes", "a[1-2]", "gpu=8,gpu:a100=8", "a1:a100=4 a2:a100=4"},
        {"a node without GPUs", "a1,c1", "gpu=4,gpu:a100=4", "a1:a100=4"},
        {"the batch step", "a[1-2]", "gpu=5,gpu:a100=5", "a1:a100=2 a2:a100=3", {STEP_BATCH, "a1", "gpu=2"}},
        {"--batch", "a[1-2]", "gpu=5", "a1:a100=2[1-4] a2:a100=3[1-4]", {STEP_BATCH, "a2", "gpu=3"}},
        {"first nodes first", "a[1-3]", "gpu=6", "a1:a100=4[1-4] a2:a100=1[1-4] a3:a100=1[1-4]",
         .shape = REQUEST_PER_JOB},
        {"per node", "a[1-2]", "gpu=4", "a1:a100=2[1-3] a2:a100=2[1-3]", .shape = REQUEST_PER_NODE},
        {"a step on some nodes", "a[1-3]", "gpu=7", "a1:a100=1 a2:a100=4[2-4] a3:a100=2[2-4]", {0, "a[2-3]", "gpu=6"}},
        {"an external launcher", "a[1-2]", "gpu=3", "a1:a100=2[1-2] a2:a100=1[1-2]", {0, "a2", "gpu=3"}},
        {"fewer GPUs than nodes", "a[1-2]", "gpu=1", "a1:a100=1[0-1] a2:a100=0[0-1]"},
        {"shards", "m1", "shard=3", "m1:shard=3"},
        {"a repeated node", "a1,a1", "gpu=2", "a1:a100=2"},
        {"a step too large", "a1", "gpu=2", "a1:a100=2", {0, "a1", "gpu=3"}, "step-exceeds-job"},
        {"a step's wrong type",
         "r1",
         "gpu=2",
         "r1:rtx=2",
         {0, "r1", "gpu=2,gpu:gtx=2"},
         "step-type-mismatch",
         .old = true},
        {"a type that the node lacks", "a1", "gpu=2,gpu:rtx=2", "a1:rtx=2", .findings = "type-not-on-node"},
        {"more than the node has", "a1", "gpu=6,gpu:a100=6", "a1:a100=6", .findings = "node-over-capacity"},
        {"an unknown node", "x1", "gpu=2,gpu:rtx=2", "x1:rtx=2", .findings = "node-not-in-inventory"},
        {"a broken list", "a[1-", "gpu=2,gpu:a100=2", "?:a100=2", .findings = "nodelist-unreadable"},
        {"an endless list", "a[1-99999999]", "gpu=2", "?:gpu=2", .findings = "nodelist-unreadable"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autoptr(PlacementSite) site = site_new();
        Job *job = placement_site_job(site, cases[i].nodes, cases[i].tres, HOUR);
        job->row.shape = cases[i].shape;
        if (cases[i].old)
            make_old(job);
        if (cases[i].step.nodes != NULL)
            job_add_step(job, cases[i].step.id, cases[i].step.nodes, cases[i].step.tres, HOUR);
        placement_site_solve(site);
        expect_text(cases[i].name, job->holdings, job->holding_count, cases[i].expected);
        expect_findings(cases[i].name, site, cases[i].findings);
    }
}

static void test_two_types_in_one_job_of_19_05(void **state)
{
    (void)state;
    g_autoptr(PlacementSite) site = placement_site_new();
    placement_site_describe(site, "g1", "gpu:gtx=8", 0);
    placement_site_describe(site, "r1", "gpu:rtx=8", 0);
    placement_site_register(site, "g1,r1", "gpu=16,gpu:gtx=0,gpu:rtx=0", 1);
    Job *job = placement_site_job(site, "g1,r1", "gpu=8", (Window){34, 50});
    make_old(job);
    job_add_step(job, STEP_BATCH, "g1", "", (Window){34, 50});
    job_add_step(job, STEP_EXTERN, "g1,r1", "gpu=8", (Window){34, 51});
    job_add_step(job, 0, "r1", "gpu=4,gpu:gtx=4", (Window){36, 52});
    placement_site_solve(site);
    expect_holdings(job, "g1:gtx=4[1-4] r1:rtx=4[4-7]");
    expect_findings("guess", site, "step-type-mismatch(notice)");

    g_autoptr(StepPlacer) placer = step_placer_new(job);
    assert_int_equal(step_placer_place(placer, &job->steps[0]).holding_count, 0);
    assert_ptr_equal(step_placer_place(placer, &job->steps[1]).holdings, job->holdings);
    StepUse use = step_placer_place(placer, &job->steps[2]);
    expect_text("step 0", use.holdings, use.holding_count, "r1:rtx=4");
    assert_int_equal(window_seconds(use.window), 14);
}

static void test_neighbours(void **state)
{
    (void)state;
    static const struct {
        const char *name;
        Window span;
        bool open;
        const char *tres, *expected, *findings;
        uint32_t time_limit;
    } cases[] = {
        {"at the same time", {2000, 3000}, false, "gpu=3", "a1:a100=1 a2:a100=4"},
        {"from the day before", {500, 90000}, false, "gpu=3", "a1:a100=1 a2:a100=4"},
        {"on a later day", {180000, 190000}, false, "gpu=3", "a1:a100=1 a2:a100=4"},
        {"before it", {500, 1000}, false, "gpu=3", "a1:a100=4[1-4] a2:a100=1[1-4]"},
        {"overlapping by a second", {500, 1001}, false, "gpu=4", "a1:a100=4[1-4] a2:a100=1[1-4]"},
        {"a possible runaway", {500, 300000}, true, "gpu=2", "a1:a100=2[1-4] a2:a100=3[1-4]"},
        {"inside its time limit", {500, 300000}, true, "gpu=3", "a1:a100=1 a2:a100=4", NULL, 5000},
        {"past its time limit", {500, 300000}, true, "gpu=2", "a1:a100=2[1-4] a2:a100=3[1-4]", NULL, 4990},
        {"a runaway", {500, 300000}, true, "gpu=4", "a1:a100=4[1-4] a2:a100=1[1-4]", "node-over-capacity"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autoptr(PlacementSite) site = site_new();
        Job *job = placement_site_job(site, "a[1-2]", "gpu=5", (Window){1000, 200000});
        Job *neighbour = placement_site_job(site, "a1", cases[i].tres, cases[i].span);
        neighbour->row.end = cases[i].open ? 0 : neighbour->row.end;
        neighbour->row.time_limit = cases[i].time_limit;
        placement_site_solve(site);
        expect_text(cases[i].name, job->holdings, job->holding_count, cases[i].expected);
        expect_findings(cases[i].name, site, cases[i].findings);
    }
}

/* On each trio of nodes, the first job's likeliest counts leave 11 GPUs for three jobs that need 12. */
static void test_many_wrong_guesses_are_taken_back(void **state)
{
    (void)state;
    enum { TRIOS = 30, JOBS_EACH = 4 };
    g_autoptr(PlacementSite) site = placement_site_new();
    placement_site_describe(site, "n[0-89]", "gpu:a100=8", 0);
    for (int i = 0; i < TRIOS * JOBS_EACH; i++) {
        bool first = i % JOBS_EACH == 0;
        int node = i / JOBS_EACH * 3;
        g_autofree char *nodes = g_strdup_printf("n[%d-%d]", node, node + (first ? 2 : 1));
        placement_site_job(site, nodes, first ? "gpu=6" : "gpu=4", HOUR)->row.shape = REQUEST_PER_JOB;
    }
    placement_site_solve(site);
    int held[TRIOS * 3] = {0};
    for (guint i = 0; i < site->jobs->len; i++) {
        const Job *job = site->jobs->pdata[i];
        for (size_t k = 0; k < job->holding_count; k++)
            held[(size_t)i / JOBS_EACH * 3 + k] += job->holdings[k].count;
    }
    for (size_t node = 0; node < G_N_ELEMENTS(held); node++)
        assert_in_range(held[node], 1, 8);
}

static void test_rows_of_a_resize_prove_each_other(void **state)
{
    (void)state;
    g_autoptr(PlacementSite) site = site_new();
    Job *before = placement_site_job(site, "a[1-3]", "gpu=7", (Window){1000, 2000});
    Job *after = placement_site_job(site, "a[1-2]", "gpu=6", (Window){2000, 3000});
    before->row.state = JOB_STATE_RESIZING;
    after->row.id = before->row.id;
    after->follows_resize = true;
    job_add_step(before, STEP_BATCH, "a1", "gpu=4", (Window){1000, 0});
    job_add_step(after, STEP_BATCH, "a1", "gpu=4", (Window){1000, 0});
    job_add_step(after, 0, "a[1-3]", "gpu=7", (Window){1500, 2500});
    placement_site_solve(site);
    expect_holdings(before, "a1:a100=4 a2:a100=2 a3:a100=1");
    expect_holdings(after, "a1:a100=4 a2:a100=2");
    expect_findings("resize", site, NULL);

    g_autoptr(StepPlacer) placer = step_placer_new(after);
    StepUse use = step_placer_place(placer, &after->steps[1]);
    expect_text("a step that lost a node", use.holdings, use.holding_count, "a1:a100=4[0-4] a2:a100=2[0-2]");
    assert_int_equal(window_seconds(use.window), 500);
}

/* The row names no type. Since 21.08 it would have named the tracked p40, so the job must have had the k80. */
static void test_a_row_without_a_type_by_release(void **state)
{
    (void)state;
    static const struct {
        const char *name;
        Release release;
        const char *expected;
    } cases[] = {{"20.11", 2011, "m1:k80=0[0-2] m1:p40=2[0-2]"}, {"21.08", 2108, "m1:k80=2[0-2] m1:p40=0[0-2]"}};
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autoptr(PlacementSite) site = site_new();
        Job *job = placement_site_job(site, "m1", "gpu=2", HOUR);
        make_old(job);
        job->row.release = cases[i].release;
        placement_site_solve(site);
        expect_text(cases[i].name, job->holdings, job->holding_count, cases[i].expected);
    }
}

static void test_captures(void **state)
{
    (void)state;
    static const struct {
        const char *name, *node, *type;
        int32_t count;
        const char *indexes, *expected, *findings;
    } cases[] = {
        {"typed", "m1", "k80", 2, "6-7", "m1:k80=2@6-7"},
        {"typed by index", "m1", NULL, 2, "3,7", "m1:k80=1@7 m1:p40=1@3"},
        {"another node", "a1", NULL, 2, "0-1", "m1:k80=0[0-2] m1:p40=2[0-2]", "capture-conflict"},
        {"another total", "m1", NULL, 3, "0-2", "m1:k80=0[0-2] m1:p40=2[0-2]", "capture-conflict"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autoptr(PlacementSite) site = site_new();
        Job *job = placement_site_job(site, "m1", "gpu=2", HOUR);
        make_old(job);
        job_add_captured(job, cases[i].node, cases[i].type, cases[i].count, cases[i].indexes);
        placement_site_solve(site);
        expect_text(cases[i].name, job->holdings, job->holding_count, cases[i].expected);
        expect_findings(cases[i].name, site, cases[i].findings);
    }
}

static void test_types_without_an_inventory(void **state)
{
    (void)state;
    g_autoptr(PlacementSite) site = placement_site_new();
    placement_site_register(site, "r1", "gpu=8,gpu:gtx=0,gpu:rtx=0", 1);
    placement_site_observe(site, "r1", "gpu=8,gpu:rtx=8", 10);
    Job *job = placement_site_job(site, "r1", "gpu=3", HOUR);
    make_old(job);
    placement_site_solve(site);
    expect_holdings(job, "r1:gpu=0[0-3] r1:gtx=0[0-3] r1:rtx=3[0-3]");
    assert_int_equal(job->holdings[0].on_node.min, 3);
    expect_findings("no inventory", site, NULL);
}

static void test_the_guess_of_typed_only_tracking_yields_to_the_node(void **state)
{
    (void)state;
    g_autoptr(PlacementSite) site = placement_site_new();
    placement_site_describe(site, "r1", "gpu:rtx=8", 0);
    placement_site_register(site, "r1", "gpu:gtx=0,gpu:rtx=0", 1);
    Job *job = placement_site_job(site, "r1", "gpu:gtx=3", HOUR);
    make_old(job);
    placement_site_solve(site);
    expect_holdings(job, "r1:rtx=3");
    expect_findings("guess", site, NULL);
}

static void test_steps_within_their_job(void **state)
{
    (void)state;
    static const struct {
        const char *nodes, *tres, *expected;
    } cases[] = {
        {"a1,m1", "gpu=11,gpu:a100=3,gpu:p40=6", "a1:a100=3 m1:k80=2 m1:p40=6"},
        {"m1", "gpu=3,gpu:p40=1", "m1:k80=2 m1:p40=1"},
        {"a1", "gpu=1,gpu:a100=1", "a1:a100=1"},
        {"a1", "gpu=9,gpu:a100=9", "a1:a100=3"},
        {"a2", "gpu=1", ""},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autoptr(PlacementSite) site = site_new();
        Job *job = placement_site_job(site, "a1,m1", "gpu=11,gpu:a100=3,gpu:p40=6", HOUR);
        job_add_step(job, 0, cases[i].nodes, cases[i].tres, HOUR);
        job_add_step(job, STEP_EXTERN, "a1,m1", "", HOUR);
        placement_site_solve(site);
        g_autoptr(StepPlacer) placer = step_placer_new(job);
        StepUse use = step_placer_place(placer, &job->steps[0]);
        expect_text(cases[i].tres, use.holdings, use.holding_count, cases[i].expected);
        assert_int_equal(step_placer_node_unused(placer, g_intern_string("m1")), i >= 2);
    }
}

static void test_findings_are_bounded(void **state)
{
    (void)state;
    g_autoptr(PlacementSite) site = site_new();
    placement_site_job(site, "y[1-1000]", "gpu=1000", HOUR);
    placement_site_solve(site);
    assert_int_equal(site->findings->len, 51);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_one_job),
        cmocka_unit_test(test_two_types_in_one_job_of_19_05),
        cmocka_unit_test(test_neighbours),
        cmocka_unit_test(test_many_wrong_guesses_are_taken_back),
        cmocka_unit_test(test_rows_of_a_resize_prove_each_other),
        cmocka_unit_test(test_a_row_without_a_type_by_release),
        cmocka_unit_test(test_captures),
        cmocka_unit_test(test_types_without_an_inventory),
        cmocka_unit_test(test_the_guess_of_typed_only_tracking_yields_to_the_node),
        cmocka_unit_test(test_steps_within_their_job),
        cmocka_unit_test(test_findings_are_bounded),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
