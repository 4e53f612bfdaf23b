#include "ledger/days.h"

#include "base/windows.h"
#include "ledger/clusters.h"
#include "ledger/findings.h"
#include "ledger/internal.h"

void ledger_mark_stale(Ledger *ledger, const Cluster *cluster, Window window, Staleness staleness)
{
    const Calendar *calendar = ledger_calendar(ledger);
    for (int64_t time = window.from; time < window.to;) {
        Window day = calendar_period(calendar, GRAIN_DAY, time);
        Query *query = query_for_cluster(ledger, sql_days_mark_stale, cluster);
        query_bind_window(query, day);
        query_bind_int(query, ":stale", staleness);
        query_run(query);
        time = day.to;
    }
}

void ledger_mark_irregular_stale(Ledger *ledger, const Cluster *cluster, Window window)
{
    Query *query = query_for_cluster(ledger, sql_days_mark_irregular_stale, cluster);
    query_bind_window(query, window);
    query_run(query);
}

GArray *ledger_stale_windows(Ledger *ledger, const Cluster *cluster, Staleness staleness)
{
    GArray *windows = windows_new((Window){0, 0});
    Query *query = query_for_cluster(ledger, sql_days_stale, cluster);
    while (query_next(query)) {
        if (query_int(query, 2) >= staleness)
            windows_add(windows, (Window){query_int(query, 0), query_int(query, 1)});
    }
    return windows;
}

void ledger_mark_fresh(Ledger *ledger, const Cluster *cluster, Window day, const DayBalance *balance)
{
    Query *query = query_for_cluster(ledger, balance != NULL ? sql_days_mark_balanced : sql_days_mark_placed, cluster);
    query_bind_window(query, day);
    if (balance != NULL) {
        query_bind_int(query, ":differs", balance->differs_from_replay);
        query_bind_int(query, ":ends_with_purged_jobs", balance->ends_with_purged_jobs);
    }
    query_run(query);
}

bool ledger_day_follows_purged_jobs(Ledger *ledger, const Cluster *cluster, Window day)
{
    if (cluster->jobs_purged_before == 0)
        return false;
    if (day.from <= cluster->jobs_purged_before)
        return true;
    Query *query = query_for_cluster(ledger, sql_days_follows_purged_jobs, cluster);
    query_bind_int(query, ":day", day.from);
    return query_single_int(query, 0) != 0;
}

typedef struct {
    FindingScope scope;
    int64_t day;
} Check;

static void resolve_findings_of_days(Ledger *ledger, const Cluster *cluster, int64_t now)
{
    g_autoptr(GArray) checks = g_array_new(FALSE, FALSE, sizeof(Check));
    Query *query = query_for_cluster(ledger, sql_days_checked, cluster);
    while (query_next(query)) {
        Check check = {(FindingScope)query_int(query, 0), query_int(query, 1)};
        g_array_append_val(checks, check);
    }
    g_autoptr(GPtrArray) none = findings_new();
    for (guint i = 0; i < checks->len; i++) {
        Check check = g_array_index(checks, Check, i);
        ledger_replace_findings(ledger, cluster, check.scope, check.day, none, now);
    }
}

void ledger_count_days_in(Ledger *ledger, const char *zone, int64_t now)
{
    ledger_set_timezone(ledger, zone);
    ledger_execute(ledger, sql_days_forget_all);
    g_autoptr(GArray) clusters = ledger_clusters(ledger);
    for (guint i = 0; i < clusters->len; i++) {
        const Cluster *cluster = &g_array_index(clusters, Cluster, i);
        resolve_findings_of_days(ledger, cluster, now);
        ledger_mark_stale(ledger, cluster, (Window){ledger_first_record(ledger, cluster), cluster->horizon}, STALE_ALL);
    }
}
