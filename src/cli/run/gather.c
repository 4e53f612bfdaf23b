/* gather.c: the start of a run, up to its first read. */
#include "cli/run/gather.h"

#include "ledger/days.h"
#include "ledger/runs.h"
#include "source/inventory_files.h"

static void gathering_clear(gpointer data)
{
    Gathering *gathering = data;
    g_clear_pointer(&gathering->nodes, g_array_unref);
    g_clear_pointer(&gathering->keys, g_array_unref);
    intake_free(gathering->intake);
    preload_free(gathering->preload);
}

void gather_free(Gather *gather)
{
    if (gather == NULL)
        return;
    source_close(gather->source);
    g_array_unref(gather->clusters);
    g_array_unref(gather->scopes);
    g_ptr_array_unref(gather->untracked);
    g_free(gather);
}

bool gather_refuse_source(const Gather *gather, const char *cluster, const char *reason, GError **error)
{
    return error_set(error, ERROR_SOURCE,
                     "%s is not the database that the ledger %s was built from: for cluster %s, %s\n"
                     "hint: point `source` at the right database, or give this one a `ledger` of its own",
                     source_description(gather->source), gather->call->config->ledger, cluster, reason);
}

static bool refuse_untracked(const char *cluster, GError **error)
{
    return error_set(error, ERROR_SOURCE,
                     "GPUs are not tracked on cluster %s, so their use is unknown, not zero\n"
                     "hint: add gres/gpu, and gres/gpu:TYPE for each type, to AccountingStorageTRES in "
                     "slurm.conf and restart slurmctld; only later jobs are recorded",
                     cluster);
}

static bool is_in_ledger(const GArray *known, const char *cluster)
{
    for (guint i = 0; i < known->len; i++) {
        if (g_array_index(known, Cluster, i).name == cluster)
            return true;
    }
    return false;
}

static bool enrol(Gather *gather, const SourceCluster *in_source, GError **error)
{
    const Cluster *fresh = &in_source->cluster;
    Gathering gathering = {.in_source = in_source, .cluster = ledger_enrol_cluster(gather->ledger, fresh)};
    if (gathering.cluster.created != fresh->created) {
        const Calendar *calendar = gather->call->calendar;
        g_autofree char *reason =
            g_strdup_printf("it has the creation time %s, not %s", calendar_format(calendar, fresh->created).text,
                            calendar_format(calendar, gathering.cluster.created).text);
        return gather_refuse_source(gather, fresh->name, reason, error);
    }
    gathering.nodes = inventory_read(&gather->call->config->inventory, fresh->name, error);
    if (gathering.nodes == NULL)
        return false;
    gathering.bookmark = ledger_bookmark(gather->ledger, &gathering.cluster);
    g_autoptr(GArray) stale = ledger_stale_windows(gather->ledger, &gathering.cluster, STALE_ALL);
    gathering.has_stale_days = stale->len > 0;
    gathering.intake = intake_new(gather->ledger, &gathering.cluster, gather->run, gather->call->now);
    gathering.keys = intake_keys_to_reread(gathering.intake);
    g_array_append_val(gather->clusters, gathering);
    return true;
}

/* A ledger none of whose clusters is in the source belongs to another site. */
static bool check_same_site(const Gather *gather, const GArray *known, const GPtrArray *names, GError **error)
{
    for (guint i = 0; i < names->len; i++) {
        if (is_in_ledger(known, g_ptr_array_index(names, i)))
            return true;
    }
    return known->len == 0 ||
           gather_refuse_source(gather, g_array_index(known, Cluster, 0).name, "it has no record at all", error);
}

static bool enrol_clusters(Gather *gather, GError **error)
{
    const Invocation *call = gather->call;
    const GArray *found = source_clusters(gather->source);
    g_autoptr(GArray) known = ledger_clusters(gather->ledger);
    g_autoptr(GPtrArray) names = g_ptr_array_new();
    for (guint i = 0; i < found->len; i++)
        g_ptr_array_add(names, (gpointer)g_array_index(found, SourceCluster, i).cluster.name);
    if (!call_check_clusters(call, names, source_description(gather->source), error) ||
        !check_same_site(gather, known, names, error))
        return false;
    for (guint i = 0; i < found->len; i++) {
        const SourceCluster *in_source = &g_array_index(found, SourceCluster, i);
        const char *name = in_source->cluster.name;
        if (!call_selects_cluster(call, name))
            continue;
        if (!in_source->tracks_gpus && !is_in_ledger(known, name))
            g_ptr_array_add(gather->untracked, (gpointer)name);
        else if (!enrol(gather, in_source, error))
            return false;
    }
    /* A cluster without GPUs that only happens to be in the database is passed over. */
    bool named = call->cluster != NULL || call->config->clusters->len > 0;
    if (gather->untracked->len > 0 && (named || gather->clusters->len == 0))
        return refuse_untracked(g_ptr_array_index(gather->untracked, 0), error);
    return true;
}

Gather *gather_begin(const Invocation *call, GatherOptions options, Ledger *ledger, GError **error)
{
    g_autoptr(Gather) gather = g_new(Gather, 1);
    *gather = (Gather){call,
                       options,
                       ledger,
                       NULL,
                       0,
                       g_array_new(FALSE, FALSE, sizeof(Gathering)),
                       g_array_new(FALSE, FALSE, sizeof(SourceScope)),
                       g_ptr_array_new()};
    g_array_set_clear_func(gather->clusters, gathering_clear);
    gather->source = source_open(&call->config->source, error);
    if (gather->source == NULL)
        return NULL;

    if (g_strcmp0(ledger_timezone(ledger), calendar_zone(call->calendar)) != 0)
        ledger_count_days_in(ledger, calendar_zone(call->calendar), call->now);
    RunRecord record = {call->now, source_description(gather->source), call->config->digest,
                        call->has_window ? &call->window : NULL};
    gather->run = ledger_record_run(ledger, &record);
    return ledger_check(ledger, error) && enrol_clusters(gather, error) ? g_steal_pointer(&gather) : NULL;
}
