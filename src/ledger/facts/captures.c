#include "ledger/facts/captures.h"

#include "ledger/sqlite/query.h"

#include <inttypes.h>

static const RowField GRES_FIELDS[] = {
    NAME_FIELD(CapturedGres, node, "node"),
    NAME_FIELD(CapturedGres, type, "type"),
    INTERNED_FIELD(CapturedGres, indexes, "indexes"),
    FIELD(CapturedGres, kind, "gres", .limit = GRES_KIND_COUNT - 1),
    FIELD(CapturedGres, count, "count"),
    INTERNED_FIELD(CapturedGres, cpu_ids, "cpu_ids"),
    FIELD(CapturedGres, memory_mb, "memory_mb", .storage = STORED_NULL_IF_ZERO),
};
static const RowLayout GRES = {ROWS_OF(CapturedGres, GRES_FIELDS), .table = "capture_gres",
                               .extra = {"capture", "position"}};

#define KEY(capture, submit)                                                                                           \
    NUMBER("job_id", (capture)->job_id), NUMBER("submit", submit), TEXT("nodelist", (capture)->nodelist),              \
        TEXT("cluster_name", (capture)->cluster)

static GArray *read_gres(Ledger *ledger, int64_t id)
{
    GArray *items = query_all(ledger, sql_captures_gres, &GRES, WITH(NUMBER("capture", id)));
    FOR_EACH (const CapturedGres, item, items) {
        if (item->node == NULL || item->count < -1 || item->count > GRES_COUNT_LIMIT) {
            ledger_fail(ledger, "capture %" PRId64 " is damaged", id);
            return g_array_set_size(items, 0);
        }
    }
    return items;
}

/* 0 if there is none. */
static int64_t find_id(Ledger *ledger, const Capture *capture, int64_t submit, bool *sealed)
{
    Query *query = query_start(ledger, sql_captures_by_key, NULL, WITH(KEY(capture, submit)));
    int64_t id = query_next(query, NULL) ? query_int(query, "id") : 0;
    *sealed = id != 0 && query_int(query, "sealed") != 0;
    query_stop(query);
    return id;
}

GArray *ledger_find_capture(Ledger *ledger, const Capture *capture, int64_t submit, bool *sealed)
{
    int64_t id = find_id(ledger, capture, submit, sealed);
    return id != 0 ? read_gres(ledger, id) : NULL;
}

void ledger_store_capture(Ledger *ledger, const Capture *capture, int64_t submit, int64_t now)
{
    int64_t id = find_id(ledger, capture, submit, &(bool){false});
    if (id == 0)
        id = query_number(ledger, sql_captures_next_id, NULL, 0);
    query_change(
        ledger, sql_captures_put,
        WITH(KEY(capture, submit), NUMBER("capture", id), NUMBER("sealed", capture->sealed), NUMBER("now", now)));
    query_change(ledger, sql_captures_delete_gres, WITH(NUMBER("capture", id)));
    for (guint i = 0; i < capture->gres->len; i++)
        ledger_insert(ledger, &GRES, &g_array_index(capture->gres, CapturedGres, i), EXTRA(id, i));
}

bool ledger_has_captured_job(Ledger *ledger, const Cluster *cluster, const Capture *capture)
{
    const Parameter *parameters =
        WITH(CLUSTER(cluster), NUMBER("job_id", capture->job_id), NUMBER("began", capture->began[0]),
             NUMBER("other_began", capture->began[1]), NUMBER("submit", capture->submit[0]),
             NUMBER("other_submit", capture->submit[1]));
    return query_number(ledger, sql_captures_has_job, parameters, 0) != 0;
}

bool ledger_has_captures(Ledger *ledger)
{
    return query_number(ledger, sql_captures_any, NULL, 0) != 0;
}

void ledger_attach_capture(Ledger *ledger, const Cluster *cluster, Job *job)
{
    Query *query = query_start(
        ledger, sql_captures_for_job, NULL,
        WITH(NUMBER("job_id", job->row.id), NUMBER("submit", job->row.submit), TEXT("cluster_name", cluster->name)));
    while (query_next(query, NULL)) {
        if (!capture_fits_row(query_text(query, "nodelist"), query_int(query, "sealed") != 0, &job->row))
            continue;
        GArray *items = read_gres(ledger, query_int(query, "id"));
        job->captured_count = items->len;
        job->captured = (CapturedGres *)g_array_free(items, FALSE);
        query_stop(query);
        return;
    }
}
