#include "ledger/derived/holdings.h"

#include "base/pool.h"
#include "ledger/job_reader.h"

#define BOUND_FIELD(member, column)                                                                                    \
    FIELD(Holding, member, column, .storage = STORED_NULL_IF_UNKNOWN, .limit = INT32_MAX)

static const RowField FIELDS[] = {
    FIELD(Holding, kind, "gres", .limit = GRES_KIND_COUNT - 1),
    NAME_FIELD(Holding, node, "node"),
    NAME_FIELD(Holding, type, "type"),
    FIELD(Holding, basis, "basis", .limit = BASIS_ESTIMATED),
    FIELD(Holding, evidence, "evidence"),
    FIELD(Holding, count, "count", .limit = INT32_MAX),
    BOUND_FIELD(bounds.min, "count_min"),
    BOUND_FIELD(bounds.max, "count_max"),
    BOUND_FIELD(on_node.min, "node_min"),
    BOUND_FIELD(on_node.max, "node_max"),
    BOUND_FIELD(of_type.min, "type_min"),
    BOUND_FIELD(of_type.max, "type_max"),
    FIELD(Holding, total_margin.below, "total_below", .storage = STORED_NULL_IF_ZERO, .limit = INT32_MAX),
    FIELD(Holding, total_margin.above, "total_above", .storage = STORED_NULL_IF_ZERO, .limit = INT32_MAX),
    FIELD(Holding, gpu_share, "gpu_share", .storage = STORED_NULL_IF_ZERO),
    FIELD(Holding, is_measured, "is_measured", .storage = STORED_NULL_IF_ZERO),
    FIELD(Holding, busy_gpus, "busy_gpus", .storage = STORED_NULL_IF_ZERO),
    INTERNED_FIELD(Holding, indexes, "indexes"),
};
static const RowLayout HOLDINGS = {ROWS_OF(Holding, FIELDS), .table = "holding", .extra = {"job", "position"}};
static const RowLayout WHOLE = {ROWS_OF(Holding, FIELDS), .is_bundled = true};
static const RowLayout FOR_SUMS = {ROWS_OF(Holding, FIELDS), .is_bundled = true, .left_out = " evidence indexes "};
static const RowLayout FOR_REPLAY = {
    ROWS_OF(Holding, FIELDS), .is_bundled = true,
    .left_out = " basis evidence count_min count_max node_min node_max gpu_share is_measured busy_gpus indexes "};

/* Most bounds equal the count. Those are stored as NULL, which takes no space. */
static void replace_bounds(Holding *holding, int32_t old, int32_t new)
{
    Bounds *const all[] = {&holding->bounds, &holding->on_node, &holding->of_type};
    for (size_t i = 0; i < G_N_ELEMENTS(all); i++)
        *all[i] = (Bounds){all[i]->min == old ? new : all[i]->min, all[i]->max == old ? new : all[i]->max};
}

static void read_holding(Query *query, Job *job, G_GNUC_UNUSED void *context)
{
    /* Outside a pool, the array doubles whenever it is full, which it is at each power of two. */
    if (job->pool != NULL)
        job->holdings = pool_extend(job->pool, job->holdings, job->holding_count * sizeof(Holding), sizeof(Holding));
    else if ((job->holding_count & (job->holding_count - 1)) == 0)
        job->holdings = g_renew(Holding, job->holdings, MAX(1, 2 * job->holding_count));
    Holding *holding = &job->holdings[job->holding_count++];
    *holding = (Holding){0};
    query_read(query, holding);
    replace_bounds(holding, AMOUNT_UNKNOWN, holding->count);
}

void ledger_attach_holdings(Ledger *ledger, int64_t closing, JobParts parts, Job *const *jobs, size_t count)
{
    const RowLayout *layout = parts & JOB_ONLY_FOR_SUMS     ? &FOR_SUMS
                              : parts & JOB_ONLY_FOR_REPLAY ? &FOR_REPLAY
                                                            : &WHOLE;
    const char *sql = closing == 0 ? sql_jobs_holdings : sql_closings_holdings;
    jobs_read_parts(ledger, &(PartQuery){sql, layout, closing, read_holding, NULL}, jobs, count);
}

void ledger_store_holdings(Ledger *ledger, const Job *job, bool replaces)
{
    if (!job_holdings_add_up(job))
        ledger_fail(ledger, "the holdings of job %s do not add up to %s, which is a bug in gpuledger",
                    job_row_label(&job->row).text, job->row.tres->text);
    if (replaces)
        query_change(ledger, sql_jobs_delete_holdings, WITH(NUMBER("job", job->ledger_id)));
    for (size_t i = 0; i < job->holding_count; i++) {
        Holding holding = job->holdings[i];
        replace_bounds(&holding, holding.count, AMOUNT_UNKNOWN);
        ledger_insert(ledger, &HOLDINGS, &holding, EXTRA(job->ledger_id, (int64_t)i));
    }
}

void ledger_copy_holdings(Ledger *ledger, const Job *job, int64_t closing)
{
    const Parameter *parameters = WITH(NUMBER("job", job->ledger_id), NUMBER("closing", closing));
    query_next(query_start(ledger, sql_closings_copy_holdings, &HOLDINGS, parameters), NULL);
}
