#include "reconcile/summary/tables.h"

#include <stdlib.h>
#include <string.h>

typedef struct {
    int64_t amounts[COLUMN_COUNT];
    int64_t planned, overcommitted, count;
    int64_t modified;
    size_t rows, gone_rows;
} RowSum;

/* One TRES in one period. */
typedef struct {
    const Tres *tres;
    RowSum coarse, fine;
    RowSum newer;           /* the finer rows that were written after the coarse one */
    RowSum fine_by_flag[2]; /* by `deleted` */
} Comparison;

void usage_row_add(const UsageRow *row, int64_t sums[COLUMN_COUNT])
{
    sums[COLUMN_ALLOCATED] += row->allocated;
    sums[COLUMN_DOWN] += row->down;
    sums[COLUMN_PLANNED_DOWN] += row->planned_down;
    sums[COLUMN_IDLE] += row->idle;
    sums[COLUMN_REPORTED] += row->allocated + row->down + row->planned_down + row->idle + row->planned;
}

static void sum_add(RowSum *sum, const UsageRow *row)
{
    usage_row_add(row, sum->amounts);
    sum->planned += row->planned;
    sum->overcommitted += row->overcommitted;
    sum->count = MAX(sum->count, row->count);
    sum->modified = MAX(sum->modified, row->modified);
    sum->rows++;
    sum->gone_rows += row->seen == 0;
}

static bool sums_equal(const RowSum *a, const RowSum *b)
{
    return memcmp(a->amounts, b->amounts, sizeof a->amounts) == 0 && a->planned == b->planned &&
           a->overcommitted == b->overcommitted && a->count == b->count;
}

/* Takes the rows of `period` from `*next` on. The coarse ones must come first. */
static void sum_rows(const GArray *rows, guint *next, Window period, bool fine, GArray *comparisons)
{
    for (; *next < rows->len && g_array_index(rows, UsageRow, *next).start < period.to; (*next)++) {
        const UsageRow *row = &g_array_index(rows, UsageRow, *next);
        if (row->start < period.from)
            continue;
        Comparison *comparison = array_element_for(comparisons, row->tres);
        sum_add(fine ? &comparison->fine : &comparison->coarse, row);
        if (fine)
            sum_add(&comparison->fine_by_flag[row->deleted], row);
        if (fine && row->modified > comparison->coarse.modified)
            sum_add(&comparison->newer, row);
    }
}

int64_t usage_tables_unread(const UsageTables *tables, Window window)
{
    window.from = MAX(window.from, tables->cluster->created);
    int64_t seconds = window_seconds(window);
    FOR_EACH (const Window, part, tables->coverage)
        seconds -= window_overlap(window, *part);
    return seconds;
}

/* Whether finer rows seem to be purged or unread. The coarse row then exceeds them by `seconds` of at least half the
 * capacity, or one side has no rows. A smaller error in the cluster's first day or month must not pass as a purge. */
static bool looks_incomplete(const GArray *comparisons, int64_t seconds)
{
    size_t coarse_rows = 0;
    size_t fine_rows = 0;
    FOR_EACH (const Comparison, comparison, comparisons) {
        int64_t surplus = comparison->coarse.amounts[COLUMN_REPORTED] - comparison->fine.amounts[COLUMN_REPORTED];
        if (comparison->coarse.count > 0 && surplus / seconds >= MAX(1, comparison->coarse.count / 2))
            return true;
        coarse_rows += comparison->coarse.rows;
        fine_rows += comparison->fine.rows;
    }
    return coarse_rows == 0 || fine_rows == 0;
}

/* What keeps all of a period's rows from being compared; or NULL. */
static const FindingKind *period_cause(const UsageTables *tables, Grain grain, Window period, const GArray *comparisons)
{
    /* A cluster's first row is for part of an hour. */
    int64_t created = tables->cluster->created;
    int64_t first_part = MAX(60, calendar_period(tables->calendar, GRAIN_HOUR, created).to - created);
    if (!looks_incomplete(comparisons, period.from <= created ? first_part : HOUR_SECONDS))
        return NULL;
    int64_t first_hour = calendar_period(tables->calendar, GRAIN_HOUR, tables->extent.from).from;
    /* A purge by start time takes a day's row before the last of its hours. */
    const GArray *days = tables->rows[GRAIN_DAY];
    if (grain == GRAIN_MONTH && period.from <= first_hour && days->len > 0)
        first_hour = MAX(first_hour, MIN(g_array_index(days, UsageRow, 0).start, first_hour + DAY_SECONDS));
    if (usage_tables_unread(tables, period) >= HOUR_SECONDS)
        return finding_kind(CAUSE_NOT_COVERED);
    if (window_seconds(tables->extent) == 0 || MAX(period.from, created) < first_hour)
        return finding_kind(CAUSE_USAGE_PURGED);
    return NULL;
}

/* Whether the coarse row can be the sum from before the newer rows were written. The rows that those replaced are lost.
 * But either there were none, or they had no negative column and added up to the same capacity. */
static bool is_stale(const TableGap *gap, const RowSum *newer)
{
    int64_t moved = 0;
    for (UsageColumn column = 0; column < COLUMN_REPORTED; column++) {
        if (newer->amounts[column] + gap->amounts[column] < 0)
            return false;
        moved = MAX(moved, llabs(gap->amounts[column]));
    }
    /* Reported less Over Comm is the registered capacity, also where that is 0. */
    int64_t capacity = newer->amounts[COLUMN_REPORTED] - newer->overcommitted;
    int64_t former_capacity = capacity + gap->amounts[COLUMN_REPORTED] - gap->overcommitted;
    bool were_absent = gap->amounts[COLUMN_REPORTED] == -newer->amounts[COLUMN_REPORTED] && former_capacity == 0;
    bool same_capacity = former_capacity == capacity && (capacity == 0 || (gap->count == 0 && gap->overcommitted == 0));
    return newer->rows > 0 && moved > TOO_SMALL_TO_EXPLAIN && gap->planned == 0 && (same_capacity || were_absent);
}

/* Whether the coarse row adds up only the finer ones from some time on. The earlier ones had then left the database, by
 * a purge or because it was rebuilt. */
static bool sums_later_rows(const UsageTables *tables, const TableGap *gap, const Comparison *comparison)
{
    const GArray *rows = tables->rows[gap->grain - 1];
    RowSum later = {0};
    for (guint i = rows->len; i-- > 0 && g_array_index(rows, UsageRow, i).start >= gap->period.from;) {
        const UsageRow *row = &g_array_index(rows, UsageRow, i);
        if (row->tres != gap->tres || row->start >= gap->period.to)
            continue;
        sum_add(&later, row);
        if (sums_equal(&later, &comparison->coarse))
            return true;
    }
    return false;
}

static const FindingKind *gap_cause(const UsageTables *tables, const TableGap *gap, const Comparison *comparison,
                                    const FindingKind *of_period)
{
    bool stale = is_stale(gap, &comparison->newer);
    if (gap->period.to > tables->cluster->rolled_to[gap->grain] && (gap->row_missing || stale))
        return finding_kind(CAUSE_NOT_ROLLED_UP);
    if (of_period != NULL)
        return of_period;
    /* Rows that the ledger kept through a purge or a restore may be of another rollup than those that remain. */
    const FindingKind *otherwise =
        comparison->coarse.gone_rows + comparison->fine.gone_rows > 0 ? finding_kind(CAUSE_USAGE_PURGED) : NULL;
    if (gap->row_missing)
        return gap->period.from < tables->extent.from ? finding_kind(CAUSE_USAGE_MISSING) : otherwise;
    for (size_t flag = 0; flag < 2; flag++) {
        if (comparison->fine_by_flag[flag].rows > 0 && sums_equal(&comparison->coarse, &comparison->fine_by_flag[flag]))
            return finding_kind(CAUSE_MIXED_DELETED_FLAGS);
    }
    if (stale)
        return finding_kind(gap->grain == GRAIN_DAY ? CAUSE_DAY_ROW_STALE : CAUSE_MONTH_ROW_STALE);
    return sums_later_rows(tables, gap, comparison) ? finding_kind(CAUSE_USAGE_PURGED) : otherwise;
}

static void add_gaps(const UsageTables *tables, Grain grain, Window period, const GArray *comparisons, GArray *gaps)
{
    const FindingKind *of_period = period_cause(tables, grain, period, comparisons);
    FOR_EACH (const Comparison, comparison, comparisons) {
        const RowSum *coarse = &comparison->coarse;
        const RowSum *fine = &comparison->fine;
        if (sums_equal(coarse, fine))
            continue;
        TableGap gap = {.grain = grain,
                        .period = period,
                        .tres = comparison->tres,
                        .planned = coarse->planned - fine->planned,
                        .overcommitted = coarse->overcommitted - fine->overcommitted,
                        .count = coarse->count - fine->count,
                        .row_missing = coarse->rows == 0};
        for (UsageColumn column = 0; column < COLUMN_COUNT; column++)
            gap.amounts[column] = coarse->amounts[column] - fine->amounts[column];
        gap.cause = gap_cause(tables, &gap, comparison, of_period);
        g_array_append_val(gaps, gap);
    }
}

GArray *usage_tables_gaps(const UsageTables *tables, Grain grain, Window window)
{
    GArray *gaps = g_array_new(FALSE, FALSE, sizeof(TableGap));
    g_autoptr(GArray) comparisons = g_array_new(FALSE, FALSE, sizeof(Comparison));
    guint next_coarse = 0;
    guint next_fine = 0;
    for (Window period = calendar_period(tables->calendar, grain, window.from); period.from < window.to;
         period = calendar_period(tables->calendar, grain, period.to)) {
        g_array_set_size(comparisons, 0);
        sum_rows(tables->rows[grain], &next_coarse, period, false, comparisons);
        sum_rows(tables->rows[grain - 1], &next_fine, period, true, comparisons);
        if (period.from >= window.from)
            add_gaps(tables, grain, period, comparisons, gaps);
    }
    return gaps;
}

char *usage_tables_subject(Grain grain, const Tres *tres)
{
    return g_strdup_printf("%s in the %s table", tres->name, grain_name(grain));
}

/* Names a column that differs, and keeps the largest difference. */
static void note_difference(GString *text, int64_t *largest, const char *column, const char *size, int64_t amount)
{
    if (amount != 0)
        g_string_append_printf(text, "%s%s is %s %s", text->len > 0 ? ", " : "", column, size,
                               amount > 0 ? "higher" : "lower");
    if (llabs(amount) > llabs(*largest))
        *largest = amount;
}

static void report_gap(const UsageTables *tables, const TableGap *gap, int64_t tolerance, GPtrArray *findings)
{
    g_autoptr(GString) text = g_string_new("");
    int64_t largest = 0;
    GresKind kind = gap->tres->kind;
    for (UsageColumn column = 0; column < COLUMN_REPORTED; column++)
        note_difference(text, &largest, usage_column_heading(column), amount_text(kind, gap->amounts[column]).text,
                        gap->amounts[column]);
    note_difference(text, &largest, "Planned", amount_text(kind, gap->planned).text, gap->planned);
    note_difference(text, &largest, "Over Comm", amount_text(kind, gap->overcommitted).text, gap->overcommitted);
    note_difference(text, &largest, "TRES Count", text_thousands(llabs(gap->count)).text, gap->count);

    g_autofree char *subject = usage_tables_subject(gap->grain, gap->tres);
    g_autofree char *what = g_strdup_printf("%s: the row of %s %s its %ss (%s)", subject,
                                            calendar_format_period(tables->calendar, gap->grain, gap->period.from).text,
                                            gap->row_missing ? "is missing, unlike" : "is not the sum of",
                                            grain_name(gap->grain - 1), text->str);
    if (gap->cause == NULL) {
        Finding *finding = findings_add(findings, finding_kind(FINDING_UNEXPLAINED), subject, gap->period, largest,
                                        "%s, and nothing explains it", what);
        finding_advise(finding, "look for an edit of that row, or of those that it adds up");
        finding->severity = unexplained_severity(largest, tolerance);
        return;
    }
    cause_advise(
        findings_add(findings, gap->cause, subject, gap->period, largest, "%s, because %s", what, gap->cause->meaning),
        tables->cluster, tables->calendar);
}

void usage_tables_check(const UsageTables *tables, Window window, int64_t tolerance, GPtrArray *findings)
{
    for (Grain grain = GRAIN_DAY; grain < GRAIN_COUNT; grain++) {
        g_autoptr(GArray) gaps = usage_tables_gaps(tables, grain, window);
        FOR_EACH (const TableGap, gap, gaps) {
            /* A period that is still open, purged or unread is the normal state of things. */
            if (gap->cause == NULL || gap->cause->severity > SEVERITY_NOTICE)
                report_gap(tables, gap, tolerance, findings);
        }
    }
}
