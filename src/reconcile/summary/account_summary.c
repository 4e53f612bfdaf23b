#include "reconcile/summary/account_summary.h"

#include "reconcile/accounts.h"
#include "reconcile/summary/account_tree.h"

/* Of all lines together. Each job with a cause is one on its user's line, and on those of the accounts above. */
enum { SUBJECT_LIMIT = 400000 };

/* One association's usage of one TRES in an hour, or in a period of sreport's table. */
typedef struct {
    SumKey key;
    int64_t amount;
    int64_t hours_modified, row_modified;
    bool has_row;
} Tally;

struct AccountSummary {
    ClusterSummary *summary;
    const UsageTables *tables;
    AccountTree *tree;
    GHashTable *lines;   /* AccountOrUser to an array of BalanceLine, until the summary takes them */
    GHashTable *periods; /* Tally: the table's row less the hours that were reconciled */
};

static Tally *tally_for(GHashTable *tallies, int64_t from, const Tres *tres, uint32_t association)
{
    return sums_get(tallies, (SumKey){.from = from, .association = association, .tres = tres}, sizeof(Tally));
}

/* Copies of the tallies that are not 0, in order of time. The caller owns the array. */
static GArray *nonzero_tallies(GHashTable *tallies)
{
    GArray *nonzero = g_array_new(FALSE, FALSE, sizeof(Tally));
    g_autoptr(GList) all = sums_in_order(tallies);
    for (const GList *item = all; item != NULL; item = item->next) {
        if (((const Tally *)item->data)->amount != 0)
            g_array_append_vals(nonzero, item->data, 1);
    }
    return nonzero;
}

AccountSummary *account_summary_new(ClusterSummary *summary, const UsageTables *tables, const GArray *associations)
{
    AccountSummary *accounts = g_new(AccountSummary, 1);
    *accounts =
        (AccountSummary){summary, tables, account_tree_new(associations),
                         g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)g_ptr_array_unref), sums_new()};
    return accounts;
}

void account_summary_free(AccountSummary *accounts)
{
    account_tree_free(accounts->tree);
    g_hash_table_unref(accounts->lines);
    g_hash_table_unref(accounts->periods);
    g_free(accounts);
}

static BalanceLine *line_among(const AccountSummary *accounts, GPtrArray *lines, const AccountOrUser *owner,
                               const Tres *tres)
{
    guint at = 0;
    for (; at < lines->len; at++) {
        BalanceLine *line = lines->pdata[at];
        if (line->tres == tres)
            return line;
    }
    for (at = 0; at < lines->len && tres_compare(((const BalanceLine *)lines->pdata[at])->tres, tres) < 0;)
        at++;
    BalanceLine *line = balance_line_new(tres, COLUMN_ALLOCATED, accounts->summary->window);
    line->account = owner->account;
    line->user = owner->user;
    g_ptr_array_insert(lines, (gint)at, line);
    return line;
}

static BalanceLine *line_of(AccountSummary *accounts, const AccountOrUser *owner, const Tres *tres)
{
    GPtrArray *lines = g_hash_table_lookup(accounts->lines, owner);
    if (lines == NULL) {
        lines = balance_lines_new();
        g_hash_table_insert(accounts->lines, (gpointer)owner, lines);
    }
    return line_among(accounts, lines, owner, tres);
}

static BalanceLine *root_line(AccountSummary *accounts, const Tres *tres)
{
    return line_among(accounts, accounts->summary->root_lines, account_tree_root(accounts->tree), tres);
}

/* The first of the lines that an association adds to. In the ledger, root has all usage, even if sreport's does not. */
static const AccountOrUser *first_owner(const AccountSummary *accounts, uint32_t association)
{
    const AccountOrUser *owner = account_tree_find(accounts->tree, association);
    return owner != NULL ? owner : account_tree_root(accounts->tree);
}

static const AccountOrUser *next_owner(const AccountSummary *accounts, const AccountOrUser *owner)
{
    const AccountOrUser *root = account_tree_root(accounts->tree);
    return owner->parent != NULL || owner == root ? owner->parent : root;
}

/* Why sreport leaves an association's rows out of the line of `place`; or NULL. */
static const FindingKind *left_out(const AccountSummary *accounts, uint32_t association, const AccountOrUser *owner)
{
    if (owner != account_tree_root(accounts->tree))
        return NULL;
    const AccountOrUser *own = account_tree_find(accounts->tree, association);
    if (own == NULL)
        return finding_kind(CAUSE_ASSOCIATION_UNKNOWN);
    return own->under_root ? NULL : finding_kind(CAUSE_ASSOCIATION_OUTSIDE_ROOT);
}

/* Empty if the hour that holds `time` is not among those to reconcile. */
static Window counted_hour(const AccountSummary *accounts, int64_t time)
{
    Window hour = calendar_period(accounts->tables->calendar, GRAIN_HOUR, time);
    bool counted = window_contains(accounts->summary->window, time) && cluster_summary_covers(accounts->summary, hour);
    return counted ? hour : NO_TIME;
}

static void add_hour(AccountSummary *accounts, const AccountHour *usage, Window hour)
{
    for (const AccountOrUser *owner = first_owner(accounts, usage->association); owner != NULL;
         owner = next_owner(accounts, owner)) {
        BalanceLine *line = line_of(accounts, owner, usage->tres);
        line->ledger_min = line->ledger_max = line->ledger += usage->ledger;
        const FindingKind *cause = left_out(accounts, usage->association, owner);
        if (cause == NULL) {
            line->sreport += usage->stored;
            continue;
        }
        g_autofree char *subject = g_strdup_printf("association %u", usage->association);
        balance_line_add_cause(line, cause->id, subject, hour, -usage->stored);
    }
}

static void add_associations(AccountSummary *accounts, const AccountBalance *balance)
{
    g_autoptr(GHashTable) remainders = sums_new();
    FOR_EACH (const AccountHour, usage, balance->hours) {
        Window hour = counted_hour(accounts, usage->hour);
        if (window_seconds(hour) == 0)
            continue;
        add_hour(accounts, usage, hour);
        if (usage->stored != usage->ledger)
            tally_for(remainders, hour.from, usage->tres, usage->association)->amount += usage->stored - usage->ledger;
    }
    FOR_EACH (const AccountCause, cause, balance->causes) {
        Window hour = counted_hour(accounts, cause->hour);
        if (window_seconds(hour) == 0)
            continue;
        tally_for(remainders, hour.from, cause->tres, cause->association)->amount -= cause->amount;
        for (const AccountOrUser *owner = first_owner(accounts, cause->association); owner != NULL;
             owner = next_owner(accounts, owner))
            balance_line_add_cause(line_of(accounts, owner, cause->tres), cause->cause, cause->subject, hour,
                                   cause->amount);
    }
    g_autoptr(GArray) unexplained = nonzero_tallies(remainders);
    FOR_EACH (const Tally, remainder, unexplained) {
        for (const AccountOrUser *owner = first_owner(accounts, remainder->key.association); owner != NULL;
             owner = next_owner(accounts, owner))
            balance_line_add_remainder(line_of(accounts, owner, remainder->key.tres), STAGE_HOUR,
                                       counted_hour(accounts, remainder->key.from), remainder->amount);
    }
}

static void add_root(AccountSummary *accounts, const AccountBalance *balance)
{
    g_autoptr(GHashTable) remainders = sums_new();
    FOR_EACH (const RootHour, usage, balance->root_hours) {
        Window hour = counted_hour(accounts, usage->hour);
        if (window_seconds(hour) == 0)
            continue;
        BalanceLine *line = root_line(accounts, usage->tres);
        line->ledger_min = line->ledger_max = line->ledger += usage->allocated;
        line->sreport += usage->used;
        tally_for(remainders, hour.from, usage->tres, 0)->amount += usage->used - usage->allocated;
    }
    FOR_EACH (const HourCause, cause, balance->root_causes) {
        Window hour = counted_hour(accounts, cause->hour);
        if (window_seconds(hour) == 0)
            continue;
        balance_line_add_cause(root_line(accounts, cause->tres), cause->cause, cause->subject, hour, cause->amount);
        tally_for(remainders, hour.from, cause->tres, 0)->amount -= cause->amount;
    }
    g_autoptr(GArray) unexplained = nonzero_tallies(remainders);
    FOR_EACH (const Tally, remainder, unexplained)
        balance_line_add_remainder(root_line(accounts, remainder->key.tres), STAGE_HOUR,
                                   counted_hour(accounts, remainder->key.from), remainder->amount);
}

static Tally *period_tally(AccountSummary *accounts, const AccountUsageRow *row)
{
    int64_t from = calendar_period(accounts->tables->calendar, accounts->summary->table, row->start).from;
    return tally_for(accounts->periods, from, row->tres, row->association);
}

static void limit_subjects(const AccountSummary *accounts)
{
    g_autoptr(GPtrArray) causes = g_ptr_array_new();
    size_t subjects = 0;
    g_autoptr(GList) owners = g_list_prepend(g_hash_table_get_values(accounts->lines), accounts->summary->root_lines);
    for (const GList *owner = owners; owner != NULL; owner = owner->next) {
        FOR_EACH_POINTER (const BalanceLine, line, (const GPtrArray *)owner->data) {
            FOR_EACH (CauseTotal, cause, line->causes) {
                g_ptr_array_add(causes, cause);
                subjects += cause->subjects->len;
            }
        }
    }
    for (guint i = 0; subjects > SUBJECT_LIMIT && i < causes->len; i++)
        cause_keep_largest_subjects(causes->pdata[i], MAX(1, SUBJECT_LIMIT / 2 / causes->len));
}

void account_summary_add_day(AccountSummary *accounts, const DayFacts *facts)
{
    g_autoptr(AccountBalance) balance = reconcile_accounts(facts);
    add_associations(accounts, balance);
    add_root(accounts, balance);
    limit_subjects(accounts);
    FOR_EACH (const AccountUsageRow, row, facts->account_usage) {
        if (window_seconds(counted_hour(accounts, row->start)) == 0)
            continue;
        Tally *tally = period_tally(accounts, row);
        tally->amount -= row->allocated;
        tally->hours_modified = MAX(tally->hours_modified, row->modified);
    }
}

/* Allocated comes from the same table as Used, so it carries that table's differences from the hours as well. */
static void adjust_allocated(AccountSummary *accounts, const Tres *tres, const FindingKind *cause, Stage stage,
                             Window period, int64_t amount)
{
    BalanceLine *line = root_line(accounts, tres);
    balance_line_adjust(line, cause, stage, period, -amount);
    line->sreport += amount;
    line->ledger_min = line->ledger_max = line->ledger += amount;
}

/* Returns the end of the last period that lost finer rows to a purge; or 0. */
static int64_t complete_allocated(AccountSummary *accounts)
{
    const GArray *hours = accounts->tables->rows[GRAIN_HOUR];
    FOR_EACH (const UsageRow, row, hours) {
        if (window_seconds(counted_hour(accounts, row->start)) == 0)
            adjust_allocated(accounts, row->tres, finding_kind(CAUSE_NOT_COVERED), STAGE_HOUR,
                             calendar_period(accounts->tables->calendar, GRAIN_HOUR, row->start), row->allocated);
    }
    int64_t purged_to = 0;
    for (Grain grain = GRAIN_DAY; grain <= accounts->summary->table; grain++) {
        g_autoptr(GArray) gaps = usage_tables_gaps(accounts->tables, grain, accounts->summary->window);
        FOR_EACH (const TableGap, gap, gaps) {
            adjust_allocated(accounts, gap->tres, gap->cause, (Stage)grain, gap->period,
                             gap->amounts[COLUMN_ALLOCATED]);
            if (gap->cause == finding_kind(CAUSE_USAGE_PURGED))
                purged_to = MAX(purged_to, gap->period.to);
        }
    }
    return purged_to;
}

static const FindingKind *period_cause(const AccountSummary *accounts, const Tally *gap, Window period,
                                       int64_t purged_to)
{
    Grain table = accounts->summary->table;
    bool hours_are_newer = gap->hours_modified > gap->row_modified;
    if (period.to > accounts->summary->cluster.rolled_to[table] && hours_are_newer)
        return finding_kind(CAUSE_NOT_ROLLED_UP);
    if (usage_tables_unread(accounts->tables, period) >= HOUR_SECONDS ||
        !cluster_summary_covers(accounts->summary, period))
        return finding_kind(CAUSE_NOT_COVERED);
    if (period.from < purged_to)
        return finding_kind(CAUSE_USAGE_PURGED);
    if (gap->has_row && hours_are_newer && ABS(gap->amount) > TOO_SMALL_TO_EXPLAIN)
        return finding_kind(table == GRAIN_DAY ? CAUSE_DAY_ROW_STALE : CAUSE_MONTH_ROW_STALE);
    return NULL;
}

static void add_period_gap(AccountSummary *accounts, const Tally *gap, int64_t purged_to)
{
    Stage stage = (Stage)accounts->summary->table;
    Window period = calendar_period(accounts->tables->calendar, accounts->summary->table, gap->key.from);
    const FindingKind *cause = period_cause(accounts, gap, period, purged_to);
    for (const AccountOrUser *owner = account_tree_find(accounts->tree, gap->key.association); owner != NULL;
         owner = owner->parent) {
        balance_line_adjust(line_of(accounts, owner, gap->key.tres), cause, stage, period, gap->amount);
        if (owner == account_tree_root(accounts->tree))
            balance_line_adjust(root_line(accounts, gap->key.tres), cause, stage, period, gap->amount);
    }
}

void account_summary_add_rows(AccountSummary *accounts, const GArray *rows)
{
    FOR_EACH (const AccountUsageRow, row, rows) {
        Tally *tally = period_tally(accounts, row);
        tally->amount += row->allocated;
        tally->row_modified = MAX(tally->row_modified, row->modified);
        tally->has_row = true;
    }
    /* Nearly all rows agree with their hours, and a year has millions. */
    FOR_EACH (const AccountUsageRow, row, rows) {
        const Tally *tally = period_tally(accounts, row);
        if (tally->amount == 0)
            g_hash_table_remove(accounts->periods, tally);
    }
}

void account_summary_complete(AccountSummary *accounts)
{
    int64_t purged_to = complete_allocated(accounts);
    g_autoptr(GArray) gaps = nonzero_tallies(accounts->periods);
    for (guint i = 0; i < gaps->len; i++)
        add_period_gap(accounts, &g_array_index(gaps, Tally, i), purged_to);

    const GPtrArray *owners = account_tree_list(accounts->tree);
    for (guint i = 0; i < owners->len; i++) {
        GPtrArray *lines = g_hash_table_lookup(accounts->lines, owners->pdata[i]);
        for (guint j = 0; lines != NULL && j < lines->len; j++)
            g_ptr_array_add(accounts->summary->lines, lines->pdata[j]);
        if (lines != NULL)
            g_ptr_array_set_free_func(lines, NULL);
    }
}
