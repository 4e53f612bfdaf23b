#include "ledger/audit/closings.h"

#include "ledger/derived/holdings.h"
#include "ledger/facts/job_columns.h"

static const RowField CLOSING_FIELDS[] = {
    FIELD(Closing, id, "id"),
    TIME_FIELD(Closing, window.from, "time_from"),
    TIME_FIELD(Closing, window.to, "time_to"),
    INTERNED_FIELD(Closing, label, "label"),
    TIME_FIELD(Closing, closed_at, "closed_at"),
    INTERNED_FIELD(Closing, reason, "reason"),
    INTERNED_FIELD(Closing, version, "version"),
    INTERNED_FIELD(Closing, billing, "terms"),
    INTERNED_FIELD(Closing, previous_digest, "previous_digest"),
    INTERNED_FIELD(Closing, digest, "digest"),
    FIELD(Closing, digest_version, "digest_version"),
};
static const RowLayout CLOSINGS = {ROWS_OF(Closing, CLOSING_FIELDS), .table = "closing"};

static const RowField CORRECTION_FIELDS[] = {
    FIELD(Correction, closing, "closing"),
    TIME_FIELD(Correction, found_at, "found_at"),
    TIME_FIELD(Correction, window.from, "time_from"),
    TIME_FIELD(Correction, window.to, "time_to"),
    FIELD(Correction, job_key, "db_inx"),
    INTERNED_FIELD(Correction, job, "job"),
    INTERNED_FIELD(Correction, account, "account"),
    INTERNED_FIELD(Correction, user, "user"),
    INTERNED_FIELD(Correction, node, "node"),
    INTERNED_FIELD(Correction, type, "type"),
    FIELD(Correction, kind, "gres", .limit = GRES_KIND_COUNT - 1),
    FIELD(Correction, seconds, "seconds"),
};
static const RowLayout CORRECTIONS = {ROWS_OF(Correction, CORRECTION_FIELDS), .table = "correction",
                                      .extra = {"cluster"}};

GArray *ledger_closings(Ledger *ledger, Window window)
{
    return query_all(ledger, sql_closings_overlapping, &CLOSINGS, WITH(WINDOW(window)));
}

GArray *ledger_closing_chain(Ledger *ledger)
{
    return query_all(ledger, sql_closings_in_order_of_closing, &CLOSINGS, NULL);
}

void ledger_add_closing(Ledger *ledger, const Closing *closing)
{
    ledger_insert(ledger, &CLOSINGS, closing, NULL);
}

void ledger_copy_job(Ledger *ledger, int64_t closing, const Job *job, int64_t span_to)
{
    int64_t account = ledger_name_id(ledger, job->account);
    int64_t user = ledger_name_id(ledger, job->user);
    int64_t qos = ledger_name_id(ledger, job->qos);
    const Parameter *parameters =
        WITH(NUMBER("job", job->ledger_id), NUMBER("closing", closing), NUMBER("span_to", span_to),
             NUMBER("account_name", account), NUMBER("user_name", user), NUMBER("qos_name", qos));
    query_next(query_start(ledger, sql_closings_copy_job, &JOB_ROWS, parameters), NULL);
    ledger_copy_holdings(ledger, job, closing);
}

void ledger_fill_closed_jobs(Ledger *ledger, const Cluster *cluster)
{
    query_change(ledger, sql_closings_fill_new_columns, WITH(CLUSTER(cluster)));
}

GArray *ledger_corrections(Ledger *ledger, Window window)
{
    GArray *corrections = g_array_new(FALSE, FALSE, sizeof(Correction));
    Query *query = query_start(ledger, sql_closings_corrections, &CORRECTIONS, WITH(WINDOW(window)));
    for (Correction correction; query_next(query, &correction);) {
        correction.cluster = g_intern_string(query_text(query, "cluster_name"));
        g_array_append_val(corrections, correction);
    }
    return corrections;
}

GArray *ledger_corrections_of_day(Ledger *ledger, int64_t closing, const Cluster *cluster, Window day)
{
    return query_all(ledger, sql_closings_corrections_of_day, &CORRECTIONS,
                     WITH(NUMBER("closing", closing), CLUSTER(cluster), WINDOW(day)));
}

void ledger_add_correction(Ledger *ledger, const Cluster *cluster, const Correction *correction)
{
    ledger_insert(ledger, &CORRECTIONS, correction, EXTRA(cluster->ledger_id));
}
