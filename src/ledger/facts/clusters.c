#include "ledger/facts/clusters.h"

#include "base/windows.h"
#include "ledger/derived/days.h"
#include "ledger/facts/cpu_windows.h"
#include "ledger/facts/slurm_usage.h"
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
    TIME_FIELD(Cluster, last_purged_end, "last_purged_end"),
    INTERNED_FIELD(Cluster, former_names, "former_names"),
    FIELD(Cluster, migrated, "migrated"),
};
static const RowLayout CLUSTERS = {ROWS_OF(Cluster, CLUSTER_FIELDS)};

static const RowField WINDOW_FIELDS[] = {TIME_FIELD(Window, from, "time_from"), TIME_FIELD(Window, to, "time_to")};
static const RowLayout READ = {ROWS_OF(Window, WINDOW_FIELDS), .table = "read_window", .extra = {"cluster", "kind"}};
static const RowLayout LOST = {ROWS_OF(Window, WINDOW_FIELDS), .table = "lost_window", .extra = {"cluster"}};
static const RowLayout COVERED = {ROWS_OF(Window, WINDOW_FIELDS), .table = "coverage", .extra = {"cluster"}};

typedef struct {
    const RowLayout *layout;
    const char *select, *clear;
} WindowTable;

static WindowTable table_of(WindowSet set)
{
    if (set == WINDOWS_LOST)
        return (WindowTable){&LOST, sql_clusters_lost_windows, sql_clusters_clear_lost_windows};
    if (set == WINDOWS_COVERED)
        return (WindowTable){&COVERED, sql_clusters_coverage, sql_clusters_clear_coverage};
    return (WindowTable){&READ, sql_clusters_read_windows, sql_clusters_clear_read_windows};
}

GArray *ledger_clusters(Ledger *ledger)
{
    return query_all(ledger, sql_clusters_all, &CLUSTERS, WITH(TEXT("name", NULL)));
}

Cluster ledger_add_cluster(Ledger *ledger, const Cluster *in_source)
{
    Cluster cluster = *in_source;
    query_change(ledger, sql_clusters_add,
                 WITH(TEXT("name", cluster.name), NUMBER("created", cluster.created),
                      NUMBER("release", cluster.release), NUMBER("controller_release", cluster.controller_release)));
    query_one(ledger, sql_clusters_all, &CLUSTERS, WITH(TEXT("name", cluster.name)), &cluster);
    return cluster;
}

void ledger_update_cluster(Ledger *ledger, const Cluster *cluster)
{
    query_change(ledger, sql_clusters_update,
                 WITH(CLUSTER(cluster), NUMBER("created", cluster->created), NUMBER("release", cluster->release),
                      NUMBER("controller_release", cluster->controller_release),
                      NUMBER("hours", cluster->rolled_to[GRAIN_HOUR]), NUMBER("days", cluster->rolled_to[GRAIN_DAY]),
                      NUMBER("months", cluster->rolled_to[GRAIN_MONTH]), NUMBER("horizon", cluster->horizon),
                      NUMBER("jobs_purged_before", cluster->jobs_purged_before),
                      NUMBER("last_purged_end", cluster->last_purged_end), NUMBER("migrated", cluster->migrated)));
}

void ledger_rename_cluster(Ledger *ledger, const Cluster *cluster, const char *name)
{
    const char *const changes[] = {sql_clusters_keep_name, sql_clusters_rename_captures, sql_clusters_rename};
    for (size_t i = 0; i < G_N_ELEMENTS(changes); i++)
        query_change(ledger, changes[i], WITH(CLUSTER(cluster), TEXT("name", name)));
}

const char *ledger_cluster_name_at(Ledger *ledger, const Cluster *cluster, int64_t closing)
{
    static const RowField fields[] = {INTERNED_FIELD(Cluster, name, "name")};
    static const RowLayout layout = {ROWS_OF(Cluster, fields)};
    Cluster then = *cluster;
    query_one(ledger, sql_clusters_name_at_closing, &layout, WITH(CLUSTER(cluster), NUMBER("closing", closing)), &then);
    return then.name;
}

GArray *ledger_closed_clusters(Ledger *ledger, int64_t closing)
{
    GArray *clusters = g_array_new(FALSE, FALSE, sizeof(Cluster));
    Query *query = query_start(ledger, sql_clusters_closed, &CLUSTERS, WITH(NUMBER("closing", closing)));
    for (Cluster cluster = {.closing = closing}; query_next(query, &cluster);) {
        cluster.original_id = query_int(query, "original_id");
        if (cluster.name == NULL)
            ledger_fail(ledger, "a closed period's cluster has no name\nhint: restore it from a backup");
        else
            g_array_append_val(clusters, cluster);
    }
    return clusters;
}

Cluster ledger_add_closed_cluster(Ledger *ledger, const Cluster *cluster, int64_t closing)
{
    static const RowLayout layout = {ROWS_OF(Cluster, CLUSTER_FIELDS), .table = "closed_cluster",
                                     .extra = {"closing", "original_id"}};
    Cluster frozen = *cluster;
    frozen.ledger_id = query_number(ledger, sql_clusters_next_closed_id, NULL, -1);
    frozen.closing = closing;
    frozen.original_id = cluster->ledger_id;
    ledger_insert(ledger, &layout, &frozen, EXTRA(closing, frozen.original_id));
    return frozen;
}

GArray *ledger_windows(Ledger *ledger, const Cluster *cluster, WindowSet set)
{
    GArray *windows = windows_new(NO_TIME);
    Query *query =
        query_start(ledger, table_of(set).select, table_of(set).layout, WITH(CLUSTER(cluster), NUMBER("kind", set)));
    for (Window window; query_next(query, &window);)
        windows_add(windows, window);
    return windows;
}

void ledger_set_windows(Ledger *ledger, const Cluster *cluster, WindowSet set, const GArray *windows)
{
    query_change(ledger, table_of(set).clear, WITH(CLUSTER(cluster), NUMBER("kind", set)));
    FOR_EACH (const Window, part, windows)
        ledger_insert(ledger, table_of(set).layout, part, EXTRA(cluster->ledger_id, set));
}

void ledger_add_window(Ledger *ledger, const Cluster *cluster, WindowSet set, Window window)
{
    g_autoptr(GArray) windows = ledger_windows(ledger, cluster, set);
    windows_add(windows, window);
    ledger_set_windows(ledger, cluster, set, windows);
}

GArray *ledger_coverage(Ledger *ledger, const Cluster *cluster, Window within)
{
    GArray *windows = ledger_windows(ledger, cluster, WINDOWS_COVERED);
    windows_clip(windows, within);
    if (cluster->with_cpus) {
        g_autoptr(GArray) with_every_job = ledger_cpu_windows(ledger, cluster, CPU_WINDOWS_COVERED);
        windows_intersect(windows, with_every_job);
    }
    g_autoptr(GArray) stale = ledger_stale_windows(ledger, cluster, STALE_PLACEMENT);
    FOR_EACH (const Window, part, stale)
        windows_remove(windows, *part);
    return windows;
}

Doubts ledger_doubts(Ledger *ledger, const Cluster *cluster, Window window)
{
    g_autoptr(GArray) listed = ledger_windows(ledger, cluster, WINDOWS_LISTED);
    g_autoptr(GArray) covered = ledger_windows(ledger, cluster, WINDOWS_COVERED);
    g_autoptr(GArray) forgeable = ledger_windows(ledger, cluster, WINDOWS_FORGEABLE);
    windows_clip(listed, window_intersect(window, (Window){windows_extent(covered).from, TIME_MAX}));
    Doubts doubts = 0;
    for (Doubt doubt = 0; listed->len > 0 && doubt < DOUBT_COUNT; doubt++) {
        g_autoptr(GArray) settled = ledger_windows(ledger, cluster, windows_settling(doubt));
        FOR_EACH (const Window, part, listed) {
            g_autoptr(GArray) unsettled = windows_gaps(settled, *part);
            bool applies = doubt == DOUBT_FORGED ? windows_overlap(forgeable, *part) : unsettled->len > 0;
            doubts |= applies ? doubt_bit(doubt) : 0;
        }
    }
    return doubts;
}

GArray *ledger_unsummed_time(Ledger *ledger, const Cluster *cluster, Window window)
{
    GArray *listed = ledger_windows(ledger, cluster, WINDOWS_LISTED);
    windows_clip(listed, window);
    if (listed->len > 0)
        windows_remove(listed, ledger_usage_extent(ledger, cluster));
    return listed;
}

int64_t ledger_first_record(Ledger *ledger, const Cluster *cluster)
{
    return query_number(ledger, sql_clusters_first_record, WITH(CLUSTER(cluster)), TIME_MAX);
}
