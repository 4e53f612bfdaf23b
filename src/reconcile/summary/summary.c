#include "reconcile/summary/summary.h"

#include "base/windows.h"

ClusterSummary *cluster_summary_new(const Cluster *cluster, Window asked, Window window, Grain table,
                                    const GArray *coverage)
{
    GArray *unread = windows_gaps(coverage, window);
    ClusterSummary *summary = g_new(ClusterSummary, 1);
    *summary = (ClusterSummary){*cluster, asked, window, table, unread, balance_lines_new(), balance_lines_new(), 0};
    return summary;
}

void cluster_summary_free(ClusterSummary *summary)
{
    g_array_unref(summary->unread);
    g_ptr_array_unref(summary->lines);
    g_ptr_array_unref(summary->root_lines);
    g_free(summary);
}

bool cluster_summary_covers(const ClusterSummary *summary, Window window)
{
    FOR_EACH (const Window, part, summary->unread) {
        if (window_overlap(*part, window) == window_seconds(window))
            return false;
    }
    return true;
}

/* The five lines of one TRES in one period. */
typedef struct {
    SumKey key;
    BalanceLine *lines[COLUMN_COUNT];
    /* For the current hour: what no cause explains yet, and the stored rows that no HourBalance accounts for. */
    int64_t unexplained[COLUMN_COUNT], unbalanced[COLUMN_COUNT];
} LineGroup;

typedef struct {
    ClusterSummary *summary;
    const Calendar *calendar;
    Grain by;
    GHashTable *groups; /* LineGroup */
    GPtrArray *touched; /* LineGroup, of the current hour; may repeat */
} Builder;

static Window line_period(const Builder *builder, int64_t time)
{
    Window window = builder->summary->window;
    return builder->by == WHOLE_WINDOW
               ? window
               : window_intersect(window, calendar_period(builder->calendar, builder->by, time));
}

static LineGroup *group_for(Builder *builder, Window period, const Tres *tres)
{
    LineGroup *group = sums_get(builder->groups, (SumKey){.from = period.from, .tres = tres}, sizeof *group);
    if (group->lines[0] != NULL)
        return group;
    for (UsageColumn column = 0; column < COLUMN_COUNT; column++) {
        group->lines[column] = balance_line_new(tres, column, period);
        g_ptr_array_add(builder->summary->lines, group->lines[column]);
    }
    return group;
}

static LineGroup *touch_group(Builder *builder, Window period, const Tres *tres)
{
    LineGroup *group = group_for(builder, period, tres);
    g_ptr_array_add(builder->touched, group);
    return group;
}

static void add_hour(LineGroup *group, const HourBalance *hour)
{
    for (UsageColumn column = 0; column < COLUMN_COUNT; column++) {
        BalanceLine *line = group->lines[column];
        line->ledger += hour->ledger[column];
        line->ledger_min += hour->ledger[column];
        line->ledger_max += hour->ledger[column];
        line->sreport += hour->stored[column];
        group->unexplained[column] += hour->stored[column] - hour->ledger[column];
        group->unbalanced[column] -= hour->stored[column];
    }
    /* What a type's estimate leaves out of Allocated is Idle, and the other way round. */
    int64_t below = hour->ledger[COLUMN_ALLOCATED] - hour->allocated_min;
    int64_t above = hour->allocated_max - hour->ledger[COLUMN_ALLOCATED];
    group->lines[COLUMN_ALLOCATED]->ledger_min -= below;
    group->lines[COLUMN_ALLOCATED]->ledger_max += above;
    group->lines[COLUMN_IDLE]->ledger_min -= MIN(above, MAX(0, hour->ledger[COLUMN_IDLE]));
    group->lines[COLUMN_IDLE]->ledger_max += below;
}

static void settle_hour(Builder *builder, Window hour, bool covered)
{
    FOR_EACH_POINTER (LineGroup, group, builder->touched) {
        for (UsageColumn column = 0; column < COLUMN_COUNT; column++) {
            BalanceLine *line = group->lines[column];
            balance_line_add_remainder(line, STAGE_HOUR, hour, group->unexplained[column]);
            balance_line_adjust(line, covered ? NULL : finding_kind(CAUSE_NOT_COVERED), STAGE_HOUR, hour,
                                group->unbalanced[column]);
            group->unexplained[column] = group->unbalanced[column] = 0;
        }
    }
    g_ptr_array_set_size(builder->touched, 0);
}

/* Places in the three arrays, which are all in order of time. */
typedef struct {
    guint hour, cause, row;
} Cursor;

static int64_t next_time(const DayBalance *balance, const GArray *rows, Cursor at)
{
    int64_t time = TIME_MAX;
    if (at.hour < balance->hours->len)
        time = MIN(time, g_array_index(balance->hours, HourBalance, at.hour).hour);
    if (at.cause < balance->causes->len)
        time = MIN(time, g_array_index(balance->causes, HourCause, at.cause).hour);
    if (at.row < rows->len)
        time = MIN(time, g_array_index(rows, UsageRow, at.row).start);
    return time;
}

static void take_hour(Builder *builder, const DayBalance *balance, const GArray *rows, Window hour, Cursor *at)
{
    Window period = line_period(builder, hour.from);
    bool covered = cluster_summary_covers(builder->summary, hour);
    for (; at->hour < balance->hours->len; at->hour++) {
        const HourBalance *figures = &g_array_index(balance->hours, HourBalance, at->hour);
        if (figures->hour >= hour.to)
            break;
        if (covered)
            add_hour(touch_group(builder, period, figures->tres), figures);
    }
    for (; at->cause < balance->causes->len; at->cause++) {
        const HourCause *cause = &g_array_index(balance->causes, HourCause, at->cause);
        if (cause->hour >= hour.to)
            break;
        if (!covered)
            continue;
        LineGroup *group = touch_group(builder, period, cause->tres);
        balance_line_add_cause(group->lines[cause->column], cause->cause, cause->subject, hour, cause->amount);
        group->unexplained[cause->column] -= cause->amount;
    }
    for (; at->row < rows->len && g_array_index(rows, UsageRow, at->row).start < hour.to; at->row++) {
        const UsageRow *row = &g_array_index(rows, UsageRow, at->row);
        usage_row_add(row, touch_group(builder, period, row->tres)->unbalanced);
    }
    settle_hour(builder, hour, covered);
}

static void add_table_gaps(Builder *builder, const UsageTables *tables, Grain grain)
{
    g_autoptr(GArray) gaps = usage_tables_gaps(tables, grain, builder->summary->window);
    FOR_EACH (const TableGap, gap, gaps) {
        LineGroup *group = group_for(builder, line_period(builder, gap->period.from), gap->tres);
        for (UsageColumn column = 0; column < COLUMN_COUNT; column++)
            balance_line_adjust(group->lines[column], gap->cause, (Stage)grain, gap->period, gap->amounts[column]);
    }
}

static int compare_lines(const void *left, const void *right)
{
    const BalanceLine *a = *(const BalanceLine *const *)left;
    const BalanceLine *b = *(const BalanceLine *const *)right;
    if (a->period.from != b->period.from)
        return COMPARE(a->period.from, b->period.from);
    return a->tres != b->tres ? tres_compare(a->tres, b->tres) : (int)a->column - (int)b->column;
}

void cluster_summary_add_usage(ClusterSummary *summary, const UsageTables *tables, const DayBalance *balance, Grain by)
{
    g_autoptr(GHashTable) groups = sums_new();
    g_autoptr(GPtrArray) touched = g_ptr_array_new();
    Builder builder = {summary, tables->calendar, by, groups, touched};
    Cursor at = {0};
    for (int64_t time = 0; (time = next_time(balance, tables->rows[GRAIN_HOUR], at)) < TIME_MAX;)
        take_hour(&builder, balance, tables->rows[GRAIN_HOUR], calendar_period(tables->calendar, GRAIN_HOUR, time),
                  &at);
    for (Grain grain = GRAIN_DAY; grain <= summary->table; grain++)
        add_table_gaps(&builder, tables, grain);

    for (guint i = summary->lines->len; i-- > 0;) {
        if (!cluster_summary_covers(summary, ((const BalanceLine *)summary->lines->pdata[i])->period))
            g_ptr_array_remove_index_fast(summary->lines, i);
    }
    g_ptr_array_sort(summary->lines, compare_lines);
}

void cluster_summary_finish(ClusterSummary *summary, const Calendar *calendar)
{
    for (guint i = 0; i < summary->lines->len; i++)
        balance_line_finish(summary->lines->pdata[i], &summary->cluster, calendar);
    for (guint i = 0; i < summary->root_lines->len; i++)
        balance_line_finish(summary->root_lines->pdata[i], &summary->cluster, calendar);
}

const BalanceLine *cluster_summary_line(const ClusterSummary *summary, const Tres *tres, UsageColumn column)
{
    FOR_EACH_POINTER (const BalanceLine, line, summary->lines) {
        if (line->tres == tres && line->column == column)
            return line;
    }
    return NULL;
}
