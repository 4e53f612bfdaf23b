#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include <string.h>

#include "reconcile/summary/account_tree.h"

enum { ROW_COUNT = 6 };

static char *describe(const AssociationRow *rows)
{
    g_autoptr(GArray) associations = g_array_new(FALSE, FALSE, sizeof(AssociationRow));
    g_array_append_vals(associations, rows, ROW_COUNT);
    g_autoptr(AccountTree) tree = account_tree_new(associations);
    GString *text = g_string_new("");
    const GPtrArray *owners = account_tree_list(tree);
    for (guint i = 0; i < owners->len; i++) {
        const AccountOrUser *owner = owners->pdata[i];
        g_string_append_printf(text, "%s<%s%s ", owner->user != NULL ? owner->user : owner->account,
                               owner->parent != NULL ? owner->parent->account : "", owner->under_root ? "" : "!");
    }
    assert_null(account_tree_find(tree, 99));
    assert_ptr_equal(account_tree_find(tree, 4), account_tree_find(tree, 5));
    return g_string_free(text, FALSE);
}

static void test_nested_by_left_and_right(void **state)
{
    const AssociationRow *rows = (const AssociationRow[ROW_COUNT]){
        {.id = 1, .account = "root", .left = 1, .right = 10},
        {.id = 2, .account = "science", .left = 2, .right = 9},
        {.id = 3, .account = "physics", .left = 3, .right = 8},
        {.id = 4, .account = "physics", .user = "user1", .left = 4, .right = 5},
        {.id = 5, .account = "physics", .user = "user1", .partition = "gpu", .left = 6, .right = 7},
        {.id = 6, .account = "stray", .parent = "root", .left = 11, .right = 12},
    };
    (void)state;
    g_autofree char *text = describe(rows);
    assert_string_equal(text, "root< science<root physics<science user1<physics stray<! ");
}

static void test_nested_by_lineage(void **state)
{
    const AssociationRow *rows = (const AssociationRow[ROW_COUNT]){
        {.id = 1, .account = "root", .lineage = "/"},
        {.id = 2, .account = "ml", .lineage = "/ml/"},
        {.id = 3, .account = "ml-ops", .lineage = "/ml-ops/"},
        {.id = 4, .account = "ml", .user = "user1", .lineage = "/ml/0-user1/"},
        {.id = 5, .account = "ml", .user = "user1", .partition = "gpu", .lineage = "/ml/0-user1/gpu/"},
        {.id = 6, .account = "root", .user = "root", .lineage = "/0-root/"},
    };
    (void)state;
    g_autofree char *text = describe(rows);
    assert_string_equal(text, "root< root<root ml<root user1<ml ml-ops<root ");
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(test_nested_by_left_and_right),
                                       cmocka_unit_test(test_nested_by_lineage)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
