/* observed_capacity.c: a job on one node shows that the node had at least the job's GPUs. */
#include "engine/import/observed_capacity.h"

#include "engine/import/import.h"
#include "ledger/facts/nodes.h"
#include "model/job.h"

#include <string.h>

/* Longer than any host name. */
enum { NODE_NAME_LIMIT = 255 };

/* The single-node jobs that held the same GRES on the same node. */
typedef struct {
    const char *node;
    const TresSet *tres;
    int64_t first_seen;
    bool is_stored;
} JobKind;

static guint hash_kind(gconstpointer key)
{
    const JobKind *kind = key;
    return g_str_hash(kind->node) ^ g_direct_hash(kind->tres);
}

static gboolean same_kind(gconstpointer a, gconstpointer b)
{
    const JobKind *left = a, *right = b;
    return left->tres == right->tres && strcmp(left->node, right->node) == 0;
}

GHashTable *single_node_jobs_new(void)
{
    return g_hash_table_new_full(hash_kind, same_kind, g_free, NULL);
}

static bool names_one_node(const char *nodelist)
{
    size_t length = strcspn(nodelist, "[],() \t\n");
    return length > 0 && length <= NODE_NAME_LIMIT && nodelist[length] == '\0';
}

static void observe(Ledger *ledger, const Cluster *cluster, const SingleNodeJobs *jobs)
{
    for (const TresCount *item = jobs->tres->items; item < jobs->tres->items + jobs->tres->length; item++) {
        ObservedCapacity observed = {jobs->node, item->tres, item->count, jobs->first_start, jobs->first_start};
        if (item->count > 0)
            ledger_observe_capacity(ledger, cluster, &observed);
    }
}

void import_observe_capacity(Import *import, const JobRow *row)
{
    if (row->tres->length == 0 || row->node_count > 1 || !names_one_node(row->nodelist))
        return;
    JobKind seen = {row->nodelist, row->tres, job_row_began(row), false};
    JobKind *kind = g_hash_table_lookup(import->single_node_jobs, &seen);
    if (kind == NULL) {
        kind = g_new(JobKind, 1);
        *kind = (JobKind){g_intern_string(seen.node), seen.tres, seen.first_seen, false};
        g_hash_table_add(import->single_node_jobs, kind);
    }
    kind->is_stored &= seen.first_seen >= kind->first_seen;
    kind->first_seen = MIN(kind->first_seen, seen.first_seen);
}

static int compare_kinds(const void *left, const void *right)
{
    const JobKind *a = left, *b = right;
    if (a->first_seen != b->first_seen)
        return COMPARE(a->first_seen, b->first_seen);
    return a->node != b->node ? strcmp(a->node, b->node) : strcmp(a->tres->text, b->tres->text);
}

/* In a fixed order, since names are numbered as they are first stored, and a digest covers those numbers. */
void import_flush_observed_capacity(Import *import)
{
    g_autoptr(GList) unstored = NULL;
    GHashTableIter iterator;
    g_hash_table_iter_init(&iterator, import->single_node_jobs);
    for (gpointer kind = NULL; g_hash_table_iter_next(&iterator, &kind, NULL);) {
        if (!((const JobKind *)kind)->is_stored)
            unstored = g_list_prepend(unstored, kind);
    }
    unstored = g_list_sort(unstored, compare_kinds);
    for (const GList *item = unstored; item != NULL; item = item->next) {
        JobKind *kind = item->data;
        observe(import->ledger, &import->cluster, &(SingleNodeJobs){kind->node, kind->tres, kind->first_seen});
        kind->is_stored = true;
    }
}

static bool job_held(Ledger *ledger, const Cluster *cluster, const ObservedCapacity *observed, int64_t start,
                     int64_t at_least)
{
    g_autoptr(GArray) found = ledger_single_node_jobs_at(ledger, cluster, observed->node, start);
    FOR_EACH (const SingleNodeJobs, jobs, found) {
        if (tres_set_count(jobs->tres, observed->tres) >= at_least)
            return true;
    }
    return false;
}

static bool jobs_bear_out_all(Ledger *ledger, const Cluster *cluster)
{
    g_autoptr(GArray) all = ledger_observed_capacities(ledger, cluster);
    FOR_EACH (const ObservedCapacity, observed, all) {
        if (!job_held(ledger, cluster, observed, observed->first_seen, 1) ||
            !job_held(ledger, cluster, observed, observed->most_seen, observed->count))
            return false;
    }
    return true;
}

void observed_capacities_repair(Ledger *ledger, const Cluster *cluster, bool always)
{
    if (!always && jobs_bear_out_all(ledger, cluster))
        return;
    g_autoptr(GArray) all = ledger_single_node_jobs(ledger, cluster);
    ledger_clear_observed_capacities(ledger, cluster);
    FOR_EACH (const SingleNodeJobs, jobs, all) {
        if (names_one_node(jobs->node))
            observe(ledger, cluster, jobs);
    }
}
