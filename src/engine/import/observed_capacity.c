/* observed_capacity.c: a job on one node shows that the node had at least the job's GPUs. */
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

void import_observe_capacity(Import *import, const JobRow *row)
{
    size_t length = strcspn(row->nodelist, "[],() \t\n");
    if (length == 0 || length > NODE_NAME_LIMIT || row->nodelist[length] != '\0' || row->node_count > 1)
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

void import_flush_observed_capacity(Import *import)
{
    GHashTableIter iterator;
    g_hash_table_iter_init(&iterator, import->single_node_jobs);
    for (gpointer key = NULL; g_hash_table_iter_next(&iterator, &key, NULL);) {
        JobKind *kind = key;
        for (size_t i = 0; !kind->is_stored && i < kind->tres->length; i++) {
            const TresCount *item = &kind->tres->items[i];
            if (item->count > 0)
                ledger_observe_capacity(import->ledger, &import->cluster,
                                        &(ObservedCapacity){kind->node, item->tres, item->count, kind->first_seen});
        }
        kind->is_stored = true;
    }
}
