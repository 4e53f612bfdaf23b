#include "reconcile/summary/printed.h"

#include "base/error.h"
#include "base/strings.h"
#include "reconcile/summary/account_tree.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

bool printed_window(const PrintedReport *report, const Calendar *calendar, const Window *hint, Window *window,
                    GError **error)
{
    *window = (Window){report->from[hint != NULL && hint->from == report->from[1]],
                       report->to[hint != NULL && hint->to == report->to[1]]};
    if (hint != NULL || (report->from[0] == report->from[1] && report->to[0] == report->to[1]))
        return true;
    return error_set(error, ERROR_INPUT,
                     "%s: the window starts or ends in an hour that comes twice in %s\nhint: pass it with offsets, "
                     "such as --from %s --to %s",
                     report->name, calendar_zone(calendar), calendar_format(calendar, window->from).text,
                     calendar_format(calendar, window->to).text);
}

/* What the report gives for one TRES, account and user. */
typedef struct {
    SumKey key;
    int64_t figures[COLUMN_COUNT];
    int64_t parts; /* the rows that were added up, each rounded on its own */
} PrintedEntry;

typedef struct {
    ClusterSummary *summary;
    const UsageTables *tables;
    const Printed *printed;
    /* Sets of interned names: */
    GHashTable *tres_names, *cluster_names, *accounts;
    GHashTable *users_by_account;
    GHashTable *entries;         /* PrintedEntry */
    GHashTable *inclusive_users; /* users whose own line already includes those of their partitions */
} Comparison;

static SumKey line_key(const BalanceLine *line)
{
    return (SumKey){.account = line->account, .user = line->user, .tres = line->tres};
}

static PrintedEntry *entry_add(GHashTable *entries, SumKey key)
{
    return sums_get(entries, key, sizeof(PrintedEntry));
}

static bool is_cut(const PrintedReport *report, const char *text)
{
    return report->cuts_names && g_str_has_suffix(text, "+");
}

/* Sets `*name` to the interned name that `text` stands for: itself, unless it is cut and one of `known` fits. */
static bool resolve(const PrintedReport *report, const PrintedRow *row, const char *text, GHashTable *known,
                    const char **name, GError **error)
{
    *name = g_intern_string(text);
    if (!is_cut(report, text) || known == NULL)
        return true;
    g_autoptr(GPtrArray) fitting = g_ptr_array_new();
    GHashTableIter names;
    g_hash_table_iter_init(&names, known);
    for (gpointer key = NULL; g_hash_table_iter_next(&names, &key, NULL);) {
        if (key == *name || (strlen(key) > strlen(text) && g_ascii_strncasecmp(key, text, strlen(text) - 1) == 0))
            g_ptr_array_add(fitting, key);
    }
    g_ptr_array_sort(fitting, strings_compare);
    if (fitting->len > 1)
        return error_set(error, ERROR_INPUT,
                         "%s, line %u: the cut name '%s' fits both %s and %s\nhint: run sreport with -P, which cuts "
                         "no names",
                         report->name, row->line, text, (const char *)fitting->pdata[0],
                         (const char *)fitting->pdata[1]);
    if (fitting->len == 1)
        *name = fitting->pdata[0];
    return true;
}

static bool add_figures(Comparison *comparison, const PrintedRow *row, SumKey key, GError **error)
{
    const PrintedReport *report = comparison->printed->report;
    PrintedEntry *entry = entry_add(comparison->entries, key);
    if (entry->parts > 0 && key.user == NULL)
        return error_set(error, ERROR_INPUT,
                         "%s, line %u: an earlier line has %s for the same %s\nhint: save sreport's output unchanged",
                         report->name, row->line, key.tres->name, key.account != NULL ? "account" : "cluster");
    /* A user has a line for each partition that they have an association in. */
    bool nested =
        g_hash_table_contains(comparison->inclusive_users, &(SumKey){.account = key.account, .user = key.user});
    for (UsageColumn column = 0; column < COLUMN_COUNT; column++)
        entry->figures[column] =
            nested ? MAX(entry->figures[column], row->figures[column]) : entry->figures[column] + row->figures[column];
    entry->parts = nested ? 1 : entry->parts + 1;
    return true;
}

static bool take_row(Comparison *comparison, const PrintedRow *row, GError **error)
{
    const PrintedReport *report = comparison->printed->report;
    const char *cluster = NULL;
    const char *tres = NULL;
    if (!resolve(report, row, row->cluster, comparison->cluster_names, &cluster, error))
        return false;
    if (g_ascii_strcasecmp(cluster, comparison->summary->cluster.name) != 0)
        return true;
    if (!resolve(report, row, row->tres, comparison->tres_names, &tres, error))
        return false;
    SumKey key = {.tres = tres_from_any_name(tres)};
    if (key.tres == NULL)
        return true;
    if (is_cut(report, tres) && !g_hash_table_contains(comparison->tres_names, tres))
        return error_set(error, ERROR_INPUT,
                         "%s, line %u: the cut name '%s' fits no TRES that the ledger has in that window\nhint: run "
                         "sreport with -P, which cuts no names",
                         report->name, row->line, tres);
    if (report->kind == REPORT_ACCOUNTS &&
        !resolve(report, row, row->account, comparison->accounts, &key.account, error))
        return false;
    if (*row->login != '\0' &&
        !resolve(report, row, row->login, g_hash_table_lookup(comparison->users_by_account, key.account), &key.user,
                 error))
        return false;
    return add_figures(comparison, row, key, error);
}

static void collect_association(Comparison *comparison, const AssociationRow *association)
{
    g_hash_table_add(comparison->accounts, (gpointer)association->account);
    if (association->user == NULL)
        return;
    GHashTable *users = g_hash_table_lookup(comparison->users_by_account, association->account);
    if (users == NULL) {
        users = g_hash_table_new(NULL, NULL);
        g_hash_table_insert(comparison->users_by_account, (gpointer)association->account, users);
    }
    g_hash_table_add(users, (gpointer)association->user);
    if (association->lineage != NULL && association->partition == NULL)
        entry_add(comparison->inclusive_users, (SumKey){.account = association->account, .user = association->user});
}

static void collect_names(Comparison *comparison)
{
    const Printed *printed = comparison->printed;
    FOR_EACH (const Cluster, cluster, printed->clusters)
        g_hash_table_add(comparison->cluster_names, (gpointer)cluster->name);
    for (Grain grain = 0; grain < GRAIN_COUNT; grain++) {
        const GArray *rows = comparison->tables->rows[grain];
        FOR_EACH (const UsageRow, row, rows)
            g_hash_table_add(comparison->tres_names, (gpointer)row->tres->name);
    }
    for (guint i = 0; printed->associations != NULL && i < printed->associations->len; i++)
        collect_association(comparison, &g_array_index(printed->associations, AssociationRow, i));
}

/* A printed figure in seconds, and how far rounding can have moved it. */
typedef struct {
    int64_t seconds, rounding;
} PrintedFigure;

/* The whole that sreport's percentages refer to: Reported, or for Reported itself the window times the mean count. */
static int64_t percent_base(const Comparison *comparison, const Tres *tres, UsageColumn column)
{
    const GArray *rows = comparison->tables->rows[comparison->summary->table];
    int64_t sums[COLUMN_COUNT] = {0};
    int64_t counts = 0;
    int64_t row_count = 0;
    FOR_EACH (const UsageRow, row, rows) {
        if (row->tres == tres) {
            usage_row_add(row, sums);
            counts += row->count;
            row_count++;
        }
    }
    if (column != COLUMN_REPORTED)
        return MAX(1, sums[COLUMN_REPORTED]);
    return MAX(1, window_seconds(comparison->summary->window) * (counts / MAX(1, row_count)));
}

static bool includes_planned(const Tres *tres, UsageColumn column)
{
    return tres->kind == TRES_CPU && column == COLUMN_IDLE;
}

static PrintedFigure read_entry(const Comparison *comparison, const PrintedEntry *entry, UsageColumn column)
{
    int64_t unit = comparison->printed->report->unit;
    int64_t parts = entry->parts * (includes_planned(entry->key.tres, column) ? 2 : 1);
    if (unit != UNIT_PERCENT)
        return (PrintedFigure){entry->figures[column] * unit, parts * (unit / 2)};
    double step = (double)percent_base(comparison, entry->key.tres, column) / 10000;
    return (PrintedFigure){llround(MIN((double)entry->figures[column] * step, 1e18)), parts * llround(step / 2)};
}

static bool entry_fits(const Comparison *comparison, const PrintedFigure figures[COLUMN_COUNT],
                       const int64_t sums[COLUMN_COUNT])
{
    const PrintedReport *report = comparison->printed->report;
    for (UsageColumn column = 0; column < COLUMN_COUNT; column++) {
        if (report->has_column[column] && llabs(figures[column].seconds - sums[column]) > figures[column].rounding)
            return false;
    }
    return true;
}

/* How the rows that sreport saw differ from the ledger's copy of them. */
typedef struct {
    const FindingKind *cause; /* NULL if they do not, as far as can be shown */
    int64_t amounts[COLUMN_COUNT];
} RowDifference;

/* sreport lacks the oldest rows if slurmdbd has purged them, and the newest if it ran before they were written. Either
 * explanation is accepted only if leaving such rows out gives every printed figure. */
static RowDifference find_missing_rows(const Comparison *comparison, const Tres *tres,
                                       const PrintedFigure figures[COLUMN_COUNT], const int64_t total[COLUMN_COUNT])
{
    const GArray *rows = comparison->tables->rows[comparison->summary->table];
    int64_t head[COLUMN_COUNT] = {0};
    FOR_EACH (const UsageRow, row, rows) {
        if (row->tres != tres)
            continue;
        usage_row_add(row, head);
        int64_t tail[COLUMN_COUNT];
        for (UsageColumn column = 0; column < COLUMN_COUNT; column++)
            tail[column] = total[column] - head[column];
        bool purged = entry_fits(comparison, figures, tail);
        if (!purged && !entry_fits(comparison, figures, head))
            continue;
        RowDifference difference = {.cause = finding_kind(purged ? CAUSE_USAGE_PURGED : CAUSE_NOT_ROLLED_UP)};
        for (UsageColumn column = 0; column < COLUMN_COUNT; column++)
            difference.amounts[column] = -(purged ? head[column] : tail[column]);
        return difference;
    }
    return (RowDifference){0};
}

/* Whether slurmdbd can have rows for the window that the ledger has not read. */
static bool ledger_is_behind(const Comparison *comparison)
{
    const ClusterSummary *summary = comparison->summary;
    return usage_tables_unread(comparison->tables, summary->window) >= HOUR_SECONDS ||
           summary->window.to > summary->cluster.rolled_to[summary->table];
}

static RowDifference find_row_difference(const Comparison *comparison, const PrintedEntry *entry, int64_t stored)
{
    const PrintedReport *report = comparison->printed->report;
    const GArray *rows = comparison->tables->rows[comparison->summary->table];
    int64_t total[COLUMN_COUNT] = {[COLUMN_ALLOCATED] = report->kind == REPORT_ACCOUNTS ? stored : 0};
    for (guint i = 0; report->kind == REPORT_UTILIZATION && i < rows->len; i++) {
        if (g_array_index(rows, UsageRow, i).tres == entry->key.tres)
            usage_row_add(&g_array_index(rows, UsageRow, i), total);
    }
    PrintedFigure figures[COLUMN_COUNT] = {0};
    RowDifference unread = {.cause = finding_kind(CAUSE_NOT_COVERED)};
    bool only_more = true;
    for (UsageColumn column = 0; column < COLUMN_COUNT; column++) {
        if (!report->has_column[column])
            continue;
        figures[column] = read_entry(comparison, entry, column);
        unread.amounts[column] = figures[column].seconds - total[column];
        only_more &= unread.amounts[column] >= -figures[column].rounding;
    }
    if (entry_fits(comparison, figures, total))
        return (RowDifference){0};
    bool more_time =
        !report->has_column[COLUMN_REPORTED] || unread.amounts[COLUMN_REPORTED] > figures[COLUMN_REPORTED].rounding;
    if (only_more && more_time && ledger_is_behind(comparison))
        return unread;
    return report->kind == REPORT_UTILIZATION ? find_missing_rows(comparison, entry->key.tres, figures, total)
                                              : (RowDifference){0};
}

static int64_t used_in(GHashTable *entries, const BalanceLine *line)
{
    SumKey key = line_key(line);
    const PrintedEntry *entry = g_hash_table_lookup(entries, &key);
    return entry != NULL ? entry->figures[COLUMN_ALLOCATED] : 0;
}

/* Whether each figure that is printed for root is the stored one less `purged`. */
static bool root_fits(const Comparison *comparison, GHashTable *purged)
{
    const GPtrArray *lines = comparison->summary->root_lines;
    FOR_EACH_POINTER (const BalanceLine, line, lines) {
        const PrintedEntry *entry =
            g_hash_table_lookup(comparison->entries, &(SumKey){.tres = line->tres, .account = line->account});
        if (entry == NULL)
            continue;
        PrintedFigure figure = read_entry(comparison, entry, COLUMN_ALLOCATED);
        if (llabs(line->sreport - used_in(purged, line) - figure.seconds) > figure.rounding)
            return false;
    }
    return true;
}

static void take_purged_off(GHashTable *purged, const GPtrArray *lines)
{
    FOR_EACH_POINTER (BalanceLine, line, lines)
        balance_line_adjust(line, finding_kind(CAUSE_USAGE_PURGED), STAGE_PRINT, line->period, -used_in(purged, line));
}

/* A purge cuts all associations' usage at the same time. This finds that time from root's figures, and takes the rows
 * before it off every line. */
static void allow_for_purged_accounts(const Comparison *comparison)
{
    const GArray *rows = comparison->printed->account_rows;
    g_autoptr(AccountTree) tree = account_tree_new(comparison->printed->associations);
    g_autoptr(GHashTable) purged = sums_new();
    for (guint i = 0; i < rows->len; i++) {
        const AccountUsageRow *row = &g_array_index(rows, AccountUsageRow, i);
        if ((i == 0 || row->start != row[-1].start) && root_fits(comparison, purged)) {
            take_purged_off(purged, comparison->summary->lines);
            take_purged_off(purged, comparison->summary->root_lines);
            return;
        }
        for (const AccountOrUser *owner = account_tree_find(tree, row->association); owner != NULL;
             owner = owner->parent)
            entry_add(purged, (SumKey){.tres = row->tres, .account = owner->account, .user = owner->user})
                ->figures[COLUMN_ALLOCATED] += row->allocated;
    }
}

/* False if the report has no figure for the line. */
static bool compare_line(const Comparison *comparison, BalanceLine *line)
{
    const PrintedReport *report = comparison->printed->report;
    PrintedEntry blank = {.key = line_key(line)};
    const PrintedEntry *entry = g_hash_table_lookup(comparison->entries, &blank);
    if (entry == NULL &&
        !(comparison->printed->is_complete && (report->kind == REPORT_UTILIZATION || line->sreport == 0)))
        return false;
    if (line->column == COLUMN_PLANNED_DOWN && report->hides_planned_down) {
        balance_line_adjust(line, finding_kind(CAUSE_PLANNED_DOWN_HIDDEN), STAGE_PRINT, line->period, -line->sreport);
        return true;
    }
    if (!report->has_column[line->column] || (includes_planned(line->tres, line->column) && !report->has_planned))
        return false;

    entry = entry != NULL ? entry : &blank;
    RowDifference difference = find_row_difference(comparison, entry, line->sreport);
    balance_line_adjust(line, difference.cause, STAGE_PRINT, line->period, difference.amounts[line->column]);
    PrintedFigure figure = read_entry(comparison, entry, line->column);
    int64_t rest = figure.seconds - line->sreport;
    balance_line_adjust(line, llabs(rest) <= figure.rounding ? finding_kind(CAUSE_ROUNDING) : NULL, STAGE_PRINT,
                        line->period, rest);
    return true;
}

/* Returns how many lines with usage were dropped. */
static size_t compare_lines(const Comparison *comparison, GPtrArray *lines)
{
    size_t dropped = 0;
    for (guint i = lines->len; i-- > 0;) {
        const BalanceLine *line = lines->pdata[i];
        if (compare_line(comparison, lines->pdata[i]))
            continue;
        dropped += line->ledger != 0 || line->sreport != 0;
        g_ptr_array_remove_index(lines, i);
    }
    return dropped;
}

/* Usage that only the report has needs lines to show up in. */
static void add_missing_lines(const Comparison *comparison)
{
    ClusterSummary *summary = comparison->summary;
    g_autoptr(GHashTable) present = sums_new();
    FOR_EACH_POINTER (const BalanceLine, line, summary->lines)
        entry_add(present, line_key(line));
    g_autoptr(GList) entries = sums_in_order(comparison->entries);
    for (const GList *item = entries; item != NULL; item = item->next) {
        const PrintedEntry *entry = item->data;
        for (UsageColumn column = 0; column < COLUMN_COUNT && !g_hash_table_contains(present, entry); column++) {
            if (entry->figures[column] == 0)
                continue;
            BalanceLine *line = balance_line_new(entry->key.tres, column, summary->window);
            line->account = entry->key.account;
            line->user = entry->key.user;
            g_ptr_array_add(summary->lines, line);
        }
    }
}

bool cluster_summary_take_printed(ClusterSummary *summary, const UsageTables *tables, const Printed *printed,
                                  GError **error)
{
    g_autoptr(GHashTable) tres_names = g_hash_table_new(NULL, NULL);
    g_autoptr(GHashTable) cluster_names = g_hash_table_new(NULL, NULL);
    g_autoptr(GHashTable) accounts = g_hash_table_new(NULL, NULL);
    g_autoptr(GHashTable) users = g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)g_hash_table_unref);
    g_autoptr(GHashTable) entries = sums_new();
    g_autoptr(GHashTable) inclusive_users = sums_new();
    Comparison comparison = {summary,  tables, printed, tres_names,     cluster_names,
                             accounts, users,  entries, inclusive_users};
    collect_names(&comparison);
    FOR_EACH (const PrintedRow, row, printed->report->rows) {
        if (!take_row(&comparison, row, error))
            return false;
    }
    for (guint i = 0; summary->cluster.with_cpus && i < printed->report->cpu_rows->len; i++) {
        if (!take_row(&comparison, &g_array_index(printed->report->cpu_rows, PrintedRow, i), error))
            return false;
    }
    if (printed->report->kind == REPORT_ACCOUNTS)
        allow_for_purged_accounts(&comparison);
    add_missing_lines(&comparison);
    summary->lines_not_printed = compare_lines(&comparison, summary->lines);
    compare_lines(&comparison, summary->root_lines);
    return true;
}
