/* account_tree.h: the lines of sreport's account report, nested as slurmdbd nests them: by lineage where the
 * associations have one, else by lft and rgt. That is not always what their parent_acct says. */
#pragma once

#include "model/facts.h"

/* An account, or a user of one with all their partitions. */
typedef struct AccountOrUser {
    const char *account, *user;         /* interned; `user` is NULL on an account's line */
    const struct AccountOrUser *parent; /* NULL for root, and for the top of a tree that is not under it */
    bool under_root;                    /* true of root too */
} AccountOrUser;

typedef struct AccountTree AccountTree;

/* `associations` is of AssociationRow. The caller owns the result. */
AccountTree *account_tree_new(const GArray *associations);
void account_tree_free(AccountTree *tree);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(AccountTree, account_tree_free)

/* Never NULL, even without an association for it. */
const AccountOrUser *account_tree_root(const AccountTree *tree);
/* NULL if no association has that id. */
const AccountOrUser *account_tree_find(const AccountTree *tree, uint32_t association);
/* Every AccountOrUser, each account followed by its users and then its sub-accounts. */
const GPtrArray *account_tree_list(const AccountTree *tree);
