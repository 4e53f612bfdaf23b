#include "ledger/closings.h"

#include "ledger/jobs.h"
#include "ledger/query.h"

#include <inttypes.h>
#include <string.h>

GArray *ledger_closings(Ledger *ledger, Window window)
{
    GArray *closings = g_array_new(FALSE, FALSE, sizeof(Closing));
    Query *query = query_start(ledger, sql_closings_all);
    query_bind_window(query, window);
    while (query_next(query)) {
        Closing closing = {
            .id = query_int(query, 0),
            .window = {query_time(query, 1), query_time(query, 2)},
            .label = query_interned(query, 3),
            .closed_at = query_time(query, 4),
            .reason = query_interned(query, 5),
            .version = query_interned(query, 6),
            .terms = query_interned(query, 7),
            .previous_digest = query_interned(query, 8),
            .digest = query_interned(query, 9),
        };
        g_array_append_val(closings, closing);
    }
    return closings;
}

/* The digest's input is part of the ledger's format, and docs/audit.md describes it: keep both as they are. */
typedef struct {
    GChecksum *sha256;
    GString *line;
    const char *cluster;
} Digest;

static void digest_number(Digest *digest, int64_t number)
{
    char text[24];
    g_string_append_len(digest->line, text, g_snprintf(text, sizeof text, "%" PRId64 " ", number));
}

static void digest_text(Digest *digest, const char *text)
{
    digest_number(digest, text != NULL ? (int64_t)strlen(text) : -1);
    g_string_append(digest->line, text != NULL ? text : "");
    g_string_append_c(digest->line, ' ');
}

static void digest_end_line(Digest *digest)
{
    g_string_append_c(digest->line, '\n');
    g_checksum_update(digest->sha256, (const guchar *)digest->line->str, (gssize)digest->line->len);
    g_string_truncate(digest->line, 0);
}

static void digest_fields(Digest *digest, const char *const *texts, size_t text_count, const int64_t *numbers,
                          size_t number_count)
{
    for (size_t i = 0; i < text_count; i++)
        digest_text(digest, texts[i]);
    for (size_t i = 0; i < number_count; i++)
        digest_number(digest, numbers[i]);
    digest_end_line(digest);
}

static void digest_job(const Job *job, Window counted, void *context)
{
    Digest *digest = context;
    const JobRow *row = &job->row;
    const char *const texts[] = {digest->cluster, job->account, job->user,     job->qos,
                                 row->partition,  row->name,    row->nodelist, row->tres->text};
    const int64_t numbers[] = {(int64_t)row->key, row->id,         row->array_id, row->array_task,
                               row->het_id,       row->het_offset, row->state,    row->submit,
                               row->start,        row->end,        counted.from,  counted.to};
    digest_fields(digest, texts, G_N_ELEMENTS(texts), numbers, G_N_ELEMENTS(numbers));

    for (size_t i = 0; i < job->holding_count; i++) {
        const Holding *holding = &job->holdings[i];
        const char *const place[] = {holding->node, holding->type, holding->indexes};
        const int64_t counts[] = {holding->kind,        holding->basis,
                                  holding->count,       holding->bounds.min,
                                  holding->bounds.max,  holding->on_node.min,
                                  holding->on_node.max, holding->of_type.min,
                                  holding->of_type.max, (int64_t)(CLAMP(holding->gpu_share, 0, 1e6) * 1e12)};
        digest_fields(digest, place, G_N_ELEMENTS(place), counts, G_N_ELEMENTS(counts));
    }
}

const char *ledger_closing_digest(Ledger *ledger, const Closing *closing)
{
    g_autoptr(GChecksum) sha256 = g_checksum_new(G_CHECKSUM_SHA256);
    g_autoptr(GString) line = g_string_new("");
    Digest digest = {sha256, line, NULL};
    const char *const texts[] = {closing->previous_digest, closing->label, closing->reason, closing->version,
                                 closing->terms};
    const int64_t numbers[] = {closing->window.from, closing->window.to, closing->closed_at};
    digest_fields(&digest, texts, G_N_ELEMENTS(texts), numbers, G_N_ELEMENTS(numbers));

    g_autoptr(GArray) clusters = ledger_clusters(ledger);
    for (guint i = 0; i < clusters->len; i++) {
        const Cluster *cluster = &g_array_index(clusters, Cluster, i);
        digest.cluster = cluster->name;
        ledger_visit_stored_jobs(ledger, cluster, closing->id, closing->window, JOB_HOLDINGS, digest_job, &digest);
    }
    return g_intern_string(g_checksum_get_string(sha256));
}

typedef struct {
    Ledger *ledger;
    int64_t closing, horizon;
} Copy;

static void copy_job(const Job *job, Window counted, void *context)
{
    (void)counted;
    const Copy *copy = context;
    Query *query = query_start(copy->ledger, sql_closings_copy_job);
    query_bind_int(query, ":job", job->ledger_id);
    query_bind_int(query, ":closing", copy->closing);
    query_bind_int(query, ":span_to", MIN(job->span.to, copy->horizon));
    query_bind_int(query, ":account", ledger_name_id(copy->ledger, job->account));
    query_bind_int(query, ":user", ledger_name_id(copy->ledger, job->user));
    query_bind_int(query, ":qos", ledger_name_id(copy->ledger, job->qos));
    query_run(query);

    query = query_start(copy->ledger, sql_closings_copy_holdings);
    query_bind_int(query, ":job", job->ledger_id);
    query_bind_int(query, ":closing", copy->closing);
    query_run(query);
}

void ledger_close_period(Ledger *ledger, Closing *closing)
{
    closing->id = 1;
    closing->previous_digest = "";
    Query *query = query_start(ledger, sql_closings_last);
    while (query_next(query)) {
        closing->id = query_int(query, 0) + 1;
        closing->previous_digest = query_interned(query, 1);
    }

    g_autoptr(GArray) clusters = ledger_clusters(ledger);
    for (guint i = 0; i < clusters->len; i++) {
        const Cluster *cluster = &g_array_index(clusters, Cluster, i);
        Copy copy = {ledger, closing->id, cluster->horizon};
        ledger_visit_stored_jobs(ledger, cluster, 0, closing->window, 0, copy_job, &copy);
    }
    closing->digest = ledger_closing_digest(ledger, closing);

    query = query_start(ledger, sql_closings_add);
    query_bind_int(query, ":closing", closing->id);
    query_bind_window(query, closing->window);
    query_bind_text(query, ":label", closing->label);
    query_bind_int(query, ":closed_at", closing->closed_at);
    query_bind_text(query, ":reason", closing->reason);
    query_bind_text(query, ":version", closing->version);
    query_bind_text(query, ":terms", closing->terms);
    query_bind_text(query, ":previous_digest", closing->previous_digest);
    query_bind_text(query, ":digest", closing->digest);
    query_run(query);
}
