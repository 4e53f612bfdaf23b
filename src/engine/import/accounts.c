/* accounts.c: associations, QOS, and the history of the account tree. */
#include "ledger/facts/accounts.h"
#include "engine/import/import.h"
#include "ledger/audit/closings.h"

/* A move is dated to the end of what earlier runs covered, so that their figures stand. */
static void record_parent(Import *import, const AssociationRow *association)
{
    AccountParent latest;
    bool known = ledger_find_account_parent(import->ledger, &import->cluster, association->account, &latest);
    if (known && (latest.parent == association->parent || association->deleted))
        return;
    AccountParent parent = {association->account, association->parent, known ? import->covered_to : 0};
    ledger_store_account_parent(import->ledger, &import->cluster, &parent);
}

/* A closed period keeps the names that it was closed with, so renaming a user or an account leads to corrections. */
static void mark_closed_periods(Import *import)
{
    g_autoptr(GArray) closings = ledger_closings(import->ledger, ALL_TIME);
    FOR_EACH (const Closing, closing, closings)
        import_mark(import, import->stale, closing->window);
}

/* Jobs that had ended before the row was created, or the database rebuilt, are not its. After a plain rename there are
 * none. */
static void change_owner(Import *import, FormerOwner former)
{
    former.until = MAX(former.until, import->is_restored ? import->cluster.horizon : 0);
    ledger_add_former_owner(import->ledger, &import->cluster, &former);
    mark_closed_periods(import);
}

void import_accounts(Import *import, const FactBatch *batch)
{
    FOR_EACH (const AssociationRow, association, batch->associations) {
        AssociationRow before;
        if (ledger_find_association(import->ledger, &import->cluster, association->id, &before) &&
            (before.account != association->account || before.user != association->user))
            change_owner(import, (FormerOwner){false, before.id, association->created, before.user, before.account});
        ledger_store_association(import->ledger, &import->cluster, association);
        if (association->user == NULL)
            record_parent(import, association);
    }
    FOR_EACH (const QosRow, qos, batch->qos) {
        QosRow before;
        if (ledger_find_qos(import->ledger, &import->cluster, qos->id, &before) && before.name != qos->name)
            change_owner(import, (FormerOwner){true, before.id, qos->created, before.name, NULL});
        ledger_store_qos(import->ledger, &import->cluster, qos);
    }
}
