#include "reconcile/summary/account_tree.h"

#include <string.h>

/* A guard against a damaged table; real trees are a few levels deep. */
enum { DEPTH_LIMIT = 100 };

typedef struct {
    AccountOrUser owner;
    const AssociationRow *row; /* the first with this account and user; only while the tree is built */
    char *path;                /* its sort key */
    unsigned depth;
} Node;

struct AccountTree {
    Node *root;
    GPtrArray *nodes;
    GHashTable *by_association;
};

static void node_free(gpointer data)
{
    g_free(((Node *)data)->path);
    g_free(data);
}

static Node *add_node(AccountTree *tree, GHashTable *by_name, const char *account, const char *user)
{
    g_autofree char *name = g_strconcat(account, "\n", user, NULL);
    Node *node = g_hash_table_lookup(by_name, name);
    if (node == NULL) {
        node = g_new0(Node, 1);
        node->owner = (AccountOrUser){.account = account, .user = user};
        g_ptr_array_add(tree->nodes, node);
        g_hash_table_insert(by_name, g_steal_pointer(&name), node);
    }
    return node;
}

static void attach(AccountTree *tree, Node *node, const Node *parent)
{
    if (parent != NULL && node != tree->root && parent->depth < DEPTH_LIMIT) {
        node->owner.parent = &parent->owner;
        node->depth = parent->depth + 1;
    } else {
        parent = NULL;
    }
    node->owner.under_root = node == tree->root || (parent != NULL && parent->owner.under_root);
    /* Control characters sort before any name, and put root first and an account's users before its sub-accounts. */
    const char *top = node == tree->root ? "\1" : "\2";
    node->path = g_strconcat(parent != NULL ? parent->path : top, node->owner.user != NULL ? "\1" : "\2",
                             node->owner.account, "\1", node->owner.user, NULL);
}

/* Parents come before their children. */
static int compare_outer_first(const void *left, const void *right)
{
    const AssociationRow *a = (*(const Node *const *)left)->row;
    const AssociationRow *b = (*(const Node *const *)right)->row;
    if (a == NULL || b == NULL)
        return (b == NULL) - (a == NULL);
    if (a->lineage != b->lineage)
        return g_strcmp0(a->lineage, b->lineage);
    return COMPARE(a->left, b->left);
}

static bool encloses(const AssociationRow *outer, const AssociationRow *inner)
{
    if (outer->lineage != NULL || inner->lineage != NULL)
        return outer->lineage != NULL && inner->lineage != NULL && g_str_has_prefix(inner->lineage, outer->lineage);
    return outer->left <= inner->left && inner->left <= outer->right;
}

static void nest(AccountTree *tree)
{
    g_ptr_array_sort(tree->nodes, compare_outer_first);
    g_autoptr(GPtrArray) open = g_ptr_array_new();
    FOR_EACH_POINTER (Node, node, tree->nodes) {
        while (open->len > 0 && !encloses(((const Node *)open->pdata[open->len - 1])->row, node->row))
            g_ptr_array_remove_index(open, open->len - 1);
        attach(tree, node, open->len > 0 ? open->pdata[open->len - 1] : NULL);
        if (node->row != NULL && node->owner.user == NULL)
            g_ptr_array_add(open, node);
    }
}

static int compare_paths(const void *a, const void *b)
{
    return strcmp((*(const Node *const *)a)->path, (*(const Node *const *)b)->path);
}

AccountTree *account_tree_new(const GArray *associations)
{
    AccountTree *tree = g_new(AccountTree, 1);
    *tree = (AccountTree){NULL, g_ptr_array_new_with_free_func(node_free), g_hash_table_new(NULL, NULL)};
    g_autoptr(GHashTable) by_name = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    tree->root = add_node(tree, by_name, g_intern_static_string("root"), NULL);
    FOR_EACH (const AssociationRow, association, associations) {
        const AssociationRow *row = association;
        Node *node =
            add_node(tree, by_name, row->account != NULL ? row->account : g_intern_static_string(""), row->user);
        if (node->row == NULL || (node->row->deleted && !row->deleted))
            node->row = row;
        g_hash_table_insert(tree->by_association, GUINT_TO_POINTER(row->id), node);
    }
    nest(tree);
    g_ptr_array_sort(tree->nodes, compare_paths);
    return tree;
}

void account_tree_free(AccountTree *tree)
{
    g_ptr_array_unref(tree->nodes);
    g_hash_table_unref(tree->by_association);
    g_free(tree);
}

const AccountOrUser *account_tree_root(const AccountTree *tree)
{
    return &tree->root->owner;
}

const AccountOrUser *account_tree_find(const AccountTree *tree, uint32_t association)
{
    return g_hash_table_lookup(tree->by_association, GUINT_TO_POINTER(association));
}

const GPtrArray *account_tree_list(const AccountTree *tree)
{
    return tree->nodes;
}
