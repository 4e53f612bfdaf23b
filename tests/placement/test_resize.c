/* Before 21.08.7 the rows of a resized job all have the GPU counts of its larger size. */
#include "placement/steps.h"
#include "support/placement_site.h"

#include <inttypes.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>

#include <cmocka.h>

typedef struct {
    const char *nodes, *tres;
    const char *expected; /* the holdings, and the total if it is not exact; NULL for a row that was purged */
} Size;

typedef struct {
    const char *name;
    Size sizes[4];
    const char *batch;    /* on the first node */
    const char *captured; /* the last row's capture has 3 GPUs on a1, and 2 on this node */
    RequestShape shape;
    bool is_recent, no_inventory;
} Case;

#define SEVEN "gpu=7,gpu:a100=7"

/* clang-format off */
static const Case cases[] = {
    {"a shrink", {{"a[1-3]", SEVEN, "a1:a100=3 a2:a100=3[1-3] a3:a100=1[1-3]"},
                  {"a[1-2]", SEVEN, "a1:a100=3 a2:a100=3[1-3], 4 to 6"}}, "gpu=3"},
    {"the total is tighter than the nodes'", {{"a[1-3]", SEVEN, "a1:a100=4[1-4] a2:a100=2[1-4] a3:a100=1[1-4]"},
                                              {"a[1-2]", SEVEN, "a1:a100=4[1-4] a2:a100=2[1-4], 3 to 6"}}},
    {"twice", {{"a[1-3]", SEVEN, "a1:a100=3 a2:a100=3[1-3] a3:a100=1[1-3]"},
               {"a[1-2]", SEVEN, "a1:a100=3 a2:a100=3[1-3], 4 to 6"}, {"a1", SEVEN, "a1:a100=3"}}, "gpu=3"},
    {"full nodes", {{"a[1-2]", "gpu=8", "a1:a100=4 a2:a100=4"}, {"a1", "gpu=8", "a1:a100=4"}}},
    {"a request for each node", {{"a[1-3]", "gpu=6", "a1:a100=2[1-4] a2:a100=2[1-4] a3:a100=2[1-4]"},
                                 {"a[1-2]", "gpu=6", "a1:a100=2[1-4] a2:a100=2[1-4], 2 to 5"}}, .shape = REQUEST_PER_NODE},
    {"it loses a type", {{"a1,g1", "gpu=7,gpu:a100=2,gpu:gtx=5", "a1:a100=2 g1:gtx=5"},
                         {"a1", "gpu=7,gpu:a100=2,gpu:gtx=5", "a1:a100=2"}}},
    {"it loses a node without GPUs", {{"a1,c1", "gpu=3", "a1:a100=3"}, {"a1", "gpu=3", "a1:a100=3"}}},
    {"it keeps only such a node", {{"c1,g1", "gpu=3", "g1:gtx=3"}, {"c1", "gpu=3", ""}}},
    {"MPS", {{"p[1-2]", "mps=200", "p1:mps=100 p2:mps=100"}, {"p1", "mps=200", "p1:mps=100"}}},
    {"no inventory", {{"a[1-3]", SEVEN, "a1:a100=3 a2:a100=3[0-4] a3:a100=1[0-4]"},
                      {"a[1-2]", SEVEN, "a1:a100=3 a2:a100=3[0-4], 3 to 7"}}, "gpu=3", .no_inventory = true},
    {"the earlier row is purged", {{"a[1-3]", SEVEN}, {"a[1-2]", SEVEN, "a1:a100=4[1-4] a2:a100=3[1-4], 2 to 7"}}},
    {"and one node is left", {{"a[1-3]", SEVEN}, {"a1", SEVEN, "a1:a100=4[1-4], 1 to 4"}}},
    {"a capture", {{"a[1-3]", SEVEN, "a1:a100=3 a2:a100=2 a3:a100=2"},
                   {"a[1-2]", SEVEN, "a1:a100=3 a2:a100=2"}}, .captured = "a2"},
    {"a capture after a node in the middle was lost",
     {{"a[1-3]", SEVEN, "a1:a100=3 a2:a100=3[1-3] a3:a100=1[1-3]"}, {"a[1,3]", SEVEN, "a1:a100=3 a3:a100=1[1-3], 4 to 6"}},
     "gpu=3", "a3"},
    {"21.08.7 lowers the total", {{"a[1-2]", "gpu=8", "a1:a100=4 a2:a100=4"}, {"a1", "gpu=4", "a1:a100=4"}}},
    {"a recent row is believed", {{"a[1-3]", SEVEN}, {"a1", "gpu=3,gpu:a100=3", "a1:a100=3"}}, .is_recent = true},
    {"growth overwrites the earlier row", {{"a1", "gpu=6", "a1:a100=2"}, {"a[1-2]", "gpu=6", "a1:a100=2 a2:a100=4"}}, "gpu=2"},
    {"with no batch step to tell", {{"a1", "gpu=8", "a1:a100=4[1-4], 1 to 4"}, {"a[1-2]", "gpu=8", "a1:a100=4 a2:a100=4"}}},
    {"21.08.2 leaves it alone", {{"a1", "gpu=4", "a1:a100=4"}, {"a[1-2]", "gpu=8", "a1:a100=4 a2:a100=4"}}},
};
/* clang-format on */

static PlacementSite *site_new(bool with_inventory)
{
    PlacementSite *site = placement_site_new();
    if (with_inventory) {
        placement_site_describe(site, "a[1-3]", "gpu:a100=4", 0);
        placement_site_describe(site, "g1", "gpu:gtx=8", 0);
        placement_site_describe(site, "p[1-2]", "gpu=1,mps=100", 0);
        placement_site_describe(site, "c1", "", 0);
    }
    placement_site_register(site, "a[1-3],g1,p[1-2],c1", "gpu=22,gpu:a100=12,gpu:gtx=8,mps=200", 1);
    return site;
}

static JobSize size_of(const Job *job)
{
    return (JobSize){job->row.nodelist, job->row.tres, job->row.start < job->row.submit};
}

/* As the ledger reads the rows of a resized job. */
static void link_rows(Job *earlier, Job *job)
{
    earlier->later_size = size_of(job);
    job->follows_resize = true;
    job->earlier_sizes = g_new(JobSize, earlier->earlier_size_count + 1);
    job->earlier_sizes[job->earlier_size_count++] = size_of(earlier);
    for (size_t i = 0; i < earlier->earlier_size_count; i++)
        job->earlier_sizes[job->earlier_size_count++] = earlier->earlier_sizes[i];
}

/* The job starts at 1000, and is resized at each multiple of `interval`. */
static void add_rows(PlacementSite *site, const Case *c, int64_t interval, Job **rows)
{
    for (int64_t i = 0; c->sizes[i].nodes != NULL; i++) {
        if (c->sizes[i].expected == NULL)
            continue;
        Window span = {MAX(1000, i * interval), (i + 1) * interval};
        Job *job = rows[i] = placement_site_job(site, c->sizes[i].nodes, c->sizes[i].tres, span);
        job->row.id = 1;
        job->row.start = 1000;
        job->row.submit = span.from;
        job->row.shape = c->shape;
        job->row.flags = c->is_recent ? JOB_FLAG_START_RECEIVED : 0;
        job->row.state = c->sizes[i + 1].nodes != NULL ? JOB_STATE_RESIZING : 0;
        if (i > 0 && rows[i - 1] != NULL)
            link_rows(rows[i - 1], job);
        if (c->batch != NULL)
            job_add_step(job, STEP_BATCH, "a1", c->batch, (Window){1000, 0});
        if (c->captured != NULL && job->row.state != JOB_STATE_RESIZING) {
            job_add_captured(job, "a1", "a100", 3, NULL);
            job_add_captured(job, c->captured, "a100", 2, NULL);
        }
    }
}

static char *describe(const Holding *holdings, size_t count)
{
    g_autofree char *text = holdings_to_text(holdings, count);
    HeldCount total = holdings_total(holdings, count, GRES_GPU);
    if (total.min == total.max)
        return g_steal_pointer(&text);
    return g_strdup_printf("%s, %" PRId64 " to %" PRId64, text, total.min, total.max);
}

static void check_case(const Case *c, int64_t interval)
{
    g_autoptr(PlacementSite) site = site_new(!c->no_inventory);
    Job *rows[G_N_ELEMENTS(c->sizes)] = {0};
    add_rows(site, c, interval, rows);
    placement_site_solve(site);
    for (size_t i = 0; i < G_N_ELEMENTS(rows); i++) {
        if (rows[i] == NULL)
            continue;
        g_autofree char *got = describe(rows[i]->holdings, rows[i]->holding_count);
        if (!g_str_equal(got, c->sizes[i].expected) || !job_holdings_add_up(rows[i]))
            fail_msg("%s, every %" PRId64 " s: got '%s', want '%s'", c->name, interval, got, c->sizes[i].expected);
    }
    if (site->findings->len > 0)
        fail_msg("%s: %s", c->name, ((const Finding *)site->findings->pdata[0])->message);
}

static void test_resizes_on_one_day_at_midnight_and_on_later_days(void **state)
{
    (void)state;
    for (const Case *c = cases; c < cases + G_N_ELEMENTS(cases); c++) {
        check_case(c, 5000);
        check_case(c, DAY_SECONDS);
        check_case(c, DAY_SECONDS + 5000);
    }
}

static void test_a_step_is_no_surer_than_its_job(void **state)
{
    (void)state;
    g_autoptr(PlacementSite) site = site_new(true);
    add_rows(site, &cases[0], 5000, (Job *[2]){0});
    Job *shrunk = site->jobs->pdata[1];
    job_add_step(shrunk, 0, "a[1-3]", SEVEN, (Window){2000, 8000});
    job_add_step(shrunk, 1, "a[1-2]", SEVEN, (Window){6000, 8000});
    placement_site_solve(site);
    g_autoptr(StepPlacer) placer = step_placer_new(shrunk);
    for (size_t i = 1; i < shrunk->step_count; i++) {
        StepUse use = step_placer_place(placer, &shrunk->steps[i]);
        HeldCount total = holdings_total(use.holdings, use.holding_count, GRES_GPU);
        assert_in_range(total.min, 0, 4);
        assert_int_equal(total.max, 6);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_resizes_on_one_day_at_midnight_and_on_later_days),
        cmocka_unit_test(test_a_step_is_no_surer_than_its_job),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
