#include "ledger/captures.h"

#include "base/hostlist.h"
#include "ledger/query.h"

#include <inttypes.h>
#include <string.h>

static GArray *gres_load(Ledger *ledger, int64_t id)
{
    GArray *items = g_array_new(FALSE, FALSE, sizeof(CapturedGres));
    Query *query = query_start(ledger, sql_captures_gres);
    query_bind_int(query, ":capture", id);
    while (query_next(query)) {
        CapturedGres item = {query_name(query, 0), query_name(query, 1), g_intern_string(query_text(query, 2)),
                             (GresKind)query_int(query, 3), (int32_t)query_int(query, 4)};
        if (item.node == NULL || item.kind >= GRES_KIND_COUNT || item.count < -1 || item.count > GRES_COUNT_LIMIT)
            ledger_fail(ledger, "capture %" PRId64 " is damaged", id);
        else
            g_array_append_val(items, item);
    }
    return items;
}

static void gres_store(Ledger *ledger, int64_t id, const GArray *items)
{
    Query *query = query_start(ledger, sql_captures_delete_gres);
    query_bind_int(query, ":capture", id);
    query_run(query);
    for (guint i = 0; i < items->len; i++) {
        const CapturedGres *item = &g_array_index(items, CapturedGres, i);
        query = query_start(ledger, sql_captures_insert_gres);
        query_bind_int(query, ":capture", id);
        query_bind_int(query, ":position", i);
        query_bind_int(query, ":node", ledger_name_id(ledger, item->node));
        query_bind_int(query, ":gres", item->kind);
        query_bind_int(query, ":type", ledger_name_id(ledger, item->type));
        query_bind_int(query, ":count", item->count);
        query_bind_text(query, ":indexes", item->indexes);
        query_run(query);
    }
}

static Query *query_for_key(Ledger *ledger, const char *sql, const Capture *capture, int64_t submit)
{
    Query *query = query_start(ledger, sql);
    query_bind_int(query, ":job_id", capture->job_id);
    query_bind_int(query, ":time_submit", submit);
    query_bind_text(query, ":nodelist", capture->nodelist);
    query_bind_text(query, ":cluster_name", capture->cluster);
    return query;
}

static CaptureOutcome reading_store(Ledger *ledger, const Capture *capture, int64_t submit, int64_t now)
{
    CaptureOutcome outcome = CAPTURE_NEW;
    int64_t id = 0;
    Query *query = query_for_key(ledger, sql_captures_find, capture, submit);
    if (query_next(query)) {
        id = query_int(query, 0);
        bool outranks = capture->sealed && query_int(query, 1) == 0;
        query_stop(query);
        g_autoptr(GArray) earlier = gres_load(ledger, id);
        bool agrees = captured_gres_equal(earlier, capture->gres);
        if (!outranks)
            return agrees ? CAPTURE_KNOWN : CAPTURE_REFUSED;
        outcome = agrees ? CAPTURE_NEW : CAPTURE_REPLACED;
    } else {
        id = query_single_int(query_start(ledger, sql_captures_next_id), 0);
    }
    query = query_for_key(ledger, sql_captures_put, capture, submit);
    query_bind_int(query, ":capture", id);
    query_bind_int(query, ":sealed", capture->sealed);
    query_bind_int(query, ":captured_at", now);
    query_run(query);
    gres_store(ledger, id, capture->gres);
    return outcome;
}

CaptureOutcome ledger_store_capture(Ledger *ledger, const Capture *capture, int64_t now)
{
    CaptureOutcome first = reading_store(ledger, capture, capture->submit[0], now);
    if (capture->submit[1] == capture->submit[0])
        return first;
    CaptureOutcome second = reading_store(ledger, capture, capture->submit[1], now);
    return MAX(first, second);
}

bool ledger_has_captured_job(Ledger *ledger, const Cluster *cluster, const Capture *capture)
{
    Query *query = query_for_cluster(ledger, sql_captures_has_job, cluster);
    query_bind_int(query, ":job_id", capture->job_id);
    query_bind_int(query, ":began", capture->began[0]);
    query_bind_int(query, ":other_began", capture->began[1]);
    query_bind_int(query, ":time_submit", capture->submit[0]);
    query_bind_int(query, ":other_submit", capture->submit[1]);
    return query_single_int(query, 0) != 0;
}

bool ledger_has_captures(Ledger *ledger)
{
    return query_single_int(query_start(ledger, sql_captures_any), 0) != 0;
}

static bool same_nodes(const char *canonical, const char *nodelist)
{
    if (g_strcmp0(canonical, nodelist) == 0)
        return true;
    g_autofree char *respelt = hostlist_canonical(nodelist);
    return respelt != NULL && g_strcmp0(canonical, respelt) == 0;
}

/* A name that starts a record of its own can put any text in its job's place, which only the row reveals. slurmdbd
 * keeps the whole characters of a name's first 255 bytes, so a name near that length may hide one. */
static bool name_may_forge(const char *name)
{
    enum { CUT_NAME_LENGTH = 252 };
    return strlen(name) >= CUT_NAME_LENGTH || strstr(name, "\nJobId=") != NULL;
}

/* 0 if there is none. */
static int64_t capture_find(Ledger *ledger, const Cluster *cluster, const JobRow *row)
{
    Query *query = query_start(ledger, sql_captures_for_job);
    query_bind_int(query, ":job_id", row->id);
    query_bind_int(query, ":time_submit", row->submit);
    query_bind_text(query, ":cluster_name", cluster->name);
    while (query_next(query)) {
        bool is_credible = query_int(query, 2) != 0 || !name_may_forge(row->name);
        if (is_credible && same_nodes(query_text(query, 1), row->nodelist)) {
            int64_t id = query_int(query, 0);
            query_stop(query);
            return id;
        }
    }
    return 0;
}

void ledger_attach_capture(Ledger *ledger, const Cluster *cluster, Job *job)
{
    int64_t id = capture_find(ledger, cluster, &job->row);
    if (id == 0)
        return;
    GArray *items = gres_load(ledger, id);
    g_free(job->captured);
    job->captured_count = items->len;
    job->captured = (CapturedGres *)g_array_free(items, FALSE);
}
