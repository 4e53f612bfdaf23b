#include "reconcile/accounts.h"

#include "reconcile/replay/association_hour.h"
#include "reconcile/replay/replay.h"

#include <stdlib.h>
#include <string.h>

typedef struct {
    const Worksheet *sheet;
    const AssociationRow *root; /* NULL if there is none */
    AccountBalance *balance;
} Builder;

static const AssociationRow *find_root(const GArray *associations)
{
    FOR_EACH (const AssociationRow, row, associations) {
        if (row->user == NULL && strcmp(row->account, "root") == 0)
            return row;
    }
    return NULL;
}

static int compare_id(const void *id, const void *row)
{
    return COMPARE(*(const uint32_t *)id, ((const AssociationRow *)row)->id);
}

/* Why root's line leaves an association out. CAUSE_COUNT if it does not. */
static FindingCode exclusion_cause(const Builder *builder, uint32_t id)
{
    const GArray *all = builder->sheet->facts->associations;
    const AssociationRow *row = all->len > 0 ? bsearch(&id, all->data, all->len, sizeof *row, compare_id) : NULL;
    const AssociationRow *root = builder->root;
    if (row == NULL)
        return CAUSE_ASSOCIATION_UNKNOWN;
    if (root == NULL)
        return CAUSE_ASSOCIATION_OUTSIDE_ROOT;
    bool by_lineage = release_follows(builder->sheet->facts->cluster->release, RULE_TREE_BY_LINEAGE);
    bool is_inside = by_lineage && root->lineage != NULL
                         ? row->lineage != NULL && g_str_has_prefix(row->lineage, root->lineage)
                         : row->left >= root->left && row->left <= root->right;
    return is_inside ? CAUSE_COUNT : CAUSE_ASSOCIATION_OUTSIDE_ROOT;
}

static void add_association(const Builder *builder, const Hour *hour, AssociationHour *association)
{
    const Worksheet *sheet = builder->sheet;
    entries_keep_largest(association->entries);
    for (size_t t = 0; t < sheet->tres_count; t++) {
        const AssociationCell *cell = &association->cells[t];
        AccountHour row = {hour->window.from, sheet->tres[t], association->id, cell->ledger, cell->stored};
        if (cell->ledger != 0 || cell->stored != 0 || cell->jobs != 0 || cell->idle_shares != 0)
            g_array_append_val(builder->balance->hours, row);
    }
    FOR_EACH (const Entry, entry, association->entries) {
        HourCause cause = entry_to_cause(sheet, hour, entry, builder->balance->text);
        AccountCause own = {cause.hour, cause.tres, association->id, cause.cause, cause.subject, cause.amount};
        g_array_append_val(builder->balance->causes, own);
    }
}

static void add_to_root(const Builder *builder, const AssociationHour *association, GArray *entries, int64_t *used)
{
    FindingCode exclusion = exclusion_cause(builder, association->id);
    g_array_append_vals(entries, association->entries->data, association->entries->len);
    EntrySubject subject = {.kind = SUBJECT_ASSOCIATION, .number = association->id};
    for (size_t t = 0; t < builder->sheet->tres_count; t++) {
        if (exclusion == CAUSE_COUNT)
            used[t] += association->cells[t].stored;
        else
            entries_add(entries, t, exclusion, subject, -association->cells[t].stored);
    }
}

/* Root's Used and the cluster's Allocated are explained from the same ledger figure, so their common causes cancel. */
static void add_root(const Builder *builder, const Hour *hour, GArray *entries, const int64_t *used)
{
    const Worksheet *sheet = builder->sheet;
    for (guint i = 0; i < hour->entries->len; i++) {
        Entry entry = g_array_index(hour->entries, Entry, i);
        entry.change = (Figures){.allocated = -entry.change.allocated};
        g_array_append_val(entries, entry);
    }
    entries_merge(entries);
    entries_keep_largest(entries);
    for (size_t t = 0; t < sheet->tres_count; t++) {
        RootHour row = {hour->window.from, sheet->tres[t], used[t], hour->cells[t].stored[COLUMN_ALLOCATED]};
        if (cell_is_tracked(&hour->cells[t]) || used[t] != 0)
            g_array_append_val(builder->balance->root_hours, row);
    }
    for (guint i = 0; i < entries->len; i++) {
        HourCause cause = entry_to_cause(sheet, hour, &g_array_index(entries, Entry, i), builder->balance->text);
        g_array_append_val(builder->balance->root_causes, cause);
    }
}

static void add_hour(const Builder *builder, const Hour *hour)
{
    g_autoptr(GPtrArray) associations = association_hour_replay(builder->sheet, hour);
    g_autoptr(GArray) root_entries = g_array_new(FALSE, FALSE, sizeof(Entry));
    g_autofree int64_t *used = g_new0(int64_t, builder->sheet->tres_count);
    for (guint i = 0; i < associations->len; i++) {
        add_to_root(builder, associations->pdata[i], root_entries, used);
        add_association(builder, hour, associations->pdata[i]);
    }
    add_root(builder, hour, root_entries, used);
}

AccountBalance *reconcile_accounts(const DayFacts *facts)
{
    AccountBalance *balance = g_new(AccountBalance, 1);
    *balance = (AccountBalance){
        .hours = g_array_new(FALSE, FALSE, sizeof(AccountHour)),
        .causes = g_array_new(FALSE, FALSE, sizeof(AccountCause)),
        .root_hours = g_array_new(FALSE, FALSE, sizeof(RootHour)),
        .root_causes = g_array_new(FALSE, FALSE, sizeof(HourCause)),
        .text = g_string_chunk_new(4096),
    };
    g_autoptr(Worksheet) sheet = replay_day(facts);
    Builder builder = {sheet, find_root(facts->associations), balance};
    for (size_t i = 0; i < sheet->hour_count; i++)
        add_hour(&builder, &sheet->hours[i]);
    return balance;
}

void account_balance_free(AccountBalance *balance)
{
    g_array_unref(balance->hours);
    g_array_unref(balance->causes);
    g_array_unref(balance->root_hours);
    g_array_unref(balance->root_causes);
    g_string_chunk_free(balance->text);
    g_free(balance);
}
