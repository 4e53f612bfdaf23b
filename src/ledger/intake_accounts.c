/* intake_accounts.c: associations, the account tree's history, and QOS. */
#include "ledger/closings.h"
#include "ledger/intake_state.h"

static Query *start_association_query(Intake *intake, const char *sql, const AssociationRow *association)
{
    Query *query = query_for_cluster(intake->ledger, sql, &intake->cluster);
    query_bind_int(query, ":id", association->id);
    query_bind_text(query, ":account", association->account);
    query_bind_text(query, ":user", association->user);
    return query;
}

/* A move is dated to the end of what earlier runs covered, so that their figures stand. */
static void record_parent(Intake *intake, const AssociationRow *association)
{
    Query *query = query_for_cluster(intake->ledger, sql_intake_account_parent, &intake->cluster);
    query_bind_text(query, ":account", association->account);
    bool known = query_next(query);
    bool same = known && query_interned(query, 0) == association->parent;
    query_stop(query);
    if (same || (known && association->deleted))
        return;

    query = query_for_cluster(intake->ledger, sql_intake_put_account_parent, &intake->cluster);
    query_bind_text(query, ":account", association->account);
    query_bind_int(query, ":since", known ? intake->known_to : 0);
    query_bind_text(query, ":parent", association->parent);
    query_run(query);
}

/* Only a closed period holds names of its own, which a renamed user or account then differs from. */
static void correct_closed_periods(Intake *intake)
{
    g_autoptr(GArray) closings = ledger_closings(intake->ledger, ALL_TIME);
    for (guint i = 0; i < closings->len; i++)
        intake_mark(intake, intake->stale, g_array_index(closings, Closing, i).window);
}

void intake_add_associations(Intake *intake, const GArray *associations)
{
    for (guint i = 0; i < associations->len; i++) {
        const AssociationRow *association = &g_array_index(associations, AssociationRow, i);
        if (query_single_int(start_association_query(intake, sql_intake_association_renamed, association), 0) != 0)
            correct_closed_periods(intake);

        Query *query = start_association_query(intake, sql_intake_put_association, association);
        query_bind_text(query, ":partition", association->partition);
        query_bind_text(query, ":parent", association->parent);
        query_bind_text(query, ":lineage", association->lineage);
        query_bind_int(query, ":left", association->left);
        query_bind_int(query, ":right", association->right);
        query_bind_int(query, ":deleted", association->deleted);
        query_run(query);
        if (association->user == NULL)
            record_parent(intake, association);
    }
}

void intake_add_qos(Intake *intake, const GArray *qos)
{
    for (guint i = 0; i < qos->len; i++) {
        Query *query = query_for_cluster(intake->ledger, sql_intake_put_qos, &intake->cluster);
        query_bind_int(query, ":id", g_array_index(qos, QosRow, i).id);
        query_bind_text(query, ":name", g_array_index(qos, QosRow, i).name);
        query_run(query);
    }
}
