#include "engine/run.h"

#include "base/windows.h"
#include "engine/capture.h"
#include "engine/charging_checks.h"
#include "engine/checks.h"
#include "engine/cluster_match.h"
#include "engine/coverage.h"
#include "engine/cpu_coverage.h"
#include "engine/import/listed.h"
#include "engine/node_history.h"
#include "engine/recompute.h"
#include "engine/source_checks.h"
#include "ledger/audit/findings.h"
#include "ledger/audit/runs.h"
#include "ledger/derived/days.h"
#include "ledger/facts/accounts.h"
#include "model/cluster_choice.h"
#include "source/inventory_files.h"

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

static bool is_former_name(const GArray *known, const char *name)
{
    FOR_EACH (const Cluster, cluster, known) {
        if (cluster->name != name && cluster_has_had_name(cluster, name))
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
    for (guint i = 0; i < found->len; i++)
        g_ptr_array_add(names, (gpointer)g_array_index(found, SourceCluster, i).cluster.name);
    if (!cluster_choice_check(settings->clusters, names, source_description(run->source), error))
        return false;

    GPtrArray *untracked = run->result->untracked;
    for (guint i = 0; i < found->len; i++) {
        const SourceCluster *in_source = &g_array_index(found, SourceCluster, i);
        if (!cluster_is_chosen(settings->clusters, names->pdata[i]) ||
            (in_source->deleted && is_former_name(known, names->pdata[i])))
            continue;
        if (!in_source->tracks_gpus && !is_in_ledger(known, names->pdata[i]))
            g_ptr_array_add(untracked, names->pdata[i]);
        else if (!add_cluster(run, in_source, error))
            return false;
    }
    /* A cluster without GPUs is passed over, unless it was asked for or there is no other. */
    if (untracked->len == 0 || (settings->clusters->len == 0 && run->imports->len > 0))
        return true;
    if (source_abilities(run->source).is_listing && !source_abilities(run->source).is_live)
        return error_set(
            error, ERROR_SOURCE,
            "no job of cluster %s has GPUs in its AllocTRES, so they are not tracked or were not used\n"
            "hint: check that AccountingStorageTRES in slurm.conf has gres/gpu, and that sacct ran with -a and -S",
            (const char *)untracked->pdata[0]);
    return error_set(error, ERROR_SOURCE,
                     "GPUs are not tracked on cluster %s, so their use is unknown, not zero\n"
                     "hint: add gres/gpu, and gres/gpu:TYPE for each type, to AccountingStorageTRES in "
                     "slurm.conf and restart slurmctld; only later jobs are recorded",
                     (const char *)untracked->pdata[0]);
}

/* Only a new ledger takes it, so that the configuration never replaces what runs have seen. */
static void take_account_history(const Run *run, const Import *import)
{
    if (import->covered_to > 0 || run->settings->account_history == NULL)
        return;
    FOR_EACH (const AccountHistoryEntry, entry, run->settings->account_history) {
        if (entry->cluster == NULL || entry->cluster == import->cluster.name)
            ledger_store_account_parent(run->ledger, &import->cluster, &entry->place);
    }
}

static void finish_import(const Run *run, Import *import, const GArray *nodes)
{
    Cluster *cluster = &import->cluster;
    bool from_scratch = run->options->full || cluster->migrated;
    if (from_scratch)
        ledger_mark_all_stale(run->ledger, cluster);
    take_account_history(run, import);
    if (source_abilities(run->source).is_listing)
        import_record_listed_progress(import);
    else
        import_record_progress(import, run->options,
                               source_abilities(run->source).is_live ? run->settings->now : TIME_MAX);
    node_history_record(run->settings, run->ledger, cluster, nodes, run->options->correct_inventory);
    node_history_update(run->settings, run->ledger, cluster, from_scratch);
}

/* Format 1 took a renamed cluster for a new one, and so has its history twice. The old name keeps only the time that
 * the new one lacks. */
static void give_up_doubled_time(Ledger *ledger, const Cluster *departed, const GArray *known)
{
    g_autoptr(GArray) read = ledger_windows(ledger, departed, WINDOWS_READ);
    FOR_EACH (const Cluster, other, known) {
        if (other->ledger_id <= departed->ledger_id || other->created != departed->created ||
            !ledger_clusters_share_jobs(ledger, departed, other))
            continue;
        g_autoptr(GArray) covered = ledger_windows(ledger, other, WINDOWS_COVERED);
        FOR_EACH (const Window, part, covered)
            windows_remove(read, *part);
    }
    ledger_set_windows(ledger, departed, WINDOWS_READ, read);
}

static bool keep_departed_cluster(const Run *run, Cluster *cluster, const GArray *known, GError **error)
{
    SourceAbilities abilities = source_abilities(run->source);
    if (abilities.is_live || !abilities.is_listing)
        check_source_state(run->settings, run->ledger, run->source, cluster);
    if (!run->options->full && !cluster->migrated)
        return true;
    if (cluster->migrated)
        give_up_doubled_time(run->ledger, cluster, known);
    cluster->migrated = false;
    ledger_update_cluster(run->ledger, cluster);
    ledger_mark_all_stale(run->ledger, cluster);
    node_history_update(run->settings, run->ledger, cluster, true);
    return coverage_update(run->settings, run->ledger, cluster, false, error);
}

static bool recompute_and_check(const Run *run, GError **error)
{
    const EngineSettings *settings = run->settings;
    for (guint i = 0; i < run->imports->len; i++) {
        Import *import = run->imports->pdata[i];
        /* A backfill has no earlier figures for reports to go on showing, so it commits each stretch as it is done. */
        bool in_stages = import->covered_to == 0 || g_ptr_array_find(run->interrupted, import, NULL);
        if (!coverage_update(settings, run->ledger, &import->cluster, in_stages, error))
            return false;
        cpu_coverage_update(settings, run->ledger, &import->cluster, run->options->full);
        check_cluster(settings, run->ledger, &import->cluster);
        check_source_state(settings, run->ledger, run->source, &import->cluster);
        const GArray *nodes = run->inventories->pdata[i];
        ClusterResult result = {import->cluster, import->counts, import->covered_to, nodes->len > 0};
        g_array_append_val(run->result->clusters, result);
        ledger_record_run_cluster(run->ledger, run->number, &result);
    }
    g_autoptr(GArray) known = ledger_clusters(run->ledger);
    FOR_EACH (Cluster, cluster, known) {
        if (source_cluster_named(source_clusters(run->source), cluster->name) == NULL &&
            cluster_is_chosen(settings->clusters, cluster->name) && !keep_departed_cluster(run, cluster, known, error))
            return false;
    }
    ledger_touch_findings(run->ledger, run->settings->now);
    /* A capture or a new time zone can leave days stale in clusters that this run did not read. */
    return recompute_ledger(run->settings, run->ledger, error) && check_closed_terms(settings, run->ledger, error) &&
           check_charging(settings, run->ledger, run->options->full, error);
}

/* Rows without a cluster go on with the chosen one, or with the ledger's. */
static SourceSettings complete_source(const EngineSettings *settings, Ledger *ledger)
{
    SourceSettings source = *settings->source;
    g_autoptr(GArray) known = ledger_clusters(ledger);
    source.usual_cluster = known->len == 1 ? g_array_index(known, Cluster, 0).name : NULL;
    return source;
}

/* The same local times would give other rows, and nothing could tell which of the two to count. */
static bool check_zone_of_listings(const Run *run, GError **error)
{
    const char *before = ledger_timezone(run->ledger), *zone = calendar_zone(run->settings->calendar);
    g_autoptr(GArray) known = ledger_clusters(run->ledger);
    FOR_EACH (const Cluster, cluster, known) {
        const SourceCluster *in_source = source_cluster_named(source_clusters(run->source), cluster->name);
        g_autoptr(GArray) listed = ledger_windows(run->ledger, cluster, WINDOWS_LISTED);
        if (in_source != NULL && in_source->has_local_times && listed->len > 0 && g_strcmp0(before, zone) != 0)
            return error_set(
                error, ERROR_INPUT,
                "the ledger has read sacct's output in the time zone %s, and these local times would be read in %s\n"
                "hint: if %s was wrong, start a new ledger; otherwise set `timezone` back",
                before, zone, before);
    }
    return true;
}

bool engine_run(const EngineSettings *settings, Ledger *ledger, const RunOptions *options, RunResult *result,
                GError **error)
{
    *result = (RunResult){g_array_new(FALSE, FALSE, sizeof(ClusterResult)), g_ptr_array_new()};
    const SourceSettings source = complete_source(settings, ledger);
    g_auto(Run) run = {settings,
                       options,
                       ledger,
                       result,
                       source_open(&source, settings->now, error),
                       .imports = g_ptr_array_new_with_free_func((GDestroyNotify)import_free),
                       .inventories = g_ptr_array_new_with_free_func((GDestroyNotify)g_array_unref),
                       .interrupted = g_ptr_array_new()};
    if (run.source == NULL || !check_zone_of_listings(&run, error))
        return false;
    if (!freeze_old_periods(ledger, &settings->terms, error))
        return false;
    count_days_in_zone(settings, ledger);
    run.number = ledger_record_run(ledger, settings->now, source_description(run.source), settings->config_digest,
                                   options->window);
    if (!ledger_check(ledger, error) || !clusters_match(settings, ledger, run.source, options, error) ||
        !choose_clusters(&run, error) ||
        !(source_abilities(run.source).is_listing ? imports_read_listed : imports_read)(run.imports, run.source,
                                                                                        options, error))
        return false;
    for (guint i = 0; i < run.imports->len; i++)
        finish_import(&run, run.imports->pdata[i], run.inventories->pdata[i]);
    /* Not sooner, since the import gives closed jobs the columns that format 1 lacked. */
    seal_old_periods(ledger, settings->now);
    if (!ledger_check(ledger, error))
        return false;

    g_autoptr(GPtrArray) spooled = captures_take_spool(settings, ledger, &(CaptureCounts){0});
    if (!recompute_and_check(&run, error) || !ledger_commit(ledger, error))
        return false;
    capture_spool_remove(spooled);
    return true;
}
