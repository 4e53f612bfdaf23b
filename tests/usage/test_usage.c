#include "usage/usage.h"

#include "usage/mig.h"

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>

#include <cmocka.h>

#define OCTOBER_24 INT64_C(1792792800) /* midnight in Berlin; the next day has 25 hours */

static Holding exact(const char *node, GresKind kind, const char *type, int32_t count, double gpu_share)
{
    Bounds bounds = {count, count};
    return (Holding){.node = g_intern_string(node),
                     .type = g_intern_string(type),
                     .kind = kind,
                     .count = count,
                     .gpu_share = gpu_share,
                     .bounds = bounds,
                     .on_node = bounds,
                     .of_type = bounds};
}

static void add_holding(Usage *usage, Holding holding, Window window)
{
    Job job = {.span = window, .holdings = &holding, .holding_count = 1};
    usage_add_job(usage, &job, window);
}

static const UsageGroup *group_at(Usage *usage, guint index)
{
    assert_true(index < usage_groups(usage)->len);
    return usage_groups(usage)->pdata[index];
}

static void test_splitting_a_window_never_changes_the_groups(void **state)
{
    (void)state;
    g_autoptr(Calendar) calendar = calendar_new("Europe/Berlin", NULL);
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    UsageQuery query = {.keys = {KEY_MONTH, KEY_DAY, KEY_HOUR}, .key_count = 3, .calendar = calendar};
    g_autoptr(Usage) whole = usage_new(&query);
    g_autoptr(Usage) split = usage_new(&query);
    int64_t total = 0;
    for (int i = 0; i < 300; i++) {
        int64_t from = OCTOBER_24 + g_rand_int_range(random, 0, 9 * DAY_SECONDS);
        int64_t cut = from + g_rand_int_range(random, 1, DAY_SECONDS);
        int64_t to = cut + g_rand_int_range(random, 1, DAY_SECONDS);
        Holding holding = exact("a1", GRES_GPU, NULL, g_rand_int_range(random, 1, 9), 0);
        add_holding(whole, holding, (Window){from, to});
        add_holding(split, holding, (Window){cut, to});
        add_holding(split, holding, (Window){from, cut});
        total += holding.count * (to - from);
    }
    assert_int_equal(usage_total(whole).held[GRES_GPU].seconds, total);
    assert_int_equal(usage_groups(whole)->len, usage_groups(split)->len);
    for (guint i = 0; i < usage_groups(whole)->len; i++) {
        assert_memory_equal(group_at(whole, i)->values, group_at(split, i)->values, 3 * sizeof(UsageValue));
        assert_memory_equal(group_at(whole, i)->held, group_at(split, i)->held, sizeof(BoundedSeconds));
    }
}

static void test_nodes_come_in_natural_order(void **state)
{
    static const char *const added[] = {NULL, "n10", "n2", "a1"};
    (void)state;
    g_autoptr(Usage) usage = usage_new(&(UsageQuery){.keys = {KEY_NODE}, .key_count = 1});
    for (guint i = 0; i < 4; i++)
        add_holding(usage, exact(added[i], GRES_GPU, NULL, 1, 0), (Window){0, 1});
    for (guint i = 0; i < 4; i++)
        assert_ptr_equal(group_at(usage, i)->values[0].name, g_intern_string(added[3 - i]));
}

static void test_default_mig_shares(void **state)
{
    static const struct {
        const char *type;
        double share;
    } cases[] = {
        {"1g.10gb", 1.0 / 7},
        {"3g.40gb", 3.0 / 7},
        {"7g.80gb", 1},
        {"a100_2g.10gb", 2.0 / 7},
        {"1g.10gb+me", 1.0 / 7},
        {"1g.12gb", 1.0 / 7},
        {"1g.6gb", 0.25},
        {"2g.12gb", 0.5},
        {"4g.24gb", 1},
        {"nvidia_a100-sxm4-80gb", 1},
        {"a16g_16gb", 1},
        {"2080", 1},
        {"rtx_pro_6000_1g.24gb", 0.25},
        {"rtx_pro_6000_2g.48gb", 0.5},
        {"nvidia_h100_nvl_1g.24gb", 1.0 / 7},
        {"rtxpro5000_1g.24gb", 0.5},
        {"4g.96gb", 1},
        {"3g.99gb", 3.0 / 7},
        {"1c.3g.40gb", 1.0 / 7},
        {"a30_1g", 0.25},
        {"h200-2g35", 2.0 / 7},
        {"gtx1060_3g", 1},
        {"a100_40gb", 1},
        {"a100_80g", 1},
        {"rtx6000_24gb", 1},
        {"a3000", 1},
        {"1g.24gb", SHARE_UNKNOWN},
        {"2g.48gb", SHARE_UNKNOWN},
        {"1g.99gb", SHARE_UNKNOWN},
        {"a30_7g.80gb", SHARE_UNKNOWN},
        {"a100_mig", SHARE_UNKNOWN},
        {"mig-1g", SHARE_UNKNOWN},
        {"a100_10gb", SHARE_UNKNOWN},
    };
    (void)state;
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        if (mig_default_share(cases[i].type) != cases[i].share)
            fail_msg("%s: got %g, want %g", cases[i].type, mig_default_share(cases[i].type), cases[i].share);
    }
}

static void test_gpu_equivalents(void **state)
{
    const struct {
        const char *name;
        Holding holding;
        double equivalent;
        int64_t unknown;
    } cases[] = {
        {"whole GPUs", exact("n", GRES_GPU, "a100", 2, 0), 1400, 0},
        {"21 shards of 6 to a GPU", exact("n", GRES_SHARD, NULL, 21, 1.0 / 6), 2450, 0},
        {"MPS of unknown size", exact("n", GRES_MPS, NULL, 50, 0), 0, 35000},
        {"MIG by default", exact("n", GRES_GPU, "3g.40gb", 1, 0), 300, 0},
        {"MIG of an unknown card", exact("n", GRES_GPU, "1g.24gb", 2, 0), 0, 1400},
        {"MIG as configured", exact("n", GRES_GPU, "1g.10gb", 2, 0), 175, 0},
        {"shards of a MIG instance", exact("n", GRES_SHARD, "3g.40gb", 1, 0.5), 150, 0},
    };
    (void)state;
    double eighth = 0.125;
    g_autoptr(GHashTable) shares = g_hash_table_new(NULL, NULL);
    g_hash_table_insert(shares, (void *)g_intern_string("1g.10gb"), &eighth);
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autoptr(Usage) usage = usage_new(&(UsageQuery){.mig_shares = shares});
        add_holding(usage, cases[i].holding, (Window){0, 700});
        UsageGroup total = usage_total(usage);
        if (ABS(total.gpu_equivalent_seconds - cases[i].equivalent) > 1e-9 ||
            total.unknown_share_seconds != cases[i].unknown)
            fail_msg("%s: got %g", cases[i].name, total.gpu_equivalent_seconds);
    }
}

static void test_rows_of_one_id_are_one_job_unless_the_id_was_recycled(void **state)
{
    enum { COMPLETED = 3, YEAR = 365 * DAY_SECONDS };
    static const struct {
        const char *name, *second_cluster, *second_user;
        int64_t pause;
        uint32_t first_state;
        bool same;
    } cases[] = {
        {"requeued and held", "dragon", "user1", YEAR, JOB_STATE_REQUEUED, true},
        {"resized", "dragon", "user1", 0, JOB_STATE_RESIZING, true},
        {"requeued after it finished", "dragon", "user1", 200, COMPLETED, true},
        {"recycled", "dragon", "user1", YEAR, COMPLETED, false},
        {"another user's", "dragon", "user2", 0, COMPLETED, false},
        {"another cluster's", "tiger", "user1", 0, JOB_STATE_REQUEUED, false},
    };
    (void)state;
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autoptr(JobIdentities) identities = job_identities_new();
        int64_t again = 2000 + cases[i].pause;
        Job first = {.row = {.id = 7, .name = "", .submit = 1000, .state = cases[i].first_state},
                     .span = {1000, 2000},
                     .user = g_intern_string("user1")};
        Job second = {.row = {.id = 7, .name = "", .submit = again, .state = COMPLETED},
                      .span = {again, again + 60},
                      .user = g_intern_string(cases[i].second_user)};
        JobLabel label = {"7"};
        JobIdentity row = job_row_identity(g_intern_string("dragon"), &first, &label);
        JobIdentity earlier = *job_identities_get(identities, &row);
        row = job_row_identity(g_intern_string(cases[i].second_cluster), &second, &label);
        if ((job_identity_compare(&earlier, job_identities_get(identities, &row)) == 0) != cases[i].same)
            fail_msg("%s", cases[i].name);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_splitting_a_window_never_changes_the_groups),
        cmocka_unit_test(test_nodes_come_in_natural_order),
        cmocka_unit_test(test_default_mig_shares),
        cmocka_unit_test(test_gpu_equivalents),
        cmocka_unit_test(test_rows_of_one_id_are_one_job_unless_the_id_was_recycled),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
