/* Random clusters whose scheduler picks GPUs at random, so that nothing but the proofs can be right. */
#include "placement/steps.h"
#include "support/placement_site.h"

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <string.h>

#include <cmocka.h>

enum { SEEDS = 120, JOBS = 120, NODES = 7, TYPES = 3, STEPS = 3, UNTRACKED = 2 };

static const char *const TYPE_NAMES[TYPES] = {"a100", "h100", "rtx"};
static const int CAPACITY[NODES][TYPES] = {{4}, {4}, {4}, {0, 8}, {0, 8}, {3, 0, 2}, {0, 0, 4}};

typedef struct {
    int of[NODES][TYPES];
} Counts;

typedef struct {
    PlacementSite *site;
    GRand *random;
    bool old, has_inventory;
    Counts held[JOBS], used[JOBS][STEPS];
} Simulation;

static int roll(const Simulation *simulation, int low, int high)
{
    return g_rand_int_range(simulation->random, low, high + 1);
}

/* -1 stands for all nodes or types. */
static int sum(const Counts *counts, int node, int type)
{
    int total = 0;
    for (int n = 0; n < NODES; n++) {
        for (int t = 0; t < TYPES; t++)
            total += (node < 0 || node == n) && (type < 0 || type == t) ? counts->of[n][t] : 0;
    }
    return total;
}

static char *nodelist_of(const Counts *counts)
{
    GString *text = g_string_new("");
    for (int node = 0; node < NODES; node++) {
        if (sum(counts, node, -1) > 0)
            g_string_append_printf(text, "%sn%d", text->len > 0 ? "," : "", node);
    }
    return g_string_free(text, FALSE);
}

static char *tres_of(const Simulation *simulation, const Counts *counts, bool is_step)
{
    GString *text = g_string_new("");
    g_string_append_printf(text, "gpu=%d", sum(counts, -1, -1));
    if (simulation->old && is_step)
        g_string_append_printf(text, ",gpu:a100=%d", sum(counts, -1, -1));
    for (int type = 0; !simulation->old && type < UNTRACKED; type++) {
        if (sum(counts, -1, type) > 0)
            g_string_append_printf(text, ",gpu:%s=%d", TYPE_NAMES[type], sum(counts, -1, type));
    }
    return g_string_free(text, FALSE);
}

static Counts pick(const Simulation *simulation, const Counts *from, int percent)
{
    Counts picked = {0};
    for (int node = 0; node < NODES; node++) {
        bool taken = roll(simulation, 1, 100) <= percent;
        for (int type = 0; taken && type < TYPES; type++)
            picked.of[node][type] = roll(simulation, 0, from->of[node][type]);
    }
    return picked;
}

static void add_steps(Simulation *simulation, Job *job, guint index)
{
    const Counts *held = &simulation->held[index];
    int first = 0;
    while (sum(held, first, -1) == 0)
        first++;
    for (int i = 0; i < STEPS; i++) {
        Counts used = i > 0 ? pick(simulation, held, 40) : (Counts){0};
        if (i == 0 && !simulation->old && roll(simulation, 0, 1) == 0)
            memcpy(used.of[first], held->of[first], sizeof used.of[first]);
        if (sum(&used, -1, -1) == 0)
            continue;
        simulation->used[index][job->step_count] = used;
        g_autofree char *nodes = nodelist_of(&used);
        g_autofree char *tres = tres_of(simulation, &used, true);
        job_add_step(job, i == 0 ? STEP_BATCH : i, nodes, tres, job->span);
    }
}

static Counts counts_of_holdings(const Holding *holdings, size_t count);

/* What the jobs before `job_count` leave free at `time`, by the truth or by their holdings. */
static Counts free_at(const Simulation *simulation, guint job_count, int64_t time, bool by_truth)
{
    Counts left;
    memcpy(left.of, CAPACITY, sizeof left.of);
    for (guint i = 0; i < job_count; i++) {
        const Job *job = simulation->site->jobs->pdata[i];
        if (!window_contains(job->span, time))
            continue;
        Counts held = by_truth ? simulation->held[i] : counts_of_holdings(job->holdings, job->holding_count);
        for (int cell = 0; cell < NODES * TYPES; cell++)
            left.of[cell / TYPES][cell % TYPES] -= held.of[cell / TYPES][cell % TYPES];
    }
    return left;
}

static void add_nodes(const Simulation *simulation)
{
    PlacementSite *site = simulation->site;
    placement_site_register(site, "n[0-6]", "gpu=37,gpu:a100=15,gpu:h100=16", 1);
    if (!simulation->has_inventory) {
        placement_site_observe(site, "n0", "gpu=2,gpu:a100=2", 1);
        placement_site_observe(site, "n5", "gpu=3,gpu:a100=3", 1);
        return;
    }
    placement_site_describe(site, "n[0-2]", "gpu:a100=4", 0);
    placement_site_describe(site, "n[3-4]", "gpu:h100=8", 0);
    placement_site_describe(site, "n5", "gpu:a100=3,gpu:rtx=2", 0);
    placement_site_describe(site, "n6", "gpu:rtx=4", 0);
}

static Simulation *simulation_new(guint32 seed)
{
    Simulation *simulation = g_new0(Simulation, 1);
    simulation->site = placement_site_new();
    simulation->random = g_rand_new_with_seed(seed);
    simulation->old = seed % 2 == 0;
    simulation->has_inventory = seed % 3 != 0;
    add_nodes(simulation);
    for (int64_t time = 10; simulation->site->jobs->len < JOBS; time += INT64_C(600) * roll(simulation, 0, 8)) {
        guint index = simulation->site->jobs->len;
        Counts left = free_at(simulation, index, time, true);
        Counts held = simulation->held[index] = pick(simulation, &left, 40);
        if (sum(&held, -1, -1) == 0)
            continue;
        g_autofree char *nodes = nodelist_of(&held);
        g_autofree char *tres = tres_of(simulation, &held, false);
        Job *job = placement_site_job(simulation->site, nodes, tres,
                                      (Window){time, time + INT64_C(600) * roll(simulation, 1, 40)});
        job->row.shape = (RequestShape)roll(simulation, 0, 3);
        job->row.flags = simulation->old ? 0 : job->row.flags;
        add_steps(simulation, job, index);
    }
    placement_site_solve(simulation->site);
    return simulation;
}

static void simulation_free(Simulation *simulation)
{
    placement_site_free(simulation->site);
    g_rand_free(simulation->random);
    g_free(simulation);
}
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Simulation, simulation_free)

static int node_of(const Holding *holding)
{
    return holding->node[1] - '0';
}

static int type_of(const Holding *holding)
{
    int type = 0;
    while (type < UNTRACKED && g_strcmp0(holding->type, TYPE_NAMES[type]) != 0)
        type++;
    return type;
}

static Counts counts_of_holdings(const Holding *holdings, size_t count)
{
    Counts counts = {0};
    for (size_t i = 0; i < count; i++)
        counts.of[node_of(&holdings[i])][type_of(&holdings[i])] += holdings[i].count;
    return counts;
}

static bool within(int value, Bounds bounds)
{
    return bounds.min <= value && value <= bounds.max;
}

static bool bounds_hold(const Holding *holdings, size_t count, const Counts *values)
{
    int covered = 0;
    for (const Holding *holding = holdings; holding < holdings + count; holding++) {
        int node = node_of(holding);
        int type = type_of(holding);
        covered += values->of[node][type];
        if (!within(values->of[node][type], holding->bounds) || !within(sum(values, node, -1), holding->on_node) ||
            !within(sum(values, -1, type), holding->of_type))
            return false;
    }
    return covered == sum(values, -1, -1);
}

static void check_holdings(guint32 seed, const Job *job, const char *part, const Holding *holdings, size_t count,
                           const Counts *truth)
{
    Counts best = counts_of_holdings(holdings, count);
    g_autofree char *text = holdings_to_text(holdings, count);
    if (!bounds_hold(holdings, count, truth))
        fail_msg("seed %u, job %u%s: the truth is outside %s", seed, job->row.id, part, text);
    if (!bounds_hold(holdings, count, &best) || sum(&best, -1, -1) != sum(truth, -1, -1))
        fail_msg("seed %u, job %u%s: the best counts do not fit %s", seed, job->row.id, part, text);
}

static void test_bounds_are_sound_and_totals_are_kept(void **state)
{
    (void)state;
    for (guint32 seed = 0; seed < SEEDS; seed++) {
        g_autoptr(Simulation) simulation = simulation_new(seed);
        for (guint i = 0; i < JOBS; i++) {
            const Job *job = simulation->site->jobs->pdata[i];
            check_holdings(seed, job, "", job->holdings, job->holding_count, &simulation->held[i]);
            g_autoptr(StepPlacer) placer = step_placer_new(job);
            for (size_t k = 0; k < job->step_count; k++) {
                StepUse use = step_placer_place(placer, &job->steps[k]);
                check_holdings(seed, job, ", a step", use.holdings, use.holding_count, &simulation->used[i][k]);
            }
        }
        for (guint i = 0; i < simulation->site->findings->len; i++)
            assert_int_equal(((const Finding *)simulation->site->findings->pdata[i])->severity, SEVERITY_NOTICE);
    }
}

static void test_no_node_is_overfilled(void **state)
{
    (void)state;
    int overfilled = 0;
    for (guint32 seed = 0; seed < SEEDS; seed++) {
        g_autoptr(Simulation) simulation = simulation_new(seed);
        for (guint i = 0; simulation->has_inventory && i < JOBS; i++) {
            const Job *job = simulation->site->jobs->pdata[i];
            Counts left = free_at(simulation, i + 1, job->span.from, false);
            for (int cell = 0; cell < NODES * TYPES; cell++) {
                if (left.of[cell / TYPES][cell % TYPES] >= 0)
                    continue;
                print_error("seed %u: job %u at %d overfills n%d\n", seed, job->row.id, (int)job->span.from,
                            cell / TYPES);
                overfilled++;
            }
        }
    }
    assert_int_equal(overfilled, 0);
}

/* A second solution starts from other memos, from holdings on later days, and from a reversed inventory. */
static void test_neither_order_nor_earlier_work_matters(void **state)
{
    (void)state;
    for (guint32 seed = 0; seed < SEEDS / 4; seed++) {
        g_autoptr(Simulation) once = simulation_new(seed);
        g_autoptr(Simulation) twice = simulation_new(seed);
        GArray *descriptions = twice->site->descriptions;
        for (guint i = 1; i < descriptions->len; i++) {
            NodeDescription description = g_array_index(descriptions, NodeDescription, i);
            g_array_remove_index(descriptions, i);
            g_array_prepend_val(descriptions, description);
        }
        placement_site_solve(twice->site);
        for (guint i = 0; i < JOBS; i++) {
            const Job *a = once->site->jobs->pdata[i];
            const Job *b = twice->site->jobs->pdata[i];
            assert_true(holdings_equal(a->holdings, a->holding_count, b->holdings, b->holding_count));
        }
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_bounds_are_sound_and_totals_are_kept),
        cmocka_unit_test(test_no_node_is_overfilled),
        cmocka_unit_test(test_neither_order_nor_earlier_work_matters),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
