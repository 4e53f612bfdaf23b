#include "support/placement_site.h"

#include <inttypes.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>

#include <cmocka.h>

/* Each period as "node from-to gres origin", one a line. */
static void expect_history(const PlacementSite *site, const char *expected)
{
    static const char *const origins[] = {"inventory", "event", "jobs"};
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
        cmocka_unit_test(test_natural_order),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
