#include "ledger/holdings.h"

#include "ledger/bulk.h"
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

static void read_holding(Query *query, Job *job, void *context)
{
    (void)context;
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
    /* The array doubles whenever it is full, which it is at each power of two. */
    if ((job->holding_count & (job->holding_count - 1)) == 0)
        job->holdings = g_renew(Holding, job->holdings, MAX(1, 2 * job->holding_count));
    job->holdings[job->holding_count++] = holding;
}

void ledger_attach_holdings(Ledger *ledger, int64_t closing, Job *const *jobs, size_t count)
{
    Query *query = query_start(ledger, closing == 0 ? sql_holdings_of_jobs : sql_closings_holdings_of_jobs);
    if (closing != 0)
        query_bind_int(query, ":closing", closing);
    jobs_read_details(query, jobs, count, read_holding, NULL);
}

static void insert_holding(Ledger *ledger, const Job *job, size_t position)
{
    const Holding *holding = &job->holdings[position];
    const Value row[] = {
        value_int(job->ledger_id),
        value_int((int64_t)position),
        value_int(holding->kind),
        value_int(ledger_name_id(ledger, holding->node)),
        value_int(ledger_name_id(ledger, holding->type)),
        value_int(holding->basis),
        value_int(holding->evidence),
        value_int(holding->count),
        value_int_unless(holding->bounds.min, holding->count),
        value_int_unless(holding->bounds.max, holding->count),
        value_int_unless(holding->on_node.min, holding->count),
        value_int_unless(holding->on_node.max, holding->count),
        value_int_unless(holding->of_type.min, holding->count),
        value_int_unless(holding->of_type.max, holding->count),
        {.type = holding->gpu_share > 0 ? VALUE_REAL : VALUE_NULL, .real = holding->gpu_share},
        value_text(holding->indexes),
    };
    ledger_insert(ledger, sql_holdings_insert, row, G_N_ELEMENTS(row));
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
