#include "source/sacct/delivery.h"

#include "model/finding.h"
#include "model/job.h"
#include "slurm/releases.h"

Delivery delivery_start(const SourceRead *read, const SourceScope *scope, Release release)
{
    return (Delivery){scope, release, read->queue, fact_batch_new(scope->cluster), 0};
}

void delivery_clear(Delivery *delivery)
{
    g_clear_pointer(&delivery->batch, fact_batch_free);
}

bool delivery_flush(Delivery *delivery, GError **error)
{
    FactBatch *full = delivery->batch;
    full->progress = delivery->progress;
    delivery->batch = fact_batch_new(delivery->scope->cluster);
    return batch_queue_push(delivery->queue, full, error);
}

static void keep_text(FactBatch *batch, const char **text)
{
    if (*text != NULL)
        *text = **text != '\0' ? g_string_chunk_insert(batch->text, *text) : "";
}

static bool span_touches(int64_t start, int64_t end, Window window)
{
    return window_seconds(window) > 0 && start < window.to && (end == 0 || end >= window.from);
}

bool delivery_add_job(Delivery *delivery, const SacctJob *job, GError **error)
{
    FactBatch *batch = delivery->batch;
    JobRow row = job->row;
    if (!span_touches(row.start, row.end, delivery->scope->jobs))
        return true;
    row.release = delivery->release;
    row.admin_comment = job->admin_comment;
    const char **texts[] = {&row.nodelist, &row.name, &row.wckey, &row.comment, &row.admin_comment};
    for (size_t i = 0; i < G_N_ELEMENTS(texts); i++)
        keep_text(batch, texts[i]);
    ListedJob listed = job->listed;
    if (!job_row_holds_gres(&row)) {
        row.requested = REQUEST_NOT_RECORDED;
        listed.step_count = 0;
    }
    g_array_append_val(batch->jobs, row);
    g_array_append_val(batch->listed_jobs, listed);
    for (uint32_t i = 0; i < listed.step_count; i++) {
        StepRow step = job->steps[i];
        keep_text(batch, &step.nodelist);
        g_array_append_val(batch->steps, step);
    }
    return (batch->jobs->len < BATCH_ROW_LIMIT && batch->steps->len < 3 * BATCH_ROW_LIMIT) ||
           delivery_flush(delivery, error);
}

void delivery_add_rest(Delivery *delivery, const ListedCluster *cluster)
{
    FactBatch *batch = delivery->batch;
    const FactBatch *rest = cluster->rest;
    FOR_EACH (const EventRow, listed, rest->events) {
        EventRow event = *listed;
        if (!span_touches(event.start, event.end, delivery->scope->history))
            continue;
        keep_text(batch, &event.cluster_nodes);
        keep_text(batch, &event.reason);
        g_array_append_val(batch->events, event);
    }
    FOR_EACH (const ReservationRow, listed, rest->reservations) {
        ReservationRow row = *listed;
        if (!span_touches(row.start, row.end, delivery->scope->history))
            continue;
        keep_text(batch, &row.name);
        keep_text(batch, &row.nodelist);
        keep_text(batch, &row.associations);
        g_array_append_val(batch->reservations, row);
    }
    if (delivery->scope->accounts)
        g_array_append_vals(batch->associations, rest->associations->data, rest->associations->len);
    delivery_add_findings(delivery, cluster);
}

void delivery_add_findings(Delivery *delivery, const ListedCluster *cluster)
{
    FOR_EACH_POINTER (const Finding, finding, cluster->rest->findings)
        findings_add(delivery->batch->findings, finding_kind_named(finding->id), finding->subject, finding->window, 0,
                     "%s", finding->message);
}

Release listing_least_release(const Listing *listing)
{
    Release release = MAX(listing->release, release_oldest());
    FOR_EACH_POINTER (const ListedCluster, cluster, listing->clusters) {
        FOR_EACH (const EventRow, event, cluster->rest->events)
            release = MAX(release, event_is_power_down(event) ? release_first_with(RULE_POWER_DOWN_EVENTS) : 0);
    }
    return release;
}
