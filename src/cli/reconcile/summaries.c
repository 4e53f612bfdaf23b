#include "cli/reconcile/summaries.h"

#include "ledger/balances.h"
#include "ledger/history.h"
#include "reconcile/summary/sreport_rules.h"

LoadedTables *usage_tables_load(Ledger *ledger, const Cluster *cluster, const Calendar *calendar, Window window)
{
    LoadedTables *loaded = g_new(LoadedTables, 1);
    loaded->tables =
        (UsageTables){.cluster = cluster, .calendar = calendar, .extent = ledger_usage_extent(ledger, cluster)};
    for (Grain grain = 0; grain < GRAIN_COUNT; grain++)
        loaded->tables.rows[grain] = loaded->arrays[grain] = ledger_usage(ledger, cluster, grain, window);
    loaded->tables.coverage = loaded->arrays[GRAIN_COUNT] = ledger_coverage(ledger, cluster);
    return loaded;
}

void loaded_tables_free(LoadedTables *loaded)
{
    for (size_t i = 0; i < G_N_ELEMENTS(loaded->arrays); i++)
        g_array_unref(loaded->arrays[i]);
    g_free(loaded);
}

Window summary_asked_window(const Books *books, const Invocation *call)
{
    Window window = books->window;
    if (!call->has_window || call->window.from == 0)
        window.from = calendar_period(call->calendar, GRAIN_HOUR, window.from).from;
    if (!call->has_window || call->window.to == TIME_MAX)
        window.to = MAX(calendar_period(call->calendar, GRAIN_HOUR, window.to).from,
                        calendar_period(call->calendar, GRAIN_HOUR, window.from).to);
    return window;
}

ClusterSummary *summary_start(Ledger *ledger, const Cluster *cluster, const Invocation *call, Window asked, bool exact)
{
    /* Nothing that slurmdbd has written is in the future, whatever this machine's clock says. */
    int64_t now = MAX(call->now, cluster->horizon);
    Window window = exact ? asked : sreport_window(call->calendar, cluster->release, asked, now);
    g_autoptr(GArray) coverage = ledger_coverage(ledger, cluster);
    return cluster_summary_new(cluster, asked, window, sreport_table(call->calendar, window, now), coverage);
}

ClusterSummary *summary_for_window(Ledger *ledger, const Cluster *cluster, const Invocation *call, Window asked)
{
    ClusterSummary *summary = summary_start(ledger, cluster, call, asked, false);
    g_autoptr(LoadedTables) loaded = usage_tables_load(ledger, cluster, call->calendar, summary->window);
    g_autoptr(DayBalance) balance = ledger_balance(ledger, cluster, summary->window);
    cluster_summary_add_usage(summary, &loaded->tables, balance, WHOLE_WINDOW);
    cluster_summary_finish(summary, call->calendar);
    return summary;
}

static void free_summary(gpointer summary)
{
    cluster_summary_free(summary);
}

GPtrArray *summaries_new(void)
{
    return g_ptr_array_new_with_free_func(free_summary);
}

GPtrArray *summaries_for_books(const Books *books, const Invocation *call)
{
    GPtrArray *summaries = summaries_new();
    for (guint i = 0; i < books->clusters->len; i++)
        g_ptr_array_add(summaries, summary_for_window(books->ledger, &g_array_index(books->clusters, Cluster, i), call,
                                                      summary_asked_window(books, call)));
    return summaries;
}
