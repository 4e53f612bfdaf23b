#include "engine/digest.h"

#include "ledger/audit/seal.h"
#include "ledger/facts/clusters.h"
#include "ledger/jobs.h"

#include <inttypes.h>
#include <string.h>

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
        /* Only where there is one, so that periods that were closed without margins keep their digests. */
        const int64_t margin[] = {holding->total_margin.below, holding->total_margin.above};
        if (margin[0] != 0 || margin[1] != 0)
            digest_fields(digest, NULL, 0, margin, G_N_ELEMENTS(margin));
    }
}

static gint compare_names(gconstpointer a, gconstpointer b)
{
    return strcmp(((const Cluster *)a)->name, ((const Cluster *)b)->name);
}

static const char *digest_version_1(Ledger *ledger, const Closing *closing)
{
    g_autoptr(GChecksum) sha256 = g_checksum_new(G_CHECKSUM_SHA256);
    g_autoptr(GString) line = g_string_new("");
    Digest digest = {sha256, line, NULL};
    const char *const texts[] = {closing->previous_digest, closing->label, closing->reason, closing->version,
                                 closing->billing};
    const int64_t numbers[] = {closing->window.from, closing->window.to, closing->closed_at};
    digest_fields(&digest, texts, G_N_ELEMENTS(texts), numbers, G_N_ELEMENTS(numbers));

    g_autoptr(GArray) clusters = ledger_clusters(ledger);
    FOR_EACH (Cluster, cluster, clusters)
        cluster->name = ledger_cluster_name_at(ledger, cluster, closing->id);
    g_array_sort(clusters, compare_names);
    FOR_EACH (const Cluster, cluster, clusters) {
        digest.cluster = cluster->name;
        ledger_visit_stored_jobs(ledger, cluster, closing->id, closing->window, JOB_HOLDINGS, digest_job, &digest);
    }
    return g_intern_string(g_checksum_get_string(sha256));
}

const char *closing_digest(Ledger *ledger, const Closing *closing)
{
    if (closing->digest_version == SEAL_VERSION)
        return ledger_seal_digest(ledger, closing);
    return closing->digest_version == 1 ? digest_version_1(ledger, closing) : NULL;
}
