#include "report/reconciliation/forecast.h"

#include "base/strings.h"
#include "base/windows.h"
#include "ledger/facts/clusters.h"
#include "ledger/facts/events.h"
#include "ledger/jobs.h"
#include "reconcile/day.h"
#include "slurm/releases.h"
#include "usage/outages.h"

/* A listing begins with its first job. The quiet hours before that are forecast too, since otherwise any excess in
 * sreport's figures could be put down to them. */
enum { QUIET_OPENING_SECONDS = 6 * HOUR_SECONDS };

/* RESERVATIONS_TOLD_APART for the others. */
static unsigned place_of_reservation(const Forecast *forecast, uint32_t id)
{
    unsigned place = 0;
    while (place < RESERVATIONS_TOLD_APART && forecast->reservations[place] != id && forecast->reservations[place] != 0)
        place++;
    return place;
}

/* Sets the bit of each. */
static void note_reservation(const Job *job, G_GNUC_UNUSED Window counted, void *context)
{
    Forecast *forecast = context;
    unsigned place = place_of_reservation(forecast, job->row.reservation);
    if (job->row.reservation != 0 && place < RESERVATIONS_TOLD_APART)
        forecast->reservations[place] = job->row.reservation;
    forecast->ignores_jobs |= job->row.reservation != 0 ? 1U << place : 0;
}

GArray *forecasts_new(Ledger *ledger, const ClusterSummary *summary, GArray *hours, Doubts doubts)
{
    Window window = summary->window;
    if (windows_extent(hours).from - window.from <= QUIET_OPENING_SECONDS)
        windows_add(hours, (Window){window.from, windows_extent(hours).from});
    g_autoptr(GArray) events = ledger_events(ledger, &summary->cluster, window);
    g_autoptr(GArray) reservations = ledger_reservations(ledger, &summary->cluster, window);
    bool has_power_downs = false;
    FOR_EACH (const EventRow, event, events)
        has_power_downs |= event_is_power_down(event);

    /* A listing shows only the oldest release that can have written it, and the site may have upgraded since. */
    Release stated = summary->cluster.release > release_oldest() ? summary->cluster.release : release_newest();
    g_autoptr(GArray) releases = g_array_append_val(g_array_new(FALSE, FALSE, sizeof stated), stated);
    for (Release other = release_of_earlier_rollup(release_newest() + 1);
         other != 0 && (has_power_downs || reservations->len > 0); other = release_of_earlier_rollup(other))
        g_array_append_val(releases, other);

    Forecast all = {.prediction.hours = hours, .has_power_downs = has_power_downs};
    if ((doubts & doubt_bit(DOUBT_RESERVATIONS)) != 0)
        ledger_visit_jobs(ledger, &summary->cluster, window, JOB_RESTATED, note_reservation, &all);
    GArray *forecasts = g_array_new(FALSE, FALSE, sizeof(Forecast));
    FOR_EACH (const Release, release, releases) {
        Forecast forecast = all;
        forecast.prediction.release = *release;
        for (forecast.ignores_jobs = 0; forecast.ignores_jobs <= all.ignores_jobs; forecast.ignores_jobs++)
            g_array_append_val(forecasts, forecast);
    }
    return forecasts;
}

/* The day's reservations, and those that the forecast takes as having IGNORE_JOBS. The caller owns the array. */
static GArray *with_unknown_reservations(const DayFacts *facts, const Forecast *forecast)
{
    enum { IGNORE_JOBS = 0x40 };
    GArray *all = g_array_append_vals(g_array_new(FALSE, FALSE, sizeof(ReservationRow)), facts->reservations->data,
                                      facts->reservations->len);
    for (size_t i = 0; i < facts->job_count; i++) {
        uint32_t id = facts->jobs[i]->row.reservation;
        bool is_known = id == 0;
        FOR_EACH (const ReservationRow, row, all)
            is_known |= row->id == id;
        if (!is_known && (forecast->ignores_jobs & 1U << place_of_reservation(forecast, id)) != 0)
            g_array_append_vals(all,
                                &(ReservationRow){facts->day.from, facts->day.to, 0, IGNORE_JOBS, "", "", "",
                                                  tres_set_get(NULL, 0), .id = id},
                                1);
    }
    return all;
}

void days_visit(Ledger *ledger, const ClusterSummary *summary, const Forecast *forecast,
                void (*visit)(const DayFacts *facts, void *context), void *context)
{
    g_autoptr(GArray) covered = ledger_coverage(ledger, &summary->cluster, summary->window);
    g_autoptr(DayWalk) walk =
        day_walk_new(ledger, &summary->cluster, JOB_HOLDINGS | JOB_ONLY_FOR_REPLAY, BOOT_LOOKAHEAD_DAYS);
    Window extent = windows_extent(covered);
    if (covered->len > 0)
        day_walk_plan(walk, (Window){calendar_period(ledger_calendar(ledger), GRAIN_DAY, extent.from).from,
                                     calendar_period(ledger_calendar(ledger), GRAIN_DAY, extent.to - 1).to});
    for (Window day = {.to = extent.from}; day.to < extent.to;) {
        day = calendar_period(ledger_calendar(ledger), GRAIN_DAY, day.to);
        if (!windows_overlap(covered, day))
            continue;
        DayJobs held = day_walk_move(walk, day);
        for (size_t k = held.first_new; k < held.count; k++)
            job_apply_release_rules(held.jobs[k]);
        DayFacts facts = day_walk_facts(walk, true);
        g_autoptr(GHashTable) outages = facts.outages = outages_by_node(facts.events, facts.reservations);
        g_autoptr(GArray) assumed =
            forecast != NULL && forecast->ignores_jobs != 0 ? with_unknown_reservations(&facts, forecast) : NULL;
        facts.reservations = assumed != NULL ? assumed : facts.reservations;
        /* With no sums to check a wait against, only a recent power-down counts, which may be of the day before. */
        g_autoptr(GArray) earlier =
            forecast != NULL
                ? ledger_events(ledger, &summary->cluster, (Window){day.from - LONGEST_BOOT_SECONDS, day.from})
                : NULL;
        facts.power_downs = earlier != NULL ? earlier : facts.power_downs;
        facts.prediction = forecast != NULL ? &forecast->prediction : NULL;
        visit(&facts, context);
    }
}

typedef struct {
    Window window;
    const GArray *hours; /* those that are forecast; or NULL */
    DayBalance *balance;
    UsageTables *tables;
} Collection;

static void add_row(UsageTables *tables, const HourBalance *hour)
{
    const int64_t *sums = hour->stored;
    UsageRow row = {GRAIN_HOUR,
                    hour->tres,
                    hour->hour,
                    .count = sums[COLUMN_REPORTED] / HOUR_SECONDS,
                    .allocated = sums[COLUMN_ALLOCATED],
                    .down = sums[COLUMN_DOWN],
                    .planned_down = sums[COLUMN_PLANNED_DOWN],
                    .idle = sums[COLUMN_IDLE]};
    g_array_append_val(tables->rows[GRAIN_HOUR], row);
    windows_add(tables->coverage, (Window){hour->hour, hour->hour + HOUR_SECONDS});
}

static void collect_day(const DayFacts *facts, void *context)
{
    const Collection *collection = context;
    g_autoptr(DayBalance) day = reconcile_day(facts, 0, NULL);
    FOR_EACH (const HourBalance, hour, day->hours) {
        if (!window_contains(collection->window, hour->hour))
            continue;
        g_array_append_vals(collection->balance->hours, hour, 1);
        if (collection->hours != NULL &&
            windows_overlap(collection->hours, (Window){hour->hour, hour->hour + HOUR_SECONDS}) &&
            !window_contains(facts->usage_extent, hour->hour))
            add_row(collection->tables, hour);
    }
    FOR_EACH (HourCause, cause, day->causes) {
        cause->subject = g_string_chunk_insert_const(collection->balance->text, cause->subject);
        if (window_contains(collection->window, cause->hour))
            g_array_append_vals(collection->balance->causes, cause, 1);
    }
}

static int compare_starts(const void *a, const void *b)
{
    return COMPARE(((const UsageRow *)a)->start, ((const UsageRow *)b)->start);
}

DayBalance *forecast_balance(Ledger *ledger, const ClusterSummary *summary, const Forecast *forecast,
                             UsageTables *tables)
{
    Collection collection = {summary->window, forecast != NULL ? forecast->prediction.hours : NULL, day_balance_new(),
                             tables};
    days_visit(ledger, summary, forecast, collect_day, &collection);
    g_array_sort(tables->rows[GRAIN_HOUR], compare_starts);
    return collection.balance;
}

typedef struct {
    SumKey key; /* `from` is the column */
    int64_t longest_waits, excess;
} Figure;

static Figure *figure_of(GHashTable *figures, const BalanceLine *line, UsageColumn column)
{
    return sums_get(figures, (SumKey){column, 0, line->account, line->user, line->tres}, sizeof(Figure));
}

static int64_t cause_amount(const BalanceLine *line, FindingCode code)
{
    FOR_EACH (const CauseTotal, cause, line->causes) {
        if (strcmp(cause->id, finding_kind(code)->id) == 0)
            return cause->amount;
    }
    return 0;
}

static void allow_for_waits(const GPtrArray *lines, const GPtrArray *with_waits, int64_t unit)
{
    g_autoptr(GHashTable) figures = sums_new();
    FOR_EACH_POINTER (const BalanceLine, line, with_waits)
        figure_of(figures, line, line->column)->longest_waits = cause_amount(line, CAUSE_WAITED_FOR_BOOT);
    FOR_EACH_POINTER (const BalanceLine, line, lines)
        figure_of(figures, line, line->column)->excess = line->unexplained;
    FOR_EACH_POINTER (BalanceLine, line, lines) {
        const Figure *allocated = figure_of(figures, line, COLUMN_ALLOCATED);
        /* What a wait adds to Allocated, it takes off Idle. */
        bool is_due = line->column == COLUMN_ALLOCATED ||
                      (line->column == COLUMN_IDLE && ABS(line->unexplained + allocated->excess) <= unit);
        if (!is_due || allocated->excess <= 0 || allocated->excess > allocated->longest_waits + unit)
            continue;
        balance_line_add_cause(line, finding_kind(CAUSE_WAITED_FOR_BOOT)->id, "", line->period, line->unexplained);
        line->unexplained = 0;
        g_array_set_size(line->remainders, 0);
    }
}

void summary_allow_for_waits(ClusterSummary *summary, const ClusterSummary *with_waits, int64_t unit)
{
    allow_for_waits(summary->lines, with_waits->lines, unit);
    /* Those lines set root's Used against Allocated, where the waits cancel out. */
    FOR_EACH_POINTER (BalanceLine, line, summary->root_lines) {
        FOR_EACH_POINTER (const BalanceLine, root, summary->lines) {
            int64_t waits = root->tres == line->tres && root->account == line->account && root->user == NULL
                                ? cause_amount(root, CAUSE_WAITED_FOR_BOOT)
                                : 0;
            if (waits == 0 || waits != line->unexplained)
                continue;
            line->ledger_min = line->ledger_max = line->ledger += waits;
            line->unexplained = 0;
            g_array_set_size(line->remainders, 0);
        }
    }
}

bool column_can_be_checked(UsageColumn column, Doubts doubts)
{
    Doubts needed = column == COLUMN_ALLOCATED
                        ? 0
                        : doubt_bit(DOUBT_EVENTS) | (column == COLUMN_REPORTED ? 0 : doubt_bit(DOUBT_RESERVATIONS));
    return (doubts & needed) == 0;
}

void summary_drop_unchecked(ClusterSummary *summary, Doubts doubts)
{
    for (guint i = summary->lines->len; i-- > 0;) {
        const BalanceLine *line = summary->lines->pdata[i];
        bool needs_tree = line->account != NULL && line->user == NULL && strcmp(line->account, "root") != 0;
        if (!column_can_be_checked(line->column, doubts) || (needs_tree && (doubts & doubt_bit(DOUBT_TREE)) != 0))
            g_ptr_array_remove_index(summary->lines, i);
    }
}

int64_t summary_unexplained_size(const ClusterSummary *summary)
{
    int64_t size = 0;
    FOR_EACH_POINTER (const BalanceLine, line, summary->lines) {
        FOR_EACH (const Remainder, remainder, line->remainders)
            size += ABS(remainder->amount);
    }
    return size;
}

void notes_add_unchecked(GPtrArray *notes, const ClusterSummary *summary, ReportKind kind, Doubts doubts)
{
    const char *name = summary->cluster.name;
    if (kind == REPORT_ACCOUNTS && (doubts & doubt_bit(DOUBT_TREE)) != 0)
        strings_add(notes,
                    "cannot check the accounts of %s, only its users and root: that needs sacctmgr's associations",
                    name);
    if (kind == REPORT_UTILIZATION && !column_can_be_checked(COLUMN_REPORTED, doubts))
        strings_add(
            notes,
            "cannot check Down, Planned Down, Idle and Reported of %s: they need sacctmgr's events and reservations",
            name);
    else if (kind == REPORT_UTILIZATION && !column_can_be_checked(COLUMN_DOWN, doubts))
        strings_add(notes, "cannot check Down, Planned Down and Idle of %s: they need sacctmgr's reservations", name);
    if (summary_unexplained_size(summary) > 0)
        strings_add(
            notes, "sacct cannot show every cause of difference on %s, such as records that arrived late%s%s", name,
            (doubts & doubt_bit(DOUBT_EVENTS)) != 0 ||
                    !release_follows(summary->cluster.release, RULE_POWER_DOWN_EVENTS)
                ? " or jobs that waited for a boot"
                : "",
            (doubts & doubt_bit(DOUBT_RESERVATIONS)) != 0 ? "; reserved GPUs need sacctmgr's reservations" : "");
}
