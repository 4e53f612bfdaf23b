/* jobs.c: job rows that are new, have changed, or have left the source. */
#include "engine/import/import.h"
#include "ledger/audit/findings.h"
#include "ledger/audit/runs.h"
#include "ledger/facts/job_rows.h"
#include "model/balance.h"

#include <inttypes.h>

static char *job_subject(const JobRow *row)
{
    return g_strdup_printf("job %s (row %" PRIu64 ")", job_row_label(row).text, row->key);
}

static int64_t gpu_seconds(const JobRow *row, int64_t horizon)
{
    return tres_set_total(row->tres, GRES_GPU) * window_seconds(job_row_span(row, horizon));
}

static char *describe_row(const JobRow *row)
{
    GString *values = g_string_new("");
    job_row_describe(row, NULL, values);
    return g_strchug(g_string_free(values, FALSE));
}

static bool keep_earlier_values(Import *import, const JobRow *row, const char *subject)
{
    g_autofree char *values = describe_row(row);
    return import_keep_revision(import, subject, values);
}

/* Marks every day that the row has a part in. */
static void mark_job(Import *import, const JobRow *row)
{
    import_mark(import, import->stale, job_row_span(row, TIME_MAX));
    /* The hours before its start count a job that waited for its nodes to boot. */
    import_mark(import, import->stale_if_differing,
                (Window){MAX(row->submit, row->start - LONGEST_BOOT_SECONDS), row->start});
    if (row->end != 0 && row->modified > row->end)
        import_mark(import, import->stale_if_differing, (Window){row->end, job_row_relevant_until(row)});
}

static void mark_change(Import *import, const JobRow *before, const JobRow *after, RowChange change)
{
    if (change == ROW_REVISED || (change == ROW_ENDED && (before->end != 0 || after->end == 0))) {
        mark_job(import, before);
        mark_job(import, after);
        return;
    }
    /* A long job's end changes its earlier days only in that its new mod_time may explain a difference there. */
    if (change == ROW_ENDED)
        import_mark(import, import->stale, (Window){MAX(after->end - 1, job_row_began(after)), TIME_MAX});
    if (before->modified != after->modified)
        import_mark(import, import->stale_if_differing, (Window){job_row_began(after), job_row_relevant_until(after)});
    if (before->flags != after->flags || before->shape != after->shape || before->node_count != after->node_count ||
        (before->state != after->state && after->state == JOB_STATE_RESIZING))
        import_mark(import, import->stale_placement, (Window){job_row_began(after), 0});
}

static void report_change(Import *import, const JobRow *before, const JobRow *after)
{
    int64_t horizon = import->cluster.horizon;
    Window span = job_row_span(before, horizon);
    bool zeroed = before->end == 0 && after->end != 0 && window_seconds(job_row_span(after, horizon)) == 0;
    if (before->end == 0 && !(zeroed && window_seconds(span) > 0))
        return;

    g_autofree char *subject = job_subject(before);
    if (!keep_earlier_values(import, before, subject))
        return;
    int64_t amount = gpu_seconds(after, horizon) - gpu_seconds(before, horizon);
    if (zeroed) {
        findings_add(import->findings, finding_kind(FINDING_RUNAWAY_FIXED), subject, span, amount,
                     "%s was closed at its start, as a runaway fix does; it no longer counts", subject);
        return;
    }
    g_autoptr(GString) text = g_string_new("");
    job_row_describe(before, after, text);
    g_string_append(text, " became");
    job_row_describe(after, before, text);
    findings_add(import->findings, finding_kind(FINDING_ROW_CHANGED), subject, span, amount,
                 "%s changed in the source after it had ended:%s", subject, text->str);
}

static void update_job(Import *import, const StoredJob *before, JobRow row)
{
    if (before->id <= import->last_earlier_id) {
        import->delivered[before->id / 8] |= (guint8)(1U << (before->id % 8));
        bool same = before->row.id == row.id && before->row.submit == row.submit;
        *(same ? &import->same_jobs : &import->other_jobs) += 1;
        import->reopened_jobs += before->row.end != 0 && row.end == 0;
    }
    job_row_fill_unknown(&row, &before->row);
    RowChange change = job_row_compare(&before->row, &row);
    bool is_back = before->presence != PRESENCE_IN_SOURCE;
    if (change == ROW_SAME && !is_back)
        return;

    if (change >= ROW_ENDED)
        report_change(import, &before->row, &row);
    if (change == ROW_RELABELLED && before->row.end != 0) {
        g_autofree char *subject = job_subject(&row), *values = describe_row(&before->row);
        ledger_add_revision(import->ledger, &import->cluster, subject, values, import->settings->now);
    }
    mark_change(import, &before->row, &row, change);
    if (is_back) {
        g_autofree char *subject = job_subject(&row);
        ledger_resolve_finding(import->ledger, &import->cluster, finding_kind(FINDING_ROW_VANISHED)->id, subject,
                               import->settings->now);
        import_mark(import, import->stale_if_differing, job_row_span(&row, TIME_MAX));
    }
    row.release = before->row.release;
    ledger_replace_job(import->ledger, &(StoredJob){before->id, PRESENCE_IN_SOURCE, row, .cluster = before->cluster});
    import_observe_capacity(import, &row);
    import->counts.jobs_updated += is_back || change > ROW_COMPLETED;
}

/* Returns the job's id. */
static int64_t put_job(Import *import, const JobRow *row)
{
    StoredJob before;
    if ((int64_t)row->key <= import->largest_key &&
        ledger_job_by_key(import->ledger, &import->cluster, row->key, &before)) {
        update_job(import, &before, *row);
        return before.id;
    }
    import->largest_key = MAX(import->largest_key, (int64_t)row->key);
    import->counts.jobs_added++;
    mark_job(import, row);
    import_observe_capacity(import, row);
    return ledger_add_job(import->ledger, &import->cluster, row);
}

void import_jobs(Import *import, const GArray *jobs)
{
    g_array_set_size(import->batch_jobs, jobs->len);
    for (guint i = 0; i < jobs->len; i++) {
        const JobRow *row = &g_array_index(jobs, JobRow, i);
        g_array_index(import->batch_jobs, KeyedJobId, i) = (KeyedJobId){(int64_t)row->key, put_job(import, row)};
    }
}

/* Whether an open row is still in the source after all. It can be pending again, and since 24.11 the record of a job's
 * start can give its row a new key. */
static bool is_superseded(Import *import, const StoredJob *job)
{
    return ledger_is_open_key(import->ledger, &import->cluster, job->row.key) ||
           ledger_has_later_row(import->ledger, &import->cluster, &job->row, MAX(job->id, import->last_earlier_id));
}

static void handle_missing_job(Import *import, StoredJob *job)
{
    JobRow *row = &job->row;
    g_autofree char *subject = job_subject(row);
    bool was_open = row->end == 0;
    if (was_open && is_superseded(import, job)) {
        keep_earlier_values(import, row, subject);
        mark_job(import, row);
        ledger_remove_job(import->ledger, job->id);
        return;
    }
    Window span = job_row_span(row, import->cluster.horizon);
    /* Up to 22.05 a purge goes by the submit time. */
    bool purged =
        !was_open && (row->end < import->in_source->oldest_end || row->submit < import->in_source->oldest_submit);
    if (!purged) {
        /* If runs were missed for longer than jobs are kept, an open one may have ended and been purged. */
        bool may_be_purged = was_open && import->cluster.horizon < import->in_source->oldest_end;
        import->vanished_jobs += !may_be_purged;
        if (keep_earlier_values(import, row, subject))
            findings_add(import->findings, finding_kind(FINDING_ROW_VANISHED), subject, span,
                         gpu_seconds(row, import->cluster.horizon),
                         "%s has left the source%s; the ledger still counts it%s", subject,
                         may_be_purged ? " before its end was read" : " or become unreadable, and not by a purge",
                         was_open ? ", up to the last time that it was seen running" : "");
    }
    if (was_open) {
        row->end = span.to;
        import_mark(import, import->stale, (Window){span.to, span.to});
    }
    job->presence = purged ? PRESENCE_PURGED : PRESENCE_VANISHED;
    import_mark(import, import->stale_if_differing, span);
    ledger_replace_job(import->ledger, job);
}

void import_find_missing_jobs(Import *import, Window window)
{
    if (import->last_earlier_id == 0)
        return;
    g_autoptr(GArray) ids = ledger_job_ids_in(import->ledger, &import->cluster, window);
    FOR_EACH (const int64_t, id, ids) {
        StoredJob job;
        if (*id < 0 || *id > import->last_earlier_id || (import->delivered[*id / 8] & (1U << (*id % 8))) != 0 ||
            !ledger_job_by_id(import->ledger, *id, &job))
            continue;
        /* Jobs without GPUs are read only from old releases, so after an upgrade of Slurm they are not missing. */
        if (job.presence == PRESENCE_IN_SOURCE && (job.row.end == 0 || job.row.end >= window.from) &&
            job_row_holds_gres(&job.row))
            handle_missing_job(import, &job);
    }
}
