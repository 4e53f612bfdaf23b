#include "engine/recompute.h"

#include "base/windows.h"
#include "base/worker.h"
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
    const Job *job;
    bool had_holdings;
} ChangedJob;

/* What was worked out for one day. It waits, so that it can be stored while the next day's jobs are placed. */
typedef struct {
    Window day;
    GArray *changed_jobs;
    GPtrArray *placement_findings, *balance_findings;
    GHashTable *sums; /* this and `balance` are NULL if the day only needed placing */
    DayBalance *balance;
} DayResult;

typedef struct {
    const EngineSettings *settings;
    Ledger *ledger;
    const Cluster *cluster;
    const Calendar *calendar;
    DayWalk *walk;
    Worker *storer; /* while it works, the ledger and `waiting` are its alone */
    GArray *covered, *lost;
    GArray *to_place; /* these two shrink as the days are done, and grow when holdings change */
    GArray *to_balance;
    GArray *months_to_check;
    int64_t jobs_in_stage;
    DayResult *waiting; /* or NULL */
} Recomputation;

static DayResult *day_result_new(Window day)
{
    DayResult *result = g_new(DayResult, 1);
    *result =
        (DayResult){day, g_array_new(FALSE, FALSE, sizeof(ChangedJob)), findings_new(), findings_new(), NULL, NULL};
    return result;
}

static void day_result_free(DayResult *result)
{
    g_array_unref(result->changed_jobs);
    g_ptr_array_unref(result->placement_findings);
    g_ptr_array_unref(result->balance_findings);
    g_clear_pointer(&result->sums, g_hash_table_unref);
    g_clear_pointer(&result->balance, day_balance_free);
    g_free(result);
}
G_DEFINE_AUTOPTR_CLEANUP_FUNC(DayResult, day_result_free)

static void store_waiting_day(void *recomputation)
{
    Recomputation *work = recomputation;
    g_autoptr(DayResult) result = g_steal_pointer(&work->waiting);
    if (result == NULL)
        return;
    Ledger *ledger = work->ledger;
    const Cluster *cluster = work->cluster;
    Window day = result->day;
    int64_t now = work->settings->now;
    FOR_EACH (const ChangedJob, change, result->changed_jobs)
        ledger_store_holdings(ledger, change->job, change->had_holdings);
    ledger_replace_findings(ledger, cluster, SCOPE_PLACEMENT, day.from, result->placement_findings, now);
    if (result->balance != NULL) {
        ledger_store_daily_sums(ledger, cluster, day, result->sums);
        ledger_store_balance(ledger, cluster, day, result->balance);
        ledger_replace_findings(ledger, cluster, SCOPE_BALANCE, day.from, result->balance_findings, now);
    }
    ledger_mark_up_to_date(ledger, cluster, day, result->balance);
}

static void note_change(const Job *job, bool had_holdings, void *changed_jobs)
{
    g_array_append_vals(changed_jobs, &(ChangedJob){job, had_holdings}, 1);
}

static void mark_days_of_changes(Recomputation *work, const GArray *changed_jobs)
{
    FOR_EACH (const ChangedJob, change, changed_jobs) {
        /* The days of a job that was never placed are stale already. */
        if (!change->had_holdings)
            continue;
        /* The row that goes on after a resize depends on this one, and may begin on the next day. */
        const Job *job = change->job;
        int64_t end = job->span.to + (job->row.state == JOB_STATE_RESIZING);
        Window span = {job->span.from, MIN(end, work->cluster->horizon)};
        windows_add(work->to_place, span);
        windows_add(work->to_balance, span);
    }
}

/* Stores the day that was waiting, and leaves this one in its place. */
static void place_day(Recomputation *work, Window day)
{
    /* A walk that skips days reads earlier jobs' holdings from the ledger. */
    if (work->waiting != NULL && work->waiting->day.to != day.from)
        store_waiting_day(work);
    DayJobs jobs = day_walk_move(work->walk, day);
    DayResult *result = day_result_new(day);
    worker_start(work->storer, store_waiting_day, work);
    day_place_jobs(work->walk, jobs, day, result->placement_findings, note_change, result->changed_jobs);
    worker_wait(work->storer);
    work->waiting = result;
    work->jobs_in_stage += result->changed_jobs->len;
    mark_days_of_changes(work, result->changed_jobs);
}

static void balance_day(Recomputation *work, Window day)
{
    DayResult *result = work->waiting;
    windows_add(work->months_to_check, calendar_period(work->calendar, GRAIN_MONTH, day.from));
    bool is_covered = windows_overlap(work->covered, day);
    if (!is_covered && !windows_overlap(work->lost, day)) {
        /* The day has no figures, though it may have had some under a horizon that was wrong. */
        result->sums = g_hash_table_new(NULL, NULL);
        result->balance = day_balance_new();
        ledger_store_down_hours(work->ledger, work->cluster, day, result->sums);
        return;
    }
    g_auto(DayFigures) figures =
        day_figures_make(work->walk, work->cluster, work->settings->tolerance, result->balance_findings);
    ledger_store_down_hours(work->ledger, work->cluster, day, figures.facts.outages);
    result->sums = g_hash_table_ref(figures.sums);
    result->balance = g_steal_pointer(&figures.balance);
    if (!is_covered)
        g_ptr_array_set_size(result->balance_findings, 0);

    g_autoptr(GArray) closings = ledger_closings(work->ledger, day);
    FOR_EACH (const Closing, closing, closings) {
        store_waiting_day(work);
        corrections_add(work->ledger, closing, &figures.facts, work->settings->now);
    }
}

static void recompute_day(Recomputation *work, Window day)
{
    place_day(work, day);
    if (windows_overlap(work->to_balance, day))
        balance_day(work, day);
    windows_remove(work->to_place, (Window){INT64_MIN / 2, day.to});
    windows_remove(work->to_balance, (Window){INT64_MIN / 2, day.to});
}

/* Leaves in the ledger all that the next process would need to go on from here. */
static void end_stage(Recomputation *work)
{
    store_waiting_day(work);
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
    g_autoptr(Worker) storer = worker_new("store");
    Recomputation work = {
        settings, ledger, cluster, ledger_calendar(ledger), walk, storer, covered, lost, to_place, to_balance,
        months,   0,      NULL};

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
