#include "support/placement_site.h"

#include <inttypes.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>

#include <cmocka.h>

/* Each period as "node from-to gres origin", one a line. */
static void expect_history(const PlacementSite *site, const char *expected)
{
    static const char *const origins[] = {"inventory", "event", "jobs", "hint"};
    g_autoptr(Inventory) inventory = placement_site_inventory(site, NULL);
    const GArray *periods = inventory_periods(inventory);
    g_autoptr(GString) text = g_string_new("");
    for (guint i = 0; i < periods->len; i++) {
        const NodePeriod *period = &g_array_index(periods, NodePeriod, i);
        g_string_append_printf(text, "%s %" PRId64 "-", period->node, period->window.from);
        if (period->window.to != TIME_MAX)
            g_string_append_printf(text, "%" PRId64, period->window.to);
        g_string_append_printf(text, " %s %s\n", period->gres->text, origins[period->origin]);
        assert_ptr_equal(inventory_node_at(inventory, period->node, period->window.from), period);
        assert_ptr_not_equal(inventory_node_at(inventory, period->node, period->window.to), period);
    }
    assert_string_equal(text->str, expected);
}

static void test_swapped_and_retired_nodes_keep_their_past(void **state)
{
    (void)state;
    g_autoptr(PlacementSite) site = placement_site_new();
    placement_site_describe(site, "n10,n2", "gpu:v100=4", 0);
    placement_site_describe(site, "n2", "gpu:a100=4", 500);
    placement_site_describe(site, "n10", NULL, 700);
    expect_history(site, "n2 0-500 gres/gpu:v100=4 inventory\nn2 500- gres/gpu:a100=4 inventory\n"
                         "n10 0-700 gres/gpu:v100=4 inventory\n");
}

static void test_registrations_date_a_change_and_limit_membership(void **state)
{
    (void)state;
    g_autoptr(PlacementSite) site = placement_site_new();
    placement_site_describe(site, "n1", "gpu:v100=4", 0);
    placement_site_describe(site, "n1", "gpu:a100=4", 500);
    placement_site_describe(site, "n2,other", "gpu:v100=4", 0);
    placement_site_register(site, "n1", "gpu=4,gpu:v100=4", 100);
    placement_site_register(site, "n1", "gpu=4,gpu:a100=4", 300);
    placement_site_register(site, "n[1-2]", "gpu=8,gpu:a100=4,gpu:v100=4", 400);
    expect_history(site, "n1 0-300 gres/gpu:v100=4 inventory\nn1 300- gres/gpu:a100=4 inventory\n"
                         "n2 400- gres/gpu:v100=4 inventory\n");
}

static void test_an_early_event_shows_older_hardware(void **state)
{
    (void)state;
    g_autoptr(PlacementSite) site = placement_site_new();
    placement_site_describe(site, "n1", "gpu:a100=4", 0);
    placement_site_event(site, "n1", "gpu=4,gpu:v100=4", (Window){100, 200});
    const char *expected = "n1 0-200 gres/gpu:v100=4 event\nn1 200- gres/gpu:a100=4 inventory\n";
    expect_history(site, expected);
    placement_site_event(site, "n1", "gpu=4,gpu:a100=4", (Window){800, 900});
    expect_history(site, expected);
}

static void test_events_and_observed_capacity_fill_gaps(void **state)
{
    (void)state;
    g_autoptr(PlacementSite) site = placement_site_new();
    placement_site_event(site, "n1", "gpu=8,gpu:p40=6", (Window){100, 200});
    placement_site_event(site, "n1", "gpu:p40=6,gpu=8", (Window){300, 400});
    placement_site_observe(site, "n1", "gpu=1", 50);
    placement_site_observe(site, "n2", "gpu=3,gpu:a100=3", 50);
    expect_history(site, "n1 0- gres/gpu:p40=6,gres/gpu=2 event\nn2 0- gres/gpu:a100=3 jobs\n");
}

static void test_an_inventory_is_proof_only_where_the_totals_agree(void **state)
{
    (void)state;
    static const struct {
        const char *described, *registered;
        NodeOrigin origin;
    } cases[] = {
        {"gpu:a100=4", "gpu=4,gpu:a100=4", ORIGIN_INVENTORY},
        {"gpu:a100=4", "gpu=4", ORIGIN_INVENTORY},
        {"gpu:a100=4", "gpu:a100=4", ORIGIN_INVENTORY},
        {"gpu=4", "gpu=4,gpu:a100=4", ORIGIN_INVENTORY},            /* AutoDetect found the type */
        {"gpu:a100=4", "gpu=4,gpu:a100=0", ORIGIN_INVENTORY},       /* as 19.05 registers types */
        {"gpu:a100=4", "gpu=3,gpu:a100=4", ORIGIN_INVENTORY},       /* the untyped total has drifted */
        {"gpu:a100=4", "", ORIGIN_INVENTORY},                       /* no GPUs were tracked */
        {"gpu:a100=4,shard=8", "gpu=4,shard=16", ORIGIN_INVENTORY}, /* shards say nothing about cards */
        {"gpu:a100=4", "gpu=3", ORIGIN_HINT},
        {"gpu:a100=4", "gpu=5", ORIGIN_HINT},
        {"gpu:b200=4", "gpu=4,gpu:a100=4", ORIGIN_HINT},
        {"gpu:b200=4", "gpu:a100=4", ORIGIN_HINT},
        {"gpu:a100=4", "gpu=4,gpu:a100=0,gpu:v100=4", ORIGIN_HINT},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autoptr(PlacementSite) site = placement_site_new();
        placement_site_describe(site, "n1", cases[i].described, 0);
        placement_site_register(site, "n1", cases[i].registered, 100);
        g_autoptr(Inventory) inventory = placement_site_inventory(site, NULL);
        if (inventory_node_at(inventory, g_intern_string("n1"), 200)->origin != cases[i].origin)
            fail_msg("%s against %s", cases[i].described, cases[i].registered);
    }
}

static void test_only_the_time_between_two_inventories_is_a_hint(void **state)
{
    (void)state;
    g_autoptr(PlacementSite) site = placement_site_new();
    placement_site_describe(site, "n1", "gpu:v100=4", 0);
    placement_site_describe(site, "n1", "gpu:h100=2", 900);
    placement_site_register(site, "n1", "gpu=4,gpu:v100=4", 100);
    placement_site_register(site, "n1", "gpu=3,gpu:v100=3", 300);
    placement_site_register(site, "n1", "gpu=2,gpu:h100=2", 500);
    expect_history(site, "n1 0-300 gres/gpu:v100=4 inventory\nn1 300-500 gres/gpu:v100=4 hint\n"
                         "n1 500- gres/gpu:h100=2 inventory\n");
}

static void test_a_horizon_that_was_too_late_does_not_date_a_change(void **state)
{
    (void)state;
    g_autoptr(PlacementSite) site = placement_site_new();
    placement_site_describe(site, "n1", "gpu:v100=4", 0);
    placement_site_describe(site, "n1", "gpu:a100=4", 9000);
    const InventoryReading runs[] = {{0, 1, 9000, false}, {9000, 2, 9000, false}, {9001, 3, 300, false}};
    g_autoptr(GArray) readings = g_array_new(FALSE, FALSE, sizeof(InventoryReading));
    g_array_append_vals(readings, runs, G_N_ELEMENTS(runs));
    NodeFacts facts = {readings, site->descriptions, site->events, site->observed};
    g_autoptr(Inventory) inventory = placement_inventory(&facts, NULL);
    assert_int_equal(inventory_node_at(inventory, g_intern_string("n1"), 0)->window.to, 300);
}

static void test_natural_order(void **state)
{
    (void)state;
    static const char *const names[] = {"a", "a01", "a1", "a2", "a2b", "a10", "a99999999999999999999999", "b", NULL};
    for (size_t i = 0; i < G_N_ELEMENTS(names); i++) {
        for (size_t k = 0; k < G_N_ELEMENTS(names); k++) {
            int order = node_name_compare(names[i], names[k]);
            assert_int_equal((order > 0) - (order < 0), (i > k) - (i < k));
        }
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_swapped_and_retired_nodes_keep_their_past),
        cmocka_unit_test(test_registrations_date_a_change_and_limit_membership),
        cmocka_unit_test(test_an_early_event_shows_older_hardware),
        cmocka_unit_test(test_events_and_observed_capacity_fill_gaps),
        cmocka_unit_test(test_an_inventory_is_proof_only_where_the_totals_agree),
        cmocka_unit_test(test_only_the_time_between_two_inventories_is_a_hint),
        cmocka_unit_test(test_a_horizon_that_was_too_late_does_not_date_a_change),
        cmocka_unit_test(test_natural_order),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
