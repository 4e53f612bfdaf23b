#include "ledger/clusters.h"

#include "base/windows.h"
#include "ledger/days.h"
#include "ledger/query.h"

static GArray *read_clusters(Ledger *ledger, const char *name)
{
    GArray *clusters = g_array_new(FALSE, FALSE, sizeof(Cluster));
    Query *query = query_start(ledger, sql_clusters_all);
    query_bind_text(query, ":name", name);
    while (query_next(query)) {
        Cluster cluster = {
            .ledger_id = query_int(query, 0),
            .name = query_interned(query, 1),
            .created = query_int(query, 2),
            .release = (Release)query_int(query, 3),
            .controller_release = (Release)query_int(query, 4),
            .rolled_to = {query_time(query, 5), query_time(query, 6), query_time(query, 7)},
            .horizon = query_time(query, 8),
            .jobs_purged_before = query_time(query, 9),
        };
        g_array_append_val(clusters, cluster);
    }
    return clusters;
}

GArray *ledger_clusters(Ledger *ledger)
{
    return read_clusters(ledger, NULL);
}

static void bind_identity(Query *query, const Cluster *cluster)
{
    query_bind_int(query, ":created", cluster->created);
    query_bind_int(query, ":release", cluster->release);
    query_bind_int(query, ":controller_release", cluster->controller_release);
}

Cluster ledger_enrol_cluster(Ledger *ledger, const Cluster *in_source)
{
    Query *query = query_start(ledger, sql_clusters_add);
    query_bind_text(query, ":name", in_source->name);
    bind_identity(query, in_source);
    query_run(query);

    g_autoptr(GArray) found = read_clusters(ledger, in_source->name);
    return found->len > 0 ? g_array_index(found, Cluster, 0) : *in_source;
}

void ledger_update_cluster(Ledger *ledger, const Cluster *cluster)
{
    Query *query = query_for_cluster(ledger, sql_clusters_update, cluster);
    bind_identity(query, cluster);
    query_bind_int(query, ":hours", cluster->rolled_to[GRAIN_HOUR]);
    query_bind_int(query, ":days", cluster->rolled_to[GRAIN_DAY]);
    query_bind_int(query, ":months", cluster->rolled_to[GRAIN_MONTH]);
    query_bind_int(query, ":horizon", cluster->horizon);
    query_bind_int(query, ":jobs_purged_before", cluster->jobs_purged_before);
    query_run(query);
}

Bookmark ledger_bookmark(Ledger *ledger, const Cluster *cluster)
{
    Bookmark bookmark = {0};
    Query *query = query_for_cluster(ledger, sql_clusters_bookmark, cluster);
    while (query_next(query)) {
        bookmark = (Bookmark){query_int(query, 0) != 0, (uint64_t)query_int(query, 1), query_int(query, 2),
                              (uint64_t)query_int(query, 3), query_int(query, 4)};
    }
    return bookmark;
}

void ledger_set_bookmark(Ledger *ledger, const Cluster *cluster, const Bookmark *bookmark)
{
    Query *query = query_for_cluster(ledger, sql_clusters_set_bookmark, cluster);
    query_bind_int(query, ":backfilled", bookmark->backfilled);
    query_bind_int(query, ":backfill_key", (int64_t)bookmark->backfill_key);
    query_bind_int(query, ":backfill_horizon", bookmark->backfill_horizon);
    query_bind_int(query, ":newest_key", (int64_t)bookmark->newest_key);
    query_bind_int(query, ":rollup_mark", bookmark->rollup_mark);
    query_run(query);
}

GArray *ledger_read_windows(Ledger *ledger, const Cluster *cluster)
{
    GArray *windows = windows_new((Window){0, 0});
    Query *query = query_for_cluster(ledger, sql_clusters_coverage, cluster);
    while (query_next(query))
        windows_add(windows, (Window){query_time(query, 0), query_time(query, 1)});
    return windows;
}

GArray *ledger_coverage(Ledger *ledger, const Cluster *cluster)
{
    GArray *windows = ledger_read_windows(ledger, cluster);
    g_autoptr(GArray) stale = ledger_stale_windows(ledger, cluster, STALE_PLACEMENT);
    for (guint i = 0; i < stale->len; i++)
        windows_remove(windows, g_array_index(stale, Window, i));
    return windows;
}

void ledger_cover(Ledger *ledger, const Cluster *cluster, Window window)
{
    g_autoptr(GArray) windows = ledger_read_windows(ledger, cluster);
    g_autoptr(GArray) gained = windows_gaps(windows, window);
    if (gained->len == 0)
        return;
    for (guint i = 0; i < gained->len; i++)
        ledger_mark_stale(ledger, cluster, g_array_index(gained, Window, i), STALE_ALL);

    windows_add(windows, window);
    query_run(query_for_cluster(ledger, sql_clusters_clear_coverage, cluster));
    for (guint i = 0; i < windows->len; i++) {
        Query *query = query_for_cluster(ledger, sql_clusters_add_coverage, cluster);
        query_bind_window(query, g_array_index(windows, Window, i));
        query_run(query);
    }
}

int64_t ledger_first_record(Ledger *ledger, const Cluster *cluster)
{
    return query_single_int(query_for_cluster(ledger, sql_clusters_first_record, cluster), TIME_MAX);
}
