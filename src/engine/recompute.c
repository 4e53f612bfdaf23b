#include "engine/recompute.h"

#include "base/windows.h"
#include "engine/checks.h"
#include "engine/corrections.h"
#include "engine/day_figures.h"
#include "ledger/audit/findings.h"
#include "ledger/derived/balances.h"
#include "ledger/derived/daily_sums.h"
#include "ledger/derived/days.h"
#include "ledger/derived/down_hours.h"
#include "ledger/derived/holdings.h"
#include "ledger/facts/clusters.h"

enum { JOBS_PER_STAGE = 200000 };

typedef struct {
    const EngineSettings *settings;
    Ledger *ledger;
    const Cluster *cluster;
    const Calendar *calendar;
    DayWalk *walk;
    GArray *covered, *lost;
    GArray *to_place; /* these two shrink as the days are done, and grow when holdings change */
    GArray *to_balance;
    GArray *months_to_check;
    int64_t jobs_in_stage;
} Recomputation;

static void store_change(const Job *job, bool had_holdings, void *context)
{
    Recomputation *work = context;
    ledger_store_holdings(work->ledger, job, had_holdings);
    work->jobs_in_stage++;
    /* The days of a job that was never placed are stale already. */
    if (had_holdings) {
        /* The row that goes on after a resize depends on this one, and may begin on the next day. */
        int64_t end = job->span.to + (job->row.state == JOB_STATE_RESIZING);
        Window span = {job->span.from, MIN(end, work->cluster->horizon)};
        windows_add(work->to_place, span);
        windows_add(work->to_balance, span);
    }
}

static void balance_day(Recomputation *work, Window day)
{
    Ledger *ledger = work->ledger;
    const Cluster *cluster = work->cluster;
    g_autoptr(GPtrArray) findings = findings_new();
    g_auto(DayFigures) figures = day_figures_make(work->walk, cluster, work->settings->tolerance, findings);
    DayBalance *balance = figures.balance;
    ledger_store_daily_sums(ledger, cluster, day, figures.sums);
    ledger_store_down_hours(ledger, cluster, day, figures.facts.outages);
    ledger_store_balance(ledger, cluster, day, balance);
    if (!windows_overlap(work->covered, day))
        g_ptr_array_set_size(findings, 0);
    ledger_replace_findings(ledger, cluster, SCOPE_BALANCE, day.from, findings, work->settings->now);
    ledger_mark_up_to_date(ledger, cluster, day, balance);
    windows_add(work->months_to_check, calendar_period(work->calendar, GRAIN_MONTH, day.from));

    g_autoptr(GArray) closings = ledger_closings(ledger, day);
    FOR_EACH (const Closing, closing, closings)
        corrections_add(ledger, closing, &figures.facts, work->settings->now);
}

/* The day has no figures, though it may have had some under a horizon that was wrong. */
static void clear_day(Recomputation *work, Window day)
{
    g_autoptr(GHashTable) no_sums = g_hash_table_new(NULL, NULL);
    g_autoptr(DayBalance) no_balance = day_balance_new();
    g_autoptr(GPtrArray) no_findings = findings_new();
    ledger_store_daily_sums(work->ledger, work->cluster, day, no_sums);
    ledger_store_down_hours(work->ledger, work->cluster, day, no_sums);
    ledger_store_balance(work->ledger, work->cluster, day, no_balance);
    ledger_replace_findings(work->ledger, work->cluster, SCOPE_BALANCE, day.from, no_findings, work->settings->now);
    ledger_mark_up_to_date(work->ledger, work->cluster, day, no_balance);
    windows_add(work->months_to_check, calendar_period(work->calendar, GRAIN_MONTH, day.from));
}

static void recompute_day(Recomputation *work, Window day)
{
    g_autoptr(GPtrArray) findings = findings_new();
    day_place_jobs(work->walk, day, findings, store_change, work);
    ledger_replace_findings(work->ledger, work->cluster, SCOPE_PLACEMENT, day.from, findings, work->settings->now);
    if (!windows_overlap(work->to_balance, day))
        ledger_mark_up_to_date(work->ledger, work->cluster, day, NULL);
    else if (windows_overlap(work->covered, day) || windows_overlap(work->lost, day))
        balance_day(work, day);
    else
        clear_day(work, day);
    windows_remove(work->to_place, (Window){INT64_MIN / 2, day.to});
    windows_remove(work->to_balance, (Window){INT64_MIN / 2, day.to});
}

/* Leaves in the ledger all that the next process would need to go on from here. */
static void end_stage(Recomputation *work)
{
    FOR_EACH (const Window, part, work->to_balance)
        ledger_mark_stale(work->ledger, work->cluster, *part, STALE_ALL);
    FOR_EACH (const Window, months, work->months_to_check) {
        for (int64_t time = months->from; time < months->to;) {
            Window month = calendar_period(work->calendar, GRAIN_MONTH, time);
            check_usage_tables(work->settings, work->ledger, work->cluster, month);
            time = month.to;
        }
    }
    g_array_set_size(work->months_to_check, 0);
    work->jobs_in_stage = 0;
}

/* A day's jobs are evidence for those that began in the days before it. */
static Window with_days_before(Ledger *ledger, Window days)
{
    for (int back = 0; back < PLACEMENT_LOOKAHEAD_DAYS && days.from > 0; back++)
        days.from = calendar_period(ledger_calendar(ledger), GRAIN_DAY, days.from - 1).from;
    return days;
}

static GArray *days_to_place(Ledger *ledger, const Cluster *cluster)
{
    g_autoptr(GArray) stale = ledger_stale_windows(ledger, cluster, STALE_PLACEMENT);
    GArray *days = windows_new(NO_TIME);
    FOR_EACH (const Window, part, stale)
        windows_add(days, with_days_before(ledger, *part));
    return days;
}

bool recompute_cluster(const EngineSettings *settings, Ledger *ledger, const Cluster *cluster, bool in_stages,
                       GError **error)
{
    g_autoptr(GArray) covered = ledger_windows(ledger, cluster, WINDOWS_COVERED);
    g_autoptr(GArray) lost = ledger_windows(ledger, cluster, WINDOWS_LOST);
    g_autoptr(GArray) to_place = days_to_place(ledger, cluster);
    if (covered->len + lost->len == 0 || to_place->len == 0)
        return ledger_check(ledger, error);
    g_autoptr(GArray) to_balance = ledger_stale_windows(ledger, cluster, STALE_ALL);
    g_autoptr(GArray) months = windows_new(NO_TIME);
    if (in_stages && !ledger_commit(ledger, error))
        return false;
    g_autoptr(DayWalk) walk = day_figures_walk(ledger, cluster);
    if (in_stages)
        day_walk_read_ahead(walk);
    Recomputation work = {settings,   ledger, cluster, ledger_calendar(ledger), walk, covered, lost, to_place,
                          to_balance, months, 0};

    Window extent = windows_extent(to_place);
    while (to_place->len > 0 && ledger_check(ledger, NULL)) {
        Window day = calendar_period(work.calendar, GRAIN_DAY, g_array_index(to_place, Window, 0).from);
        settings->progress("Placing", (double)(day.from - extent.from) / (double)window_seconds(extent));
        recompute_day(&work, day);
        if (in_stages && work.jobs_in_stage >= JOBS_PER_STAGE) {
            end_stage(&work);
            if (!ledger_commit(ledger, error))
                return false;
        }
    }
    end_stage(&work);
    return ledger_check(ledger, error);
}

bool recompute_ledger(const EngineSettings *settings, Ledger *ledger, GError **error)
{
    g_autoptr(GArray) clusters = ledger_clusters(ledger);
    FOR_EACH (const Cluster, cluster, clusters) {
        if (!recompute_cluster(settings, ledger, cluster, false, error))
            return false;
    }
    return ledger_check(ledger, error);
}
