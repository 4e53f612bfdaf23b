#include "ledger/holdings.h"

#include "ledger/internal.h"
#include "ledger/job_reader.h"

enum {
    AT_JOB,
    AT_POSITION,
    AT_GRES,
    AT_NODE,
    AT_TYPE,
    AT_BASIS,
    AT_EVIDENCE,
    AT_COUNT,
    AT_BOUNDS,
    AT_NODE_BOUNDS = AT_BOUNDS + 2,
    AT_TYPE_BOUNDS = AT_NODE_BOUNDS + 2,
    AT_GPU_SHARE = AT_TYPE_BOUNDS + 2,
    AT_INDEXES,
};

static int32_t read_bound(Query *query, int column, int32_t count)
{
    return query_is_null(query, column) ? count : (int32_t)query_bounded(query, column, INT32_MAX);
}

static Bounds read_bounds(Query *query, int column, int32_t count)
{
    return (Bounds){read_bound(query, column, count), read_bound(query, column + 1, count)};
}

static void read_holding(Query *query, const Job *job, void *holdings)
{
    (void)job;
    int32_t count = (int32_t)query_bounded(query, AT_COUNT, INT32_MAX);
    Holding holding = {
        .kind = (GresKind)query_bounded(query, AT_GRES, GRES_KIND_COUNT - 1),
        .node = query_name(query, AT_NODE),
        .type = query_name(query, AT_TYPE),
        .basis = (Basis)query_bounded(query, AT_BASIS, BASIS_ESTIMATED),
        .evidence = (uint32_t)query_int(query, AT_EVIDENCE),
        .count = count,
        .bounds = read_bounds(query, AT_BOUNDS, count),
        .on_node = read_bounds(query, AT_NODE_BOUNDS, count),
        .of_type = read_bounds(query, AT_TYPE_BOUNDS, count),
        .gpu_share = query_real(query, AT_GPU_SHARE),
        .indexes = query_interned(query, AT_INDEXES),
    };
    g_array_append_val((GArray *)holdings, holding);
}

static void hand_over(Job *job, void *context)
{
    GArray *holdings = context;
    job->holding_count = holdings->len;
    job->holdings = g_new(Holding, holdings->len);
    for (guint i = 0; i < holdings->len; i++)
        job->holdings[i] = g_array_index(holdings, Holding, i);
    g_array_set_size(holdings, 0);
}

void ledger_attach_holdings(Ledger *ledger, int64_t closing, Job *const *jobs, size_t count)
{
    static const JobDetailReader reader = {read_holding, hand_over};
    g_autoptr(GArray) holdings = g_array_new(FALSE, FALSE, sizeof(Holding));
    Query *query = query_start(ledger, closing == 0 ? sql_holdings_of_jobs : sql_closings_holdings_of_jobs);
    if (closing != 0)
        query_bind_int(query, ":closing", closing);
    jobs_read_details(query, jobs, count, &reader, holdings);
}

static void bind_bounds(sqlite3_stmt *statement, int column, Bounds bounds, int32_t count)
{
    if (bounds.min != count)
        sqlite3_bind_int(statement, column + 1, bounds.min);
    if (bounds.max != count)
        sqlite3_bind_int(statement, column + 2, bounds.max);
}

static void insert_holding(Ledger *ledger, const Job *job, size_t position)
{
    const Holding *holding = &job->holdings[position];
    const int64_t leading[AT_BOUNDS] = {
        job->ledger_id,
        (int64_t)position,
        holding->kind,
        ledger_name_id(ledger, holding->node),
        ledger_name_id(ledger, holding->type),
        holding->basis,
        holding->evidence,
        holding->count,
    };
    Query *query = query_start(ledger, sql_holdings_insert);
    query_bind_leading(query, leading, AT_BOUNDS);
    bind_bounds(query->statement, AT_BOUNDS, holding->bounds, holding->count);
    bind_bounds(query->statement, AT_NODE_BOUNDS, holding->on_node, holding->count);
    bind_bounds(query->statement, AT_TYPE_BOUNDS, holding->of_type, holding->count);
    if (holding->gpu_share > 0)
        sqlite3_bind_double(query->statement, AT_GPU_SHARE + 1, holding->gpu_share);
    sqlite3_bind_text(query->statement, AT_INDEXES + 1, holding->indexes, -1, SQLITE_STATIC);
    query_run(query);
}

void ledger_store_holdings(Ledger *ledger, const Job *job, bool replaces)
{
    if (!job_holdings_add_up(job))
        ledger_fail(ledger, "the holdings of job %s do not add up to %s, which is a bug in gpuledger",
                    job_row_label(&job->row).text, job->row.tres->text);
    if (replaces) {
        Query *query = query_start(ledger, sql_holdings_delete);
        query_bind_int(query, ":job", job->ledger_id);
        query_run(query);
    }
    for (size_t i = 0; i < job->holding_count; i++)
        insert_holding(ledger, job, i);
}
