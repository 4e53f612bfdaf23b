#include "ledger/facts/clusters.h"

#include "base/windows.h"
#include "ledger/derived/days.h"
#include "ledger/sqlite/query.h"

static const RowField CLUSTER_FIELDS[] = {
    FIELD(Cluster, ledger_id, "id"),
    INTERNED_FIELD(Cluster, name, "name"),
    FIELD(Cluster, created, "created"),
    FIELD(Cluster, release, "slurmdbd_release"),
    FIELD(Cluster, controller_release, "controller_release"),
    TIME_FIELD(Cluster, rolled_to[GRAIN_HOUR], "hours_rolled_to"),
    TIME_FIELD(Cluster, rolled_to[GRAIN_DAY], "days_rolled_to"),
    TIME_FIELD(Cluster, rolled_to[GRAIN_MONTH], "months_rolled_to"),
    TIME_FIELD(Cluster, horizon, "horizon"),
    TIME_FIELD(Cluster, jobs_purged_before, "jobs_purged_before"),
};
static const RowLayout CLUSTERS = {ROWS_OF(Cluster, CLUSTER_FIELDS)};

static const RowField BOOKMARK_FIELDS[] = {
    FIELD(Bookmark, backfilled, "backfilled"),
    FIELD(Bookmark, backfill_key, "backfill_key"),
    FIELD(Bookmark, backfill_horizon, "backfill_horizon"),
    FIELD(Bookmark, newest_key, "newest_key"),
    FIELD(Bookmark, rollup_mark, "rollup_mark"),
    FIELD(Bookmark, jobs_lack_columns, "jobs_lack_columns"),
};
static const RowLayout BOOKMARKS = {ROWS_OF(Bookmark, BOOKMARK_FIELDS)};

static const RowField WINDOW_FIELDS[] = {TIME_FIELD(Window, from, "time_from"), TIME_FIELD(Window, to, "time_to")};
static const RowLayout COVERAGE = {ROWS_OF(Window, WINDOW_FIELDS), .table = "coverage", .extra = {"cluster"}};

GArray *ledger_clusters(Ledger *ledger)
{
    return query_all(ledger, sql_clusters_all, &CLUSTERS, NULL);
}

Cluster ledger_add_cluster(Ledger *ledger, const Cluster *in_source)
{
    Cluster cluster = *in_source;
    query_change(ledger, sql_clusters_add,
                 WITH(TEXT("name", cluster.name), NUMBER("created", cluster.created),
                      NUMBER("release", cluster.release), NUMBER("controller_release", cluster.controller_release)));
    query_one(ledger, sql_clusters_by_name, &CLUSTERS, WITH(TEXT("name", cluster.name)), &cluster);
    return cluster;
}

void ledger_update_cluster(Ledger *ledger, const Cluster *cluster)
{
    query_change(ledger, sql_clusters_update,
                 WITH(CLUSTER(cluster), NUMBER("release", cluster->release),
                      NUMBER("controller_release", cluster->controller_release),
                      NUMBER("hours", cluster->rolled_to[GRAIN_HOUR]), NUMBER("days", cluster->rolled_to[GRAIN_DAY]),
                      NUMBER("months", cluster->rolled_to[GRAIN_MONTH]), NUMBER("horizon", cluster->horizon),
                      NUMBER("jobs_purged_before", cluster->jobs_purged_before)));
}

Bookmark ledger_bookmark(Ledger *ledger, const Cluster *cluster)
{
    Bookmark bookmark = {0};
    query_one(ledger, sql_clusters_bookmark, &BOOKMARKS, WITH(CLUSTER(cluster)), &bookmark);
    return bookmark;
}

void ledger_set_bookmark(Ledger *ledger, const Cluster *cluster, const Bookmark *bookmark)
{
    query_change(ledger, sql_clusters_set_bookmark,
                 WITH(CLUSTER(cluster), NUMBER("backfilled", bookmark->backfilled),
                      NUMBER("backfill_key", bookmark->backfill_key),
                      NUMBER("backfill_horizon", bookmark->backfill_horizon),
                      NUMBER("newest_key", bookmark->newest_key), NUMBER("rollup_mark", bookmark->rollup_mark),
                      NUMBER("jobs_lack_columns", bookmark->jobs_lack_columns)));
}

GArray *ledger_read_windows(Ledger *ledger, const Cluster *cluster)
{
    GArray *windows = windows_new(NO_TIME);
    Query *query = query_start(ledger, sql_clusters_coverage, &COVERAGE, WITH(CLUSTER(cluster)));
    for (Window window; query_next(query, &window);)
        windows_add(windows, window);
    return windows;
}

void ledger_set_read_windows(Ledger *ledger, const Cluster *cluster, const GArray *windows)
{
    query_change(ledger, sql_clusters_clear_coverage, WITH(CLUSTER(cluster)));
    FOR_EACH (const Window, part, windows)
        ledger_insert(ledger, &COVERAGE, part, EXTRA(cluster->ledger_id));
}

GArray *ledger_coverage(Ledger *ledger, const Cluster *cluster, Window within)
{
    GArray *windows = ledger_read_windows(ledger, cluster);
    windows_clip(windows, within);
    g_autoptr(GArray) stale = ledger_stale_windows(ledger, cluster, STALE_PLACEMENT);
    FOR_EACH (const Window, part, stale)
        windows_remove(windows, *part);
    return windows;
}

int64_t ledger_first_record(Ledger *ledger, const Cluster *cluster)
{
    return query_number(ledger, sql_clusters_first_record, WITH(CLUSTER(cluster)), TIME_MAX);
}
