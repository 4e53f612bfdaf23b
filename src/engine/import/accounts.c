/* accounts.c: associations, and the history of the account tree. */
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

void import_associations(Import *import, const GArray *associations)
{
    FOR_EACH (const AssociationRow, association, associations) {
        AssociationRow before;
        if (ledger_find_association(import->ledger, &import->cluster, association->id, &before) &&
            (before.account != association->account || before.user != association->user))
            mark_closed_periods(import);
        ledger_store_association(import->ledger, &import->cluster, association);
        if (association->user == NULL)
            record_parent(import, association);
    }
}
