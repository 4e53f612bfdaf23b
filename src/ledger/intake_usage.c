/* intake_usage.c: slurmdbd's own sums. The ledger mirrors them, but keeps those that a purge removed. */
#include "ledger/bulk.h"
#include "ledger/intake_state.h"

/* A dump has association usage by association. Sorting this many rows by time turns scattered writes into a sweep. */
enum { ACCOUNT_USAGE_BUFFER = 500000 };

static Query *start_usage_query(Intake *intake, const char *sql, const UsageRow *row)
{
    Query *query = query_for_cluster(intake->ledger, sql, &intake->cluster);
    query_bind_int(query, ":grain", row->grain);
    query_bind_int(query, ":start", row->start);
    query_bind_int(query, ":tres", ledger_name_id(intake->ledger, row->tres->name));
    query_bind_int(query, ":created", row->created);
    query_bind_int(query, ":modified", row->modified);
    query_bind_int(query, ":count", row->count);
    query_bind_int(query, ":allocated", row->allocated);
    query_bind_int(query, ":down", row->down);
    query_bind_int(query, ":planned_down", row->planned_down);
    query_bind_int(query, ":idle", row->idle);
    query_bind_int(query, ":planned", row->planned);
    query_bind_int(query, ":overcommitted", row->overcommitted);
    query_bind_int(query, ":deleted", row->deleted);
    query_bind_int(query, ":run", intake->run);
    return query;
}

/* A month's row is checked with its last day, which a nightly run has in hand anyway. */
static void mark_usage(Intake *intake, Grain grain, int64_t start)
{
    if (grain == GRAIN_MONTH)
        start = calendar_period(ledger_calendar(intake->ledger), GRAIN_MONTH, start).to - 1;
    intake_mark(intake, intake->stale, (Window){start, start});
}

void intake_add_usage(Intake *intake, const FactBatch *batch)
{
    for (guint i = 0; i < batch->usage->len; i++) {
        const UsageRow *row = &g_array_index(batch->usage, UsageRow, i);
        OldestRow *oldest = &intake->oldest_usage[row->grain];
        *oldest = (OldestRow){MIN(oldest->start, row->start), MIN(oldest->end, row->modified)};
        if (query_run(start_usage_query(intake, sql_intake_confirm_usage, row)) > 0)
            continue;
        Query *query = start_usage_query(intake, sql_intake_put_usage, row);
        query_bind_int(query, ":release", row->release);
        query_run(query);
        mark_usage(intake, row->grain, row->start);
    }
    g_array_append_vals(intake->account_usage, batch->account_usage->data, batch->account_usage->len);
    if (intake->account_usage->len >= ACCOUNT_USAGE_BUFFER)
        intake_flush_account_usage(intake);
}

static gint compare_periods(gconstpointer a, gconstpointer b)
{
    const AccountUsageRow *left = a;
    const AccountUsageRow *right = b;
    if (left->grain != right->grain)
        return left->grain < right->grain ? -1 : 1;
    return (left->start > right->start) - (left->start < right->start);
}

void intake_flush_account_usage(Intake *intake)
{
    g_array_sort(intake->account_usage, compare_periods);
    for (guint i = 0; i < intake->account_usage->len; i++) {
        const AccountUsageRow *row = &g_array_index(intake->account_usage, AccountUsageRow, i);
        int64_t tres = ledger_name_id(intake->ledger, row->tres->name);
        int64_t checksum = (row->start + row->association + tres + row->modified + row->allocated % 127) % 127;
        const Value values[] = {value_int(intake->cluster.ledger_id),
                                value_int(row->grain),
                                value_int(row->start),
                                value_int(row->association),
                                value_int(tres),
                                value_int(row->modified),
                                value_int(row->allocated),
                                value_int(intake->run),
                                value_int(checksum)};
        ledger_insert(intake->ledger, sql_intake_put_account_usage, values, G_N_ELEMENTS(values));
    }
    g_array_set_size(intake->account_usage, 0);
}

/* Selects the rows that the source no longer has, though it has older ones by both of the times that purges go by. */
static Query *start_deleted_query(Intake *intake, const char *sql, Grain grain, const FinishedRead *read)
{
    OldestRow oldest = intake->oldest_usage[grain];
    Query *query = query_for_cluster(intake->ledger, sql, &intake->cluster);
    query_bind_int(query, ":grain", grain);
    query_bind_window(query, (Window){MAX(oldest.start, read->history.from), read->history.to});
    query_bind_int(query, ":modified", oldest.end);
    query_bind_int(query, ":run", intake->run);
    return query;
}

void intake_find_missing_usage(Intake *intake, const FinishedRead *read)
{
    intake_flush_account_usage(intake);
    for (Grain grain = 0; grain < GRAIN_COUNT; grain++) {
        Query *query = start_deleted_query(intake, sql_intake_deleted_usage, grain, read);
        while (query_next(query))
            mark_usage(intake, grain, query_time(query, 0));
        query_run(start_deleted_query(intake, sql_intake_delete_usage, grain, read));
        query_run(start_deleted_query(intake, sql_intake_delete_account_usage, grain, read));
    }
}
