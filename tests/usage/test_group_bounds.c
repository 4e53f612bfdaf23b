/* Seeded random jobs on three nodes with two types, against every placement that their bounds allow. */
#include "usage/usage.h"

#include <inttypes.h>

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>

#include <cmocka.h>

enum { NODES = 3, TYPES = 2, CELLS = NODES * TYPES, MOST = 3, PLACEMENTS = 4096, SEEDS = 150 };

typedef struct {
    Holding holdings[CELLS];
    Job job;
    int allowed[PLACEMENTS];
    size_t allowed_count;
} Sample;

/* A set of cells is a bit mask, and a placement has two bits for each cell. */
static const unsigned node_cells[NODES] = {003, 014, 060}, type_cells[TYPES] = {025, 052}, all_cells = 077;
static const char *const node_names[NODES] = {"n1", "n2", "n10"}, *const type_names[TYPES] = {"a100", "h100"};

static int32_t held(int placement, unsigned cells)
{
    int32_t sum = 0;
    for (int cell = 0; cell < CELLS; cell++)
        sum += (cells >> cell & 1) != 0 ? placement >> (2 * cell) & MOST : 0;
    return sum;
}

static Bounds true_bounds(const Sample *sample, unsigned cells)
{
    Bounds bounds = {INT32_MAX, 0};
    for (size_t i = 0; i < sample->allowed_count; i++) {
        int32_t count = held(sample->allowed[i], cells);
        bounds = (Bounds){MIN(bounds.min, count), MAX(bounds.max, count)};
    }
    return bounds;
}

static void constrain(Sample *sample, int truth, unsigned cells, GRand *random, int slack)
{
    int32_t min = held(truth, cells) - g_rand_int_range(random, 0, slack + 1);
    int32_t max = held(truth, cells) + g_rand_int_range(random, 0, slack + 1);
    size_t kept = 0;
    for (size_t i = 0; i < sample->allowed_count; i++) {
        int32_t count = held(sample->allowed[i], cells);
        if (min <= count && count <= max)
            sample->allowed[kept++] = sample->allowed[i];
    }
    sample->allowed_count = kept;
}

static Sample *sample_new(guint32 seed, bool limit_nodes, bool limit_types)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(seed);
    Sample *sample = g_new0(Sample, 1);
    for (; sample->allowed_count < PLACEMENTS; sample->allowed_count++)
        sample->allowed[sample->allowed_count] = (int)sample->allowed_count;
    int truth = g_rand_int_range(random, 0, PLACEMENTS);
    constrain(sample, truth, all_cells, random, 0);
    for (int cell = 0; cell < CELLS; cell++)
        constrain(sample, truth, 1U << cell, random, 2);
    for (int node = 0; limit_nodes && node < NODES; node++)
        constrain(sample, truth, node_cells[node], random, 1);
    for (int type = 0; limit_types && type < TYPES; type++)
        constrain(sample, truth, type_cells[type], random, 1);

    for (int cell = 0; cell < CELLS; cell++) {
        sample->holdings[cell] = (Holding){
            .node = g_intern_string(node_names[cell / TYPES]),
            .type = g_intern_string(type_names[cell % TYPES]),
            .count = held(truth, 1U << cell),
            .bounds = true_bounds(sample, 1U << cell),
            .on_node = true_bounds(sample, node_cells[cell / TYPES]),
            .of_type = true_bounds(sample, type_cells[cell % TYPES]),
        };
    }
    sample->job = (Job){.holdings = sample->holdings, .holding_count = CELLS};
    return sample;
}

static unsigned cells_of(const Sample *sample, const UsageQuery *query, const UsageGroup *group)
{
    unsigned cells = 0;
    for (int cell = 0; cell < CELLS; cell++) {
        const Holding *holding = &sample->holdings[cell];
        bool inside = usage_filter_takes_place(&query->filter, holding->node, holding->type);
        for (size_t i = 0; i < query->key_count; i++)
            inside = inside && group->values[i].name == (query->keys[i] == KEY_NODE ? holding->node : holding->type);
        cells |= (unsigned)inside << cell;
    }
    return cells;
}

static void check(const Sample *sample, const UsageQuery *query, bool tight, guint32 seed)
{
    g_autoptr(Usage) usage = usage_new(query);
    usage_add_job(usage, &sample->job, (Window){0, 1});
    const GPtrArray *groups = usage_groups(usage);
    unsigned unreported = cells_of(sample, &(UsageQuery){.filter = query->filter}, NULL);
    for (guint i = 0; i < groups->len; i++) {
        const UsageGroup *group = groups->pdata[i];
        unsigned cells = cells_of(sample, query, group);
        unreported &= ~cells;
        Bounds want = true_bounds(sample, cells);
        BoundedSeconds got = group->held[GRES_GPU];
        if (got.min > want.min || got.max < want.max || (tight && (got.min != want.min || got.max != want.max)))
            fail_msg("seed %u, cells %02o: got %" PRId64 " to %" PRId64 ", want %d to %d", seed, cells, got.min,
                     got.max, want.min, want.max);
    }
    assert_int_equal(true_bounds(sample, unreported).max, 0);
}

/* Tries each set of nodes and of types, with each mix of the two keys. */
static void check_all(bool limit_nodes, bool limit_types)
{
    static const UsageQuery groupings[] = {{.key_count = 0},
                                           {.keys = {KEY_NODE}, .key_count = 1},
                                           {.keys = {KEY_TYPE}, .key_count = 1},
                                           {.keys = {KEY_TYPE, KEY_NODE}, .key_count = 2}};
    for (guint32 seed = 0; seed < SEEDS; seed++) {
        g_autofree Sample *sample = sample_new(seed, limit_nodes, limit_types);
        for (unsigned choice = 0; choice < G_N_ELEMENTS(groupings) << (NODES + TYPES); choice++) {
            UsageQuery query = groupings[choice >> (NODES + TYPES)];
            for (int bit = 0; bit < NODES + TYPES; bit++) {
                if ((choice >> bit & 1) != 0 && bit < NODES)
                    name_set_add(&query.filter.nodes, node_names[bit]);
                else if ((choice >> bit & 1) != 0)
                    name_set_add(&query.filter.types, type_names[bit - NODES]);
            }
            check(sample, &query, !(limit_nodes && limit_types), seed);
            usage_filter_clear(&query.filter);
        }
    }
}

static void test_bounds_are_the_tightest_under_limits_on_nodes(void **state)
{
    (void)state;
    check_all(true, false);
}

static void test_bounds_are_the_tightest_under_limits_on_types(void **state)
{
    (void)state;
    check_all(false, true);
}

static void test_bounds_hold_under_limits_on_both(void **state)
{
    (void)state;
    check_all(true, true);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_bounds_are_the_tightest_under_limits_on_nodes),
        cmocka_unit_test(test_bounds_are_the_tightest_under_limits_on_types),
        cmocka_unit_test(test_bounds_hold_under_limits_on_both),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
