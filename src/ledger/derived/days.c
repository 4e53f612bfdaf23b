#include "ledger/derived/days.h"

#include "base/windows.h"
#include "ledger/sqlite/query.h"

void ledger_mark_stale(Ledger *ledger, const Cluster *cluster, Window window, Staleness staleness)
{
    for (int64_t time = window.from; time < window.to;) {
        Window day = calendar_period(ledger_calendar(ledger), GRAIN_DAY, time);
        query_change(ledger, sql_days_mark_stale, WITH(CLUSTER(cluster), WINDOW(day), NUMBER("stale", staleness)));
        time = day.to;
    }
}

void ledger_mark_all_stale(Ledger *ledger, const Cluster *cluster)
{
    query_change(ledger, sql_days_mark_all_stale, WITH(CLUSTER(cluster)));
}

void ledger_mark_differing_stale(Ledger *ledger, const Cluster *cluster, Window window)
{
    query_change(ledger, sql_days_mark_differing_stale, WITH(CLUSTER(cluster), WINDOW(window)));
}

GArray *ledger_stale_windows(Ledger *ledger, const Cluster *cluster, Staleness staleness)
{
    GArray *windows = windows_new(NO_TIME);
    Query *query = query_start(ledger, sql_days_stale, NULL, WITH(CLUSTER(cluster), NUMBER("stale", staleness)));
    while (query_next(query, NULL))
        windows_add(windows, (Window){query_int(query, "time_from"), query_int(query, "time_to")});
    return windows;
}

void ledger_mark_up_to_date(Ledger *ledger, const Cluster *cluster, Window day, const DayBalance *balance)
{
    if (balance == NULL)
        query_change(ledger, sql_days_mark_placed, WITH(CLUSTER(cluster), WINDOW(day)));
    else
        query_change(ledger, sql_days_mark_balanced,
                     WITH(CLUSTER(cluster), WINDOW(day), NUMBER("differs_from_replay", balance->differs_from_replay)));
}

void ledger_clear_days(Ledger *ledger)
{
    query_script(ledger, sql_days_clear_all);
}
