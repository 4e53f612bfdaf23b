#include "engine/run.h"

#include "engine/capture.h"
#include "engine/checks.h"
#include "engine/coverage.h"
#include "engine/import/import.h"
#include "engine/node_history.h"
#include "engine/recompute.h"
#include "ledger/audit/findings.h"
#include "ledger/audit/runs.h"
#include "ledger/derived/days.h"
#include "model/cluster_choice.h"
#include "source/inventory_files.h"

#include <string.h>

typedef struct {
    const EngineSettings *settings;
    const RunOptions *options;
    Ledger *ledger;
    RunResult *result;
    Source *source;
    int64_t number;
    /* One element for each cluster: */
    GPtrArray *imports;     /* Import */
    GPtrArray *inventories; /* today's NodeDescription elements */
    GPtrArray *interrupted; /* only the Imports of clusters whose last run stopped before it had placed every day */
} Run;

static void run_clear(Run *run)
{
    source_close(run->source); /* first, since its thread uses the imports' keys */
    g_ptr_array_unref(run->interrupted);
    g_ptr_array_unref(run->imports);
    g_ptr_array_unref(run->inventories);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Run, run_clear)

/* Whatever was worked out for the days of another zone is dropped, and worked out again. */
static void count_days_in_zone(const EngineSettings *settings, Ledger *ledger)
{
    const char *zone = calendar_zone(settings->calendar);
    if (g_strcmp0(ledger_timezone(ledger), zone) == 0)
        return;
    ledger_set_timezone(ledger, zone);
    ledger_clear_days(ledger);
    ledger_resolve_daily_findings(ledger, settings->now);
    g_autoptr(GArray) clusters = ledger_clusters(ledger);
    FOR_EACH (const Cluster, cluster, clusters)
        ledger_mark_stale(ledger, cluster, (Window){ledger_first_record(ledger, cluster), cluster->horizon}, STALE_ALL);
}

static bool is_in_ledger(const GArray *known, const char *cluster)
{
    for (guint i = 0; i < known->len; i++) {
        if (g_array_index(known, Cluster, i).name == cluster)
            return true;
    }
    return false;
}

static bool add_cluster(Run *run, const SourceCluster *in_source, GError **error)
{
    const EngineSettings *settings = run->settings;
    const Cluster *fresh = &in_source->cluster;
    Import *import = import_new(settings, run->ledger, run->number, in_source);
    g_ptr_array_add(run->imports, import);
    if (import->cluster.created != fresh->created) {
        g_autofree char *reason = g_strdup_printf("it has the creation time %s, not %s",
                                                  calendar_format(settings->calendar, fresh->created).text,
                                                  calendar_format(settings->calendar, import->cluster.created).text);
        return refuse_source(settings, run->source, fresh->name, reason, error);
    }
    g_autoptr(GArray) stale = ledger_stale_windows(run->ledger, &import->cluster, STALE_ALL);
    if (stale->len > 0)
        g_ptr_array_add(run->interrupted, import);
    GArray *nodes = inventory_read(settings->inventory, fresh->name, error);
    if (nodes != NULL)
        g_ptr_array_add(run->inventories, nodes);
    return nodes != NULL;
}

static bool choose_clusters(Run *run, GError **error)
{
    const EngineSettings *settings = run->settings;
    const GArray *found = source_clusters(run->source);
    g_autoptr(GArray) known = ledger_clusters(run->ledger);
    g_autoptr(GPtrArray) names = g_ptr_array_new();
    bool is_same_site = known->len == 0;
    for (guint i = 0; i < found->len; i++) {
        g_ptr_array_add(names, (gpointer)g_array_index(found, SourceCluster, i).cluster.name);
        is_same_site = is_same_site || is_in_ledger(known, names->pdata[i]);
    }
    if (!cluster_choice_check(settings->clusters, names, source_description(run->source), error))
        return false;
    if (!is_same_site)
        return refuse_source(settings, run->source, g_array_index(known, Cluster, 0).name, "it has no record at all",
                             error);

    GPtrArray *untracked = run->result->untracked;
    for (guint i = 0; i < found->len; i++) {
        const SourceCluster *in_source = &g_array_index(found, SourceCluster, i);
        if (!cluster_is_chosen(settings->clusters, names->pdata[i]))
            continue;
        if (!in_source->tracks_gpus && !is_in_ledger(known, names->pdata[i]))
            g_ptr_array_add(untracked, names->pdata[i]);
        else if (!add_cluster(run, in_source, error))
            return false;
    }
    /* A cluster without GPUs is passed over, unless it was asked for or there is no other. */
    if (untracked->len == 0 || (settings->clusters->len == 0 && run->imports->len > 0))
        return true;
    return error_set(error, ERROR_SOURCE,
                     "GPUs are not tracked on cluster %s, so their use is unknown, not zero\n"
                     "hint: add gres/gpu, and gres/gpu:TYPE for each type, to AccountingStorageTRES in "
                     "slurm.conf and restart slurmctld; only later jobs are recorded",
                     (const char *)untracked->pdata[0]);
}

/* Takes over the source's horizon and the progress of its rollup, and marks the days that this changes. */
static void advance_cluster(Ledger *ledger, Cluster *cluster, const Cluster *fresh)
{
    const Cluster before = *cluster;
    cluster->release = fresh->release;
    cluster->controller_release = fresh->controller_release;
    cluster->horizon = MAX(before.horizon, fresh->horizon);
    memcpy(cluster->rolled_to, fresh->rolled_to, sizeof cluster->rolled_to);
    if (before.horizon == 0)
        return;

    for (Grain grain = 0; grain < GRAIN_COUNT; grain++) {
        Window moved = {MIN(before.rolled_to[grain], fresh->rolled_to[grain]),
                        MAX(before.rolled_to[grain], fresh->rolled_to[grain])};
        /* A day's or month's row is checked with its last hour. If slurmdbd went back, the hours cover the rest. */
        if (grain != GRAIN_HOUR && window_seconds(moved) > 0)
            moved.from = moved.to - 1;
        moved.from = MAX(moved.from, ledger_first_record(ledger, cluster));
        ledger_mark_stale(ledger, cluster, window_intersect(moved, (Window){0, before.horizon}), STALE_ALL);
    }
    if (cluster->horizon > before.horizon)
        ledger_mark_stale(ledger, cluster, (Window){before.horizon - 1, before.horizon}, STALE_ALL);
}

static void finish_import(const Run *run, Import *import, const GArray *nodes)
{
    Cluster *cluster = &import->cluster;
    Bookmark *bookmark = &import->bookmark;
    import_flush(import);
    advance_cluster(run->ledger, cluster, &import->in_source->cluster);
    bool has_read_everything =
        run->options->full || import->backfilling || (bookmark->backfilled && !source_abilities(run->source).can_seek);
    coverage_extend(import, has_read_everything, run->options->window);
    ledger_update_cluster(run->ledger, cluster);

    bookmark->backfilled |= import->backfilling;
    if (bookmark->backfilled)
        bookmark->backfill_key = 0;
    ledger_set_bookmark(run->ledger, cluster, bookmark);

    node_history_record(run->settings, run->ledger, cluster, nodes, run->options->correct_inventory);
    node_history_update(run->settings, run->ledger, cluster, run->options->full);
    g_array_append_vals(run->result->clusters,
                        &(ClusterResult){*cluster, import->counts, import->covered_to, nodes->len > 0}, 1);
}

static bool recompute_and_check(const Run *run, GError **error)
{
    for (guint i = 0; i < run->imports->len; i++) {
        const Import *import = run->imports->pdata[i];
        /* A backfill has no earlier figures for reports to go on showing, so it commits each stretch as it is done. */
        bool in_stages = import->covered_to == 0 || g_ptr_array_find(run->interrupted, import, NULL);
        if (!recompute_cluster(run->settings, run->ledger, &import->cluster, in_stages, error))
            return false;
        check_cluster(run->settings, run->ledger, &import->cluster);
        ledger_record_run_cluster(run->ledger, run->number, &g_array_index(run->result->clusters, ClusterResult, i));
    }
    ledger_touch_findings(run->ledger, run->settings->now);
    /* A capture or a new time zone can leave days stale in clusters that this run did not read. */
    return recompute_ledger(run->settings, run->ledger, error);
}

bool engine_run(const EngineSettings *settings, Ledger *ledger, const RunOptions *options, RunResult *result,
                GError **error)
{
    *result = (RunResult){g_array_new(FALSE, FALSE, sizeof(ClusterResult)), g_ptr_array_new()};
    g_auto(Run) run = {settings,
                       options,
                       ledger,
                       result,
                       source_open(settings->source, error),
                       .imports = g_ptr_array_new_with_free_func((GDestroyNotify)import_free),
                       .inventories = g_ptr_array_new_with_free_func((GDestroyNotify)g_array_unref),
                       .interrupted = g_ptr_array_new()};
    if (run.source == NULL)
        return false;
    count_days_in_zone(settings, ledger);
    run.number = ledger_record_run(ledger, settings->now, source_description(run.source), settings->config_digest,
                                   options->window);
    if (!ledger_check(ledger, error) || !choose_clusters(&run, error) ||
        !imports_read(run.imports, run.source, options, error))
        return false;
    for (guint i = 0; i < run.imports->len; i++)
        finish_import(&run, run.imports->pdata[i], run.inventories->pdata[i]);
    if (!ledger_check(ledger, error) || !imports_fill_new_columns(run.imports, run.source, error))
        return false;

    g_autoptr(GPtrArray) spooled = captures_take_spool(settings, ledger, &(CaptureCounts){0});
    if (!recompute_and_check(&run, error) || !ledger_commit(ledger, error))
        return false;
    capture_spool_remove(spooled);
    return true;
}
