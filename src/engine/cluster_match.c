#include "engine/cluster_match.h"

#include "base/hostlist.h"
#include "ledger/audit/findings.h"
#include "ledger/facts/archives.h"
#include "ledger/facts/clusters.h"
#include "ledger/facts/events.h"
#include "ledger/facts/job_rows.h"
#include "model/cluster_choice.h"
#include "model/node_lists.h"

enum { SAMPLE_JOBS = 20 };

typedef struct {
    const EngineSettings *settings;
    Ledger *ledger;
    Source *source;
    GArray *known; /* Cluster */
    GError **error;
} Matching;

bool refuse_source(const EngineSettings *settings, const Source *source, const char *cluster, const char *reason,
                   GError **error)
{
    return error_set(error, ERROR_SOURCE,
                     "%s is not the database that the ledger %s was built from: for cluster %s, %s\n"
                     "hint: point `source` at the right database, or give this one a `ledger` of its own. If it does "
                     "take the old one's place, run once with --accept-database",
                     source_description(source), settings->ledger_path, cluster, reason);
}

/* Whether the source's cluster has any of the newest jobs of the ledger's. False also if the source fails. */
static bool shares_jobs(const Matching *work, const SourceCluster *in_source, const Cluster *known)
{
    g_autoptr(GArray) keys = ledger_unsettled_keys(work->ledger, known, SAMPLE_JOBS);
    g_array_sort(keys, compare_uint64);
    SourceScope scope = {in_source->cluster.name, {MAX(1, known->horizon - DAY_SECONDS), known->horizon}, .keys = keys};
    source_start(work->source, &scope, 1);
    bool is_shared = false;
    for (FactBatch *batch = NULL; (batch = source_next(work->source, work->error)) != NULL; fact_batch_free(batch)) {
        StoredJob job;
        FOR_EACH (const JobRow, row, batch->jobs)
            is_shared = is_shared || (ledger_job_like(work->ledger, known, row, &job) && job.row.start == row->start);
    }
    return is_shared && *work->error == NULL;
}

/* Whether the source's cluster has at least half of the nodes that the ledger's last had. */
static bool shares_nodes(const Matching *work, const SourceCluster *in_source, const Cluster *known)
{
    g_autoptr(GArray) events = ledger_cluster_events(work->ledger, known);
    const char *last = "";
    FOR_EACH (const EventRow, event, events)
        last = *registration_nodelist(event) != '\0' ? event->cluster_nodes : last;
    g_autoptr(GPtrArray) before = g_ptr_array_new();
    g_autoptr(GPtrArray) now = g_ptr_array_new();
    if (in_source->nodes == NULL || !hostlist_expand(last, before, NULL) ||
        !hostlist_expand(in_source->nodes, now, NULL))
        return false;
    g_autoptr(GHashTable) current = g_hash_table_new(NULL, NULL);
    FOR_EACH_POINTER (char, node, now)
        g_hash_table_add(current, node);
    guint shared = 0;
    FOR_EACH_POINTER (const char, node, before)
        shared += g_hash_table_contains(current, node) ? 1 : 0;
    return shared > 0 && 2 * shared >= before->len;
}

/* A rebuilt database was loaded from the old one, or was created for the same nodes when the old one ended. */
static bool check_rebuilt(const Matching *work, const SourceCluster *in_source, const Cluster *known)
{
    int64_t created = in_source->cluster.created;
    if ((created >= known->horizon - DAY_SECONDS && shares_nodes(work, in_source, known)) ||
        shares_jobs(work, in_source, known))
        return true;
    const Calendar *calendar = work->settings->calendar;
    g_autofree char *reason =
        g_strdup_printf("it has the creation time %s, not %s, and none of the newest jobs",
                        calendar_format(calendar, created).text, calendar_format(calendar, known->created).text);
    return *work->error == NULL && refuse_source(work->settings, work->source, known->name, reason, work->error);
}

static const Cluster *known_as(const Matching *work, const char *name)
{
    FOR_EACH (const Cluster, cluster, work->known) {
        if (cluster->name == name)
            return cluster;
    }
    return NULL;
}

static void rename_cluster(const Matching *work, Cluster *known, const char *name)
{
    g_autoptr(GPtrArray) findings = findings_new();
    g_autofree char *subject = g_strdup_printf("%s to %s", known->name, name);
    finding_advise(
        findings_add(findings, finding_kind(FINDING_CLUSTER_RENAMED), subject, NO_TIME, 0,
                     "the cluster %s is now called %s in the database, and its history goes on under that name",
                     known->name, name),
        NULL);
    ledger_add_findings(work->ledger, known, SCOPE_RECORD, 0, findings, work->settings->now);
    ledger_rename_cluster(work->ledger, known, name);
    known->name = name;
}

/* Looks for the new name of a cluster that the source no longer has. Returns false if the source fails. */
static bool follow_rename(const Matching *work, Cluster *known)
{
    FOR_EACH (const SourceCluster, candidate, source_clusters(work->source)) {
        const char *name = candidate->cluster.name;
        if (candidate->deleted || !candidate->readable || known_as(work, name) != NULL)
            continue;
        if ((candidate->cluster.created == known->created && shares_nodes(work, candidate, known)) ||
            shares_jobs(work, candidate, known)) {
            rename_cluster(work, known, name);
            break;
        }
        if (*work->error != NULL)
            return false;
    }
    return true;
}

bool clusters_match(const EngineSettings *settings, Ledger *ledger, Source *source, const RunOptions *options,
                    GError **error)
{
    /* A stored row does not follow a change of the ids, and every row of a database would seem to have left it. */
    if (source_abilities(source).is_only_archives && ledger_has_other_source(ledger, source_description(source)))
        return error_set(error, ERROR_SOURCE,
                         "the ledger %s was built from a database, or with other ids in source.tres\n"
                         "hint: give these archives a `ledger` of their own",
                         settings->ledger_path);
    g_autoptr(GArray) known = ledger_clusters(ledger);
    const Matching work = {settings, ledger, source, known, error};
    /* A listing may be of any of the site's clusters, and does not show which database it is from. */
    bool is_listing = source_abilities(source).is_listing;
    bool is_same_site = known->len == 0 || options->accept_database || is_listing;
    FOR_EACH (Cluster, cluster, known) {
        const SourceCluster *in_source = source_cluster_named(source_clusters(source), cluster->name);
        if (in_source == NULL || in_source->deleted) {
            if (!follow_rename(&work, cluster))
                return false;
        } else if (!is_listing && cluster->created != 0 && in_source->cluster.created != cluster->created &&
                   !options->accept_database && cluster_is_chosen(settings->clusters, cluster->name) &&
                   !check_rebuilt(&work, in_source, cluster)) {
            return false;
        }
        is_same_site |= source_cluster_named(source_clusters(source), cluster->name) != NULL;
    }
    return is_same_site ||
           refuse_source(settings, source, g_array_index(known, Cluster, 0).name, "it has no record at all", error);
}
