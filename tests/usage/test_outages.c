#include "support/text_cases.h"
#include "usage/outages.h"

enum { SPAN = 60, MAINTENANCE = 1, OTHER_FLAG = 4 };

static bool is_down(GHashTable *outages, const char *node, int64_t time)
{
    OutageRange range = outages_in(outages, g_intern_string(node), (Window){time, time + 1});
    assert_true(range.first == range.end || range.first + 1 == range.end);
    return range.first != range.end;
}

static void test_events_and_maintenance_take_a_node_down(G_GNUC_UNUSED void **state)
{
    const EventRow event_rows[] = {
        {.start = 1, .end = 0}, {10, 20, g_intern_string("a1")}, {50, 0, g_intern_string("a2")}};
    const ReservationRow reservation_rows[] = {{15, 30, .flags = MAINTENANCE, .nodelist = "a[1-2]"},
                                               {30, 40, .flags = OTHER_FLAG, .nodelist = "a[1-2]"}};
    static const struct {
        const char *name, *node;
        int64_t time;
        bool is_down;
    } cases[] = {
        {"the cluster's own event", "a1", 9, false},
        {"an event's start", "a1", 10, true},
        {"both at once", "a1", 19, true},
        {"maintenance alone", "a2", 15, true},
        {"an ordinary reservation", "a1", 30, false},
        {"an open event", "a2", 1000000, true},
        {"another node", "a3", 19, false},
    };
    g_autoptr(GArray) events = g_array_append_vals(g_array_new(FALSE, FALSE, sizeof(EventRow)), event_rows, 3);
    g_autoptr(GArray) reservations =
        g_array_append_vals(g_array_new(FALSE, FALSE, sizeof(ReservationRow)), reservation_rows, 2);
    g_autoptr(GHashTable) outages = outages_by_node(events, reservations);
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        if (is_down(outages, cases[i].node, cases[i].time) != cases[i].is_down)
            fail_msg("%s", cases[i].name);
    }
}

static void test_outages_are_the_union_of_random_rows(G_GNUC_UNUSED void **state)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(7);
    for (int round = 0; round < 500; round++) {
        g_autoptr(GArray) events = g_array_new(FALSE, FALSE, sizeof(EventRow));
        g_autoptr(GArray) reservations = g_array_new(FALSE, FALSE, sizeof(ReservationRow));
        bool expected[SPAN] = {false};
        for (int rows = g_rand_int_range(random, 0, 7); rows > 0; rows--) {
            int start = g_rand_int_range(random, 1, SPAN), end = g_rand_int_range(random, start, SPAN);
            if (g_rand_boolean(random))
                g_array_append_vals(events, &(EventRow){start, end, g_intern_string("a1")}, 1);
            else
                g_array_append_vals(reservations, &(ReservationRow){start, end, .flags = MAINTENANCE, .nodelist = "a1"},
                                    1);
            for (int time = start; time < end; time++)
                expected[time] = true;
        }
        g_autoptr(GHashTable) outages = outages_by_node(events, reservations);
        for (int time = 0; time < SPAN; time++)
            assert_int_equal(is_down(outages, "a1", time), expected[time]);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_events_and_maintenance_take_a_node_down),
        cmocka_unit_test(test_outages_are_the_union_of_random_rows),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
