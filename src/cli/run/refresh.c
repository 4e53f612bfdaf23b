#include "cli/run/refresh.h"

#include "base/windows.h"
#include "cli/progress.h"
#include "cli/run/checks.h"
#include "cli/run/derive.h"
#include "ledger/balances.h"
#include "ledger/clusters.h"
#include "ledger/corrections.h"
#include "ledger/days.h"
#include "ledger/findings.h"
#include "ledger/holdings.h"
#include "ledger/node_days.h"
#include "reconcile/day.h"

enum { JOBS_PER_STAGE = 200000 };

typedef struct {
    const Invocation *call;
    Ledger *ledger;
    const Cluster *cluster;
    const Calendar *calendar;
    DayWalk *walk;
    GArray *read;     /* the windows whose facts are complete */
    GArray *to_place; /* these two shrink as the days are done, and grow when holdings change */
    GArray *to_balance;
    GArray *months_to_check;
    int64_t jobs_in_stage;
} Refresh;

static void store_change(const Job *job, bool had_holdings, void *context)
{
    Refresh *refresh = context;
    ledger_store_holdings(refresh->ledger, job, had_holdings);
    refresh->jobs_in_stage++;
    /* The days of a job that was never placed are stale already. */
    if (had_holdings) {
        Window span = {job->span.from, MIN(job->span.to, refresh->cluster->horizon)};
        windows_add(refresh->to_place, span);
        windows_add(refresh->to_balance, span);
    }
}

static void correct_closed_period(Refresh *refresh, const Closing *closing, const DayFacts *facts)
{
    g_autoptr(GArray) corrections = ledger_missing_corrections(refresh->ledger, closing, facts);
    if (corrections->len == 0)
        return;
    int64_t now = refresh->call->now;
    ledger_add_corrections(refresh->ledger, refresh->cluster, corrections, now);
    int64_t net = 0;
    for (guint i = 0; i < corrections->len; i++) {
        const Correction *correction = &g_array_index(corrections, Correction, i);
        net += correction->kind == GRES_GPU ? correction->seconds : 0;
    }
    const Correction *first = &g_array_index(corrections, Correction, 0);
    g_autoptr(GPtrArray) findings = findings_new();
    g_autofree char *subject =
        g_strdup_printf("%s, found %s", closing->label, calendar_format(refresh->calendar, now).text);
    findings_add(findings, finding_kind(FINDING_CLOSED_PERIOD_CORRECTED), subject, first->window, net,
                 "the closed period %s has %u correction(s) on %s, the first for job %s; reports keep the closed "
                 "figures unless given --restated",
                 closing->label, corrections->len,
                 calendar_format_period(refresh->calendar, GRAIN_DAY, first->window.from).text, first->job)
        ->severity = net != 0 ? SEVERITY_WARNING : SEVERITY_NOTICE;
    ledger_add_findings(refresh->ledger, refresh->cluster, SCOPE_RECORD, 0, findings, now);
}

static void balance_day(Refresh *refresh, Window day)
{
    Ledger *ledger = refresh->ledger;
    const Cluster *cluster = refresh->cluster;
    const DayFacts *facts = derive_facts(refresh->walk, cluster);
    ledger_store_node_day(ledger, cluster, day, facts->jobs, facts->job_count);

    g_autoptr(GPtrArray) findings = findings_new();
    g_autoptr(DayBalance) balance = reconcile_day(facts, refresh->call->config->tolerance, findings);
    ledger_store_balance(ledger, cluster, day, balance);
    ledger_replace_findings(ledger, cluster, SCOPE_BALANCE, day.from, findings, refresh->call->now);
    ledger_mark_fresh(ledger, cluster, day, balance);
    if (balance->ends_with_purged_jobs) {
        windows_add(refresh->to_place, (Window){day.to, day.to + 1});
        windows_add(refresh->to_balance, (Window){day.to, day.to + 1});
    }
    windows_add(refresh->months_to_check, calendar_period(refresh->calendar, GRAIN_MONTH, day.from));

    g_autoptr(GArray) closings = ledger_closings(ledger, day);
    for (guint i = 0; i < closings->len; i++)
        correct_closed_period(refresh, &g_array_index(closings, Closing, i), facts);
}

static void refresh_day(Refresh *refresh, Window day)
{
    g_autoptr(GPtrArray) findings = findings_new();
    derive_holdings(refresh->walk, day, findings, store_change, refresh);
    ledger_replace_findings(refresh->ledger, refresh->cluster, SCOPE_PLACEMENT, day.from, findings, refresh->call->now);
    if (windows_overlap(refresh->to_balance, day) && windows_overlap(refresh->read, day))
        balance_day(refresh, day);
    else
        ledger_mark_fresh(refresh->ledger, refresh->cluster, day, NULL);
    windows_remove(refresh->to_place, (Window){INT64_MIN / 2, day.to});
    windows_remove(refresh->to_balance, (Window){INT64_MIN / 2, day.to});
}

/* Leaves in the ledger all that the next process would need to go on from here. */
static void end_stage(Refresh *refresh)
{
    for (guint i = 0; i < refresh->to_balance->len; i++)
        ledger_mark_stale(refresh->ledger, refresh->cluster, g_array_index(refresh->to_balance, Window, i), STALE_ALL);
    for (guint i = 0; i < refresh->months_to_check->len; i++) {
        Window months = g_array_index(refresh->months_to_check, Window, i);
        for (int64_t time = months.from; time < months.to;) {
            Window month = calendar_period(refresh->calendar, GRAIN_MONTH, time);
            check_usage_tables(refresh->ledger, refresh->cluster, refresh->calendar, month,
                               refresh->call->config->tolerance, refresh->call->now);
            time = month.to;
        }
    }
    g_array_set_size(refresh->months_to_check, 0);
    refresh->jobs_in_stage = 0;
}

/* A day's jobs are evidence for those that began in the days before it. */
static Window with_days_before(Ledger *ledger, Window days)
{
    for (int back = 0; back < PLACEMENT_LOOKAHEAD_DAYS && days.from > 0; back++)
        days.from = calendar_period(ledger_calendar(ledger), GRAIN_DAY, days.from - 1).from;
    return days;
}

Preload *refresh_preload(Ledger *ledger, const Cluster *cluster)
{
    Window last_day = calendar_period(ledger_calendar(ledger), GRAIN_DAY, cluster->horizon - 1);
    return preload_start(ledger, cluster, with_days_before(ledger, last_day));
}

static GArray *days_to_place(Ledger *ledger, const Cluster *cluster)
{
    g_autoptr(GArray) stale = ledger_stale_windows(ledger, cluster, STALE_PLACEMENT);
    GArray *days = windows_new((Window){0, 0});
    for (guint i = 0; i < stale->len; i++)
        windows_add(days, with_days_before(ledger, g_array_index(stale, Window, i)));
    return days;
}

bool refresh_cluster(const Invocation *call, Ledger *ledger, const Cluster *cluster, bool in_stages, Preload *preload,
                     GError **error)
{
    g_autoptr(GArray) read = ledger_read_windows(ledger, cluster);
    g_autoptr(GArray) to_place = days_to_place(ledger, cluster);
    if (read->len == 0 || to_place->len == 0)
        return ledger_check(ledger, error);
    g_autoptr(GArray) to_balance = ledger_stale_windows(ledger, cluster, STALE_ALL);
    g_autoptr(GArray) months = windows_new((Window){0, 0});
    if (in_stages && !ledger_commit(ledger, error))
        return false;
    g_autoptr(DayWalk) walk = derive_walk(ledger, cluster);
    if (in_stages)
        day_walk_read_ahead(walk);
    else
        day_walk_use_preload(walk, preload);
    Refresh refresh = {call, ledger, cluster, ledger_calendar(ledger), walk, read, to_place, to_balance, months, 0};

    Window extent = windows_extent(to_place);
    while (to_place->len > 0 && ledger_check(ledger, NULL)) {
        Window day = calendar_period(refresh.calendar, GRAIN_DAY, g_array_index(to_place, Window, 0).from);
        progress_show("Placing", (double)(day.from - extent.from) / (double)window_seconds(extent));
        refresh_day(&refresh, day);
        if (in_stages && refresh.jobs_in_stage >= JOBS_PER_STAGE) {
            end_stage(&refresh);
            if (!ledger_commit(ledger, error))
                return false;
        }
    }
    end_stage(&refresh);
    return ledger_check(ledger, error);
}

bool refresh_ledger(const Invocation *call, Ledger *ledger, GError **error)
{
    g_autoptr(GArray) clusters = ledger_clusters(ledger);
    for (guint i = 0; i < clusters->len; i++) {
        if (!refresh_cluster(call, ledger, &g_array_index(clusters, Cluster, i), false, NULL, error))
            return false;
    }
    return ledger_check(ledger, error);
}
