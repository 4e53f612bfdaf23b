#include "reconcile/summary/account_summary.h"

#include <string.h>

#include "reconcile/accounts.h"
#include "reconcile/summary/account_tree.h"

/* One association's usage of one TRES in an hour, or in a period of sreport's table. */
typedef struct {
    int64_t from;
    const Tres *tres;
    uint32_t association;
    int64_t amount;
    int64_t hours_modified, row_modified;
    bool has_row;
} Tally;

struct AccountSummary {
    ClusterSummary *summary;
    const UsageTables *tables;
    AccountTree *tree;
    GHashTable *lines;   /* AccountPlace -> GPtrArray of BalanceLine, until the summary takes them */
    GHashTable *periods; /* Tally: the table's row less the hours that were reconciled */
};

static guint tally_hash(gconstpointer key)
{
    const Tally *tally = key;
    return (g_int64_hash(&tally->from) * 31 + g_direct_hash(tally->tres)) * 31 + tally->association;
}

static gboolean tallies_equal(gconstpointer left, gconstpointer right)
{
    const Tally *a = left;
    const Tally *b = right;
    return a->from == b->from && a->tres == b->tres && a->association == b->association;
}

static GHashTable *tallies_new(void)
{
    return g_hash_table_new_full(tally_hash, tallies_equal, g_free, NULL);
}

static Tally *tally_for(GHashTable *tallies, int64_t from, const Tres *tres, uint32_t association)
{
    Tally key = {.from = from, .tres = tres, .association = association};
    Tally *tally = g_hash_table_lookup(tallies, &key);
    if (tally == NULL) {
        tally = g_new(Tally, 1);
        *tally = key;
        g_hash_table_add(tallies, tally);
    }
    return tally;
}

static int compare_tallies(const void *left, const void *right)
{
    const Tally *a = left;
    const Tally *b = right;
    if (a->from != b->from)
        return a->from < b->from ? -1 : 1;
    return (a->association > b->association) - (a->association < b->association);
}

/* Those that are not 0, in order of time. The caller owns the array. */
static GArray *open_tallies(GHashTable *tallies)
{
    GArray *open = g_array_new(FALSE, FALSE, sizeof(Tally));
    GHashTableIter all;
    g_hash_table_iter_init(&all, tallies);
    for (gpointer key = NULL; g_hash_table_iter_next(&all, &key, NULL);) {
        if (((const Tally *)key)->amount != 0)
            g_array_append_vals(open, key, 1);
    }
    g_array_sort(open, compare_tallies);
    return open;
}

static void free_lines(gpointer lines)
{
    g_ptr_array_unref(lines);
}

AccountSummary *account_summary_new(ClusterSummary *summary, const UsageTables *tables, const GArray *associations)
{
    AccountSummary *accounts = g_new(AccountSummary, 1);
    *accounts = (AccountSummary){summary, tables, account_tree_new(associations),
                                 g_hash_table_new_full(NULL, NULL, NULL, free_lines), tallies_new()};
    return accounts;
}

void account_summary_free(AccountSummary *accounts)
{
    account_tree_free(accounts->tree);
    g_hash_table_unref(accounts->lines);
    g_hash_table_unref(accounts->periods);
    g_free(accounts);
}

static BalanceLine *line_among(const AccountSummary *accounts, GPtrArray *lines, const AccountPlace *place,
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
    line->account = place->account;
    line->user = place->user;
    g_ptr_array_insert(lines, (gint)at, line);
    return line;
}

static BalanceLine *line_of(AccountSummary *accounts, const AccountPlace *place, const Tres *tres)
{
    GPtrArray *lines = g_hash_table_lookup(accounts->lines, place);
    if (lines == NULL) {
        lines = balance_lines_new();
        g_hash_table_insert(accounts->lines, (gpointer)place, lines);
    }
    return line_among(accounts, lines, place, tres);
}

static BalanceLine *root_line(AccountSummary *accounts, const Tres *tres)
{
    return line_among(accounts, accounts->summary->root_lines, account_tree_root(accounts->tree), tres);
}

/* The first of the lines that an association adds to. The ledger's root has all usage, even if sreport's does not. */
static const AccountPlace *first_place(const AccountSummary *accounts, uint32_t association)
{
    const AccountPlace *place = account_tree_find(accounts->tree, association);
    return place != NULL ? place : account_tree_root(accounts->tree);
}

static const AccountPlace *next_place(const AccountSummary *accounts, const AccountPlace *place)
{
    const AccountPlace *root = account_tree_root(accounts->tree);
    return place->parent != NULL || place == root ? place->parent : root;
}

/* Why sreport leaves an association's rows out of the line of `place`; or NULL. */
static const FindingKind *left_out(const AccountSummary *accounts, uint32_t association, const AccountPlace *place)
{
    if (place != account_tree_root(accounts->tree))
        return NULL;
    const AccountPlace *own = account_tree_find(accounts->tree, association);
    if (own == NULL)
        return finding_kind(CAUSE_ASSOCIATION_UNKNOWN);
    return own->under_root ? NULL : finding_kind(CAUSE_ASSOCIATION_OUTSIDE_ROOT);
}

/* Empty if the hour that holds `time` is not among those to reconcile. */
static Window counted_hour(const AccountSummary *accounts, int64_t time)
{
    Window hour = calendar_period(accounts->tables->calendar, GRAIN_HOUR, time);
    bool counted = window_contains(accounts->summary->window, time) && cluster_summary_covers(accounts->summary, hour);
    return counted ? hour : (Window){0, 0};
}

static void add_hour(AccountSummary *accounts, const AccountHour *usage, Window hour)
{
    for (const AccountPlace *place = first_place(accounts, usage->association); place != NULL;
         place = next_place(accounts, place)) {
        BalanceLine *line = line_of(accounts, place, usage->tres);
        line->ledger_min = line->ledger_max = line->ledger += usage->ledger;
        const FindingKind *cause = left_out(accounts, usage->association, place);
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
    g_autoptr(GHashTable) rests = tallies_new();
    for (guint i = 0; i < balance->hours->len; i++) {
        const AccountHour *usage = &g_array_index(balance->hours, AccountHour, i);
        Window hour = counted_hour(accounts, usage->hour);
        if (window_seconds(hour) == 0)
            continue;
        add_hour(accounts, usage, hour);
        if (usage->stored != usage->ledger)
            tally_for(rests, hour.from, usage->tres, usage->association)->amount += usage->stored - usage->ledger;
    }
    for (guint i = 0; i < balance->causes->len; i++) {
        const AccountCause *cause = &g_array_index(balance->causes, AccountCause, i);
        Window hour = counted_hour(accounts, cause->hour);
        if (window_seconds(hour) == 0)
            continue;
        tally_for(rests, hour.from, cause->tres, cause->association)->amount -= cause->amount;
        for (const AccountPlace *place = first_place(accounts, cause->association); place != NULL;
             place = next_place(accounts, place))
            balance_line_add_cause(line_of(accounts, place, cause->tres), cause->cause, cause->subject, hour,
                                   cause->amount);
    }
    g_autoptr(GArray) open = open_tallies(rests);
    for (guint i = 0; i < open->len; i++) {
        const Tally *rest = &g_array_index(open, Tally, i);
        for (const AccountPlace *place = first_place(accounts, rest->association); place != NULL;
             place = next_place(accounts, place))
            balance_line_add_remainder(line_of(accounts, place, rest->tres), STAGE_HOUR,
                                       counted_hour(accounts, rest->from), rest->amount);
    }
}

static void add_root(AccountSummary *accounts, const AccountBalance *balance)
{
    g_autoptr(GHashTable) rests = tallies_new();
    for (guint i = 0; i < balance->root_hours->len; i++) {
        const RootHour *usage = &g_array_index(balance->root_hours, RootHour, i);
        Window hour = counted_hour(accounts, usage->hour);
        if (window_seconds(hour) == 0)
            continue;
        BalanceLine *line = root_line(accounts, usage->tres);
        line->ledger_min = line->ledger_max = line->ledger += usage->allocated;
        line->sreport += usage->used;
        tally_for(rests, hour.from, usage->tres, 0)->amount += usage->used - usage->allocated;
    }
    for (guint i = 0; i < balance->root_causes->len; i++) {
        const HourCause *cause = &g_array_index(balance->root_causes, HourCause, i);
        Window hour = counted_hour(accounts, cause->hour);
        if (window_seconds(hour) == 0)
            continue;
        balance_line_add_cause(root_line(accounts, cause->tres), cause->cause, cause->subject, hour, cause->amount);
        tally_for(rests, hour.from, cause->tres, 0)->amount -= cause->amount;
    }
    g_autoptr(GArray) open = open_tallies(rests);
    for (guint i = 0; i < open->len; i++) {
        const Tally *rest = &g_array_index(open, Tally, i);
        balance_line_add_remainder(root_line(accounts, rest->tres), STAGE_HOUR, counted_hour(accounts, rest->from),
                                   rest->amount);
    }
}

static Tally *period_tally(AccountSummary *accounts, const AccountUsageRow *row)
{
    int64_t from = calendar_period(accounts->tables->calendar, accounts->summary->table, row->start).from;
    return tally_for(accounts->periods, from, row->tres, row->association);
}

void account_summary_add_day(AccountSummary *accounts, const DayFacts *facts)
{
    g_autoptr(AccountBalance) balance = reconcile_accounts(facts);
    add_associations(accounts, balance);
    add_root(accounts, balance);
    for (guint i = 0; i < facts->account_usage->len; i++) {
        const AccountUsageRow *row = &g_array_index(facts->account_usage, AccountUsageRow, i);
        if (window_seconds(counted_hour(accounts, row->start)) == 0)
            continue;
        Tally *tally = period_tally(accounts, row);
        tally->amount -= row->allocated;
        tally->hours_modified = MAX(tally->hours_modified, row->modified);
    }
}

/* Allocated comes from the same table as Used, so it carries that table's differences from the hours as well. */
static void shift_allocated(AccountSummary *accounts, const Tres *tres, const FindingKind *cause, Stage stage,
                            Window period, int64_t amount)
{
    BalanceLine *line = root_line(accounts, tres);
    balance_line_shift(line, cause, stage, period, -amount);
    line->sreport += amount;
    line->ledger_min = line->ledger_max = line->ledger += amount;
}

/* Returns the end of the last period that lost finer rows to a purge; or 0. */
static int64_t complete_allocated(AccountSummary *accounts)
{
    const GArray *hours = accounts->tables->rows[GRAIN_HOUR];
    for (guint i = 0; i < hours->len; i++) {
        const UsageRow *row = &g_array_index(hours, UsageRow, i);
        if (window_seconds(counted_hour(accounts, row->start)) == 0)
            shift_allocated(accounts, row->tres, finding_kind(CAUSE_NOT_COVERED), STAGE_HOUR,
                            calendar_period(accounts->tables->calendar, GRAIN_HOUR, row->start), row->allocated);
    }
    int64_t purged_to = 0;
    for (Grain grain = GRAIN_DAY; grain <= accounts->summary->table; grain++) {
        g_autoptr(GArray) gaps = usage_tables_gaps(accounts->tables, grain, accounts->summary->window);
        for (guint i = 0; i < gaps->len; i++) {
            const TableGap *gap = &g_array_index(gaps, TableGap, i);
            shift_allocated(accounts, gap->tres, gap->cause, (Stage)grain, gap->period, gap->amounts[COLUMN_ALLOCATED]);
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
    if (gap->has_row && hours_are_newer && ABS(gap->amount) > LONE_SECOND)
        return finding_kind(table == GRAIN_DAY ? CAUSE_DAY_ROW_STALE : CAUSE_MONTH_ROW_STALE);
    return NULL;
}

static void add_period_gap(AccountSummary *accounts, const Tally *gap, int64_t purged_to)
{
    Stage stage = (Stage)accounts->summary->table;
    Window period = calendar_period(accounts->tables->calendar, accounts->summary->table, gap->from);
    const FindingKind *cause = period_cause(accounts, gap, period, purged_to);
    for (const AccountPlace *place = account_tree_find(accounts->tree, gap->association); place != NULL;
         place = place->parent) {
        balance_line_shift(line_of(accounts, place, gap->tres), cause, stage, period, gap->amount);
        if (place == account_tree_root(accounts->tree))
            balance_line_shift(root_line(accounts, gap->tres), cause, stage, period, gap->amount);
    }
}

void account_summary_complete(AccountSummary *accounts, const GArray *rows)
{
    for (guint i = 0; i < rows->len; i++) {
        const AccountUsageRow *row = &g_array_index(rows, AccountUsageRow, i);
        Tally *tally = period_tally(accounts, row);
        tally->amount += row->allocated;
        tally->row_modified = MAX(tally->row_modified, row->modified);
        tally->has_row = true;
    }
    int64_t purged_to = complete_allocated(accounts);
    g_autoptr(GArray) gaps = open_tallies(accounts->periods);
    for (guint i = 0; i < gaps->len; i++)
        add_period_gap(accounts, &g_array_index(gaps, Tally, i), purged_to);

    const GPtrArray *places = account_tree_places(accounts->tree);
    for (guint i = 0; i < places->len; i++) {
        GPtrArray *lines = g_hash_table_lookup(accounts->lines, places->pdata[i]);
        for (guint j = 0; lines != NULL && j < lines->len; j++)
            g_ptr_array_add(accounts->summary->lines, lines->pdata[j]);
        if (lines != NULL)
            g_ptr_array_set_free_func(lines, NULL);
    }
}
