/* node_bounds.c: the bounds in a statement of some nodes. A job's part on them can be an estimate, and so then is every
 * total that has it. Each table needs a sum of its own, since the bounds of smaller groups add up loosely. */
#include "report/statement/lines.h"

NodeBounds node_bounds_begin(const Statement *statement, GPtrArray *sums, bool of_lines)
{
    NodeBounds bounds = {0};
    if (statement->request.nodes == NULL)
        return bounds;
    UsageQuery query = {.filter = statement->filter};
    bounds.in_all = statement_add_sum(sums, statement, query);
    Usage **const tables[] = {&bounds.by_award, &bounds.by_account, &bounds.by_user, &bounds.by_month};
    static const UsageKey keys[] = {KEY_AWARD, KEY_ACCOUNT, KEY_USER, KEY_MONTH};
    query.key_count = 1;
    for (size_t i = 0; of_lines && i < G_N_ELEMENTS(tables); i++) {
        query.keys[0] = keys[i];
        *tables[i] = statement_add_sum(sums, statement, query);
    }
    return bounds;
}

static void set_by_name(const GPtrArray *lines, Usage *sum)
{
    g_autoptr(GHashTable) by_name = g_hash_table_new(NULL, NULL);
    FOR_EACH_POINTER (UsageGroup, group, usage_groups(sum))
        g_hash_table_insert(by_name, (void *)group->values[0].name, group);
    FOR_EACH_POINTER (UsageLine, line, lines) {
        const UsageGroup *group = g_hash_table_lookup(by_name, line->name);
        line->on_nodes = group != NULL ? group->held[GRES_GPU] : (BoundedSeconds){0};
    }
}

void node_bounds_finish(const NodeBounds *bounds, Statement *statement)
{
    if (bounds->in_all == NULL)
        return;
    FOR_EACH_POINTER (const UsageGroup, only, usage_groups(bounds->in_all))
        memcpy(statement->held, only->held, sizeof statement->held);
    if (bounds->by_award == NULL)
        return;
    set_by_name(statement->awards, bounds->by_award);
    set_by_name(statement->accounts, bounds->by_account);
    set_by_name(statement->users, bounds->by_user);
    FOR_EACH_POINTER (const UsageGroup, group, usage_groups(bounds->by_month)) {
        FOR_EACH_POINTER (UsageLine, line, statement->months) {
            if (line->month == group->values[0].time)
                line->on_nodes = group->held[GRES_GPU];
        }
    }
}
