#include "ledger/sightings.h"

#include "ledger/query.h"
#include "model/inventory.h"
#include "model/job.h"

#include <string.h>

/* Longer than any host name. */
enum { NODE_NAME_LIMIT = 255 };

typedef struct {
    const char *node;
    const TresSet *tres;
    int64_t first_seen;
    bool is_stored;
} Sighting;

static guint hash_sighting(gconstpointer key)
{
    const Sighting *sighting = key;
    return g_str_hash(sighting->node) ^ g_direct_hash(sighting->tres);
}

static gboolean same_sighting(gconstpointer a, gconstpointer b)
{
    const Sighting *left = a;
    const Sighting *right = b;
    return left->tres == right->tres && strcmp(left->node, right->node) == 0;
}

GHashTable *sightings_new(void)
{
    return g_hash_table_new_full(hash_sighting, same_sighting, g_free, NULL);
}

void sightings_add(GHashTable *sightings, const JobRow *row)
{
    size_t length = strcspn(row->nodelist, "[],() \t\n");
    if (length == 0 || length > NODE_NAME_LIMIT || row->nodelist[length] != '\0' || row->node_count > 1)
        return;
    Sighting seen = {row->nodelist, row->tres, job_row_began(row), false};
    Sighting *sighting = g_hash_table_lookup(sightings, &seen);
    if (sighting == NULL) {
        sighting = g_new(Sighting, 1);
        *sighting = (Sighting){g_intern_string(seen.node), seen.tres, seen.first_seen, false};
        g_hash_table_add(sightings, sighting);
    }
    sighting->is_stored &= seen.first_seen >= sighting->first_seen;
    sighting->first_seen = MIN(sighting->first_seen, seen.first_seen);
}

void ledger_store_sightings(Ledger *ledger, const Cluster *cluster, GHashTable *sightings)
{
    GHashTableIter iterator;
    g_hash_table_iter_init(&iterator, sightings);
    for (gpointer key; g_hash_table_iter_next(&iterator, &key, NULL);) {
        Sighting *sighting = key;
        if (sighting->is_stored)
            continue;
        sighting->is_stored = true;
        for (size_t i = 0; i < sighting->tres->length; i++) {
            const TresCount *item = &sighting->tres->items[i];
            if (item->count == 0)
                continue;
            Query *query = query_for_cluster(ledger, sql_nodes_sight, cluster);
            query_bind_int(query, ":node", ledger_name_id(ledger, sighting->node));
            query_bind_int(query, ":tres", ledger_name_id(ledger, item->tres->name));
            query_bind_int(query, ":count", item->count);
            query_bind_int(query, ":time", sighting->first_seen);
            query_run(query);
        }
    }
}

GArray *ledger_sightings(Ledger *ledger, const Cluster *cluster)
{
    GArray *sightings = g_array_new(FALSE, FALSE, sizeof(NodeSighting));
    Query *query = query_for_cluster(ledger, sql_nodes_sightings, cluster);
    while (query_next(query)) {
        NodeSighting sighting = {query_name(query, 0), query_tres(query, 1), query_bounded(query, 2, GRES_COUNT_LIMIT),
                                 query_time(query, 3)};
        g_array_append_val(sightings, sighting);
    }
    return sightings;
}
