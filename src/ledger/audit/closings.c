#include "ledger/audit/closings.h"

#include "ledger/audit/seal.h"
#include "ledger/derived/holdings.h"
#include "ledger/facts/job_columns.h"
#include "ledger/sqlite/connection.h"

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
    FIELD(Closing, kind, "kind", .limit = LINK_SEAL),
    FIELD(Closing, target, "target", .storage = STORED_NULL_IF_ZERO),
    INTERNED_FIELD(Closing, who, "who"),
    INTERNED_FIELD(Closing, timezone, "timezone"),
    INTERNED_FIELD(Closing, facility, "facility"),
    INTERNED_FIELD(Closing, mig_shares, "mig_shares"),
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
                                      .extra = {"cluster", "checksum"}};

static GArray *closings_overlapping(Ledger *ledger, const RowLayout *layout, Window window)
{
    return query_all(ledger, sql_closings_overlapping, layout,
                     WITH(WINDOW(window), NUMBER("last", ledger->last_link != 0 ? ledger->last_link : INT64_MAX)));
}

GArray *ledger_closings(Ledger *ledger, Window window)
{
    return closings_overlapping(ledger, &CLOSINGS, window);
}

GArray *ledger_closed_windows(Ledger *ledger, Window window)
{
    static const RowField fields[] = {FIELD(Closing, id, "id"), TIME_FIELD(Closing, window.from, "time_from"),
                                      TIME_FIELD(Closing, window.to, "time_to"),
                                      INTERNED_FIELD(Closing, timezone, "timezone")};
    static const RowLayout layout = {ROWS_OF(Closing, fields), .table = "closing"};
    return closings_overlapping(ledger, &layout, window);
}

void ledger_rewind_chain(Ledger *ledger, int64_t last_link)
{
    ledger->last_link = last_link;
}

bool closings_cover(const GArray *closings, Window window)
{
    int64_t closed_seconds = 0;
    FOR_EACH (const Closing, closing, closings)
        closed_seconds += window_overlap(closing->window, window);
    return closed_seconds == window_seconds(window);
}

GArray *ledger_reopenings(Ledger *ledger, Window window)
{
    return query_all(ledger, sql_closings_reopenings, &CLOSINGS, WITH(WINDOW(window)));
}

GArray *ledger_closing_chain(Ledger *ledger)
{
    return query_all(ledger, sql_closings_in_order_of_closing, &CLOSINGS, NULL);
}

const Closing *chain_link(const GArray *chain, int64_t id)
{
    FOR_EACH (const Closing, link, chain) {
        if (link->id == id)
            return link;
    }
    return NULL;
}

const Closing *chain_link_for(const GArray *chain, const Closing *close, LinkKind kind)
{
    FOR_EACH (const Closing, link, chain) {
        if (link->kind == kind && link->target == close->id)
            return link;
    }
    return NULL;
}

static Closing last_link(Ledger *ledger)
{
    g_autoptr(GArray) chain = ledger_closing_chain(ledger);
    return chain->len > 0 ? g_array_index(chain, Closing, chain->len - 1) : (Closing){.digest = ""};
}

int64_t ledger_next_link_id(Ledger *ledger)
{
    return last_link(ledger).id + 1;
}

void ledger_append_link(Ledger *ledger, Closing *link)
{
    Closing last = last_link(ledger);
    link->id = last.id + 1;
    link->version = GPULEDGER_VERSION;
    link->previous_digest = last.digest;
    link->digest = "";
    link->digest_version = SEAL_VERSION;
    ledger_insert(ledger, &CLOSINGS, link, NULL);
    query_change(ledger, sql_closings_note_dictionaries, WITH(NUMBER("closing", link->id)));
    link->digest = ledger_seal_digest(ledger, link);
    query_change(ledger, sql_closings_set_digest, WITH(NUMBER("closing", link->id), TEXT("digest", link->digest)));
}

void ledger_set_closing_settings(Ledger *ledger, const Closing *closing)
{
    query_change(ledger, sql_closings_set_settings,
                 WITH(NUMBER("closing", closing->id), TEXT("timezone", closing->timezone),
                      TEXT("facility", closing->facility), TEXT("mig_shares", closing->mig_shares)));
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
    int64_t checksum = (correction->found_at + correction->window.from + correction->window.to) % 65521;
    ledger_insert(ledger, &CORRECTIONS, correction, EXTRA(cluster->ledger_id, checksum));
}

bool ledger_swap_checked_terms(Ledger *ledger, const char *checksum)
{
    const Parameter *parameters = WITH(TEXT("checksum", checksum));
    return query_number(ledger, sql_closings_checked_terms, parameters, 0) == 0 &&
           query_change(ledger, sql_closings_set_checked_terms, parameters) > 0;
}
