/* jobs.c: job rows that are new or have changed. A row is known by its job id and submit time. */
#include "engine/import/listed.h"
#include "ledger/audit/findings.h"
#include "ledger/audit/runs.h"
#include "model/balance.h"

#include <inttypes.h>

char *import_job_subject(const JobRow *row)
{
    return g_strdup_printf("job %s (row %" PRIu64 ")", job_row_label(row).text, row->key);
}

int64_t import_gpu_seconds(const Import *import, const JobRow *row)
{
    return tres_set_total(row->tres, GRES_GPU) * window_seconds(job_row_span(row, import->cluster.horizon));
}

static char *describe_row(const JobRow *row)
{
    GString *values = g_string_new("");
    job_row_describe(row, NULL, values);
    return g_strchug(g_string_free(values, FALSE));
}

bool import_keep_job(Import *import, const JobRow *row)
{
    g_autofree char *subject = import_job_subject(row), *values = describe_row(row);
    return import_keep_revision(import, subject, values);
}

void import_keep_job_silently(Import *import, const JobRow *row)
{
    g_autofree char *subject = import_job_subject(row), *values = describe_row(row);
    ledger_add_revision(import->ledger, &import->cluster, subject, values, import->settings->now);
}

void import_mark_job(Import *import, const JobRow *row)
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
    if (change == ROW_REVISED || (change == ROW_ENDED && before->end != 0)) {
        import_mark_job(import, before);
        import_mark_job(import, after);
        return;
    }
    /* A long job's end changes its earlier days only in that its new mod_time may explain a difference there. */
    if (change == ROW_ENDED)
        import_mark(import, import->stale, (Window){MAX(after->end - 1, job_row_began(after)), TIME_MAX});
    if (before->modified != after->modified)
        import_mark(import, import->stale_if_differing, (Window){job_row_began(after), job_row_relevant_until(after)});
    if (before->flags != after->flags || before->shape != after->shape || before->node_count != after->node_count ||
        g_strcmp0(before->gpu_use, after->gpu_use) != 0 ||
        (before->state != after->state && after->state == JOB_STATE_RESIZING))
        import_mark(import, import->stale_placement, (Window){job_row_began(after), 0});
}

static int64_t cpu_seconds(const JobRow *row, int64_t horizon)
{
    return MIN(row->cpus, GRES_COUNT_LIMIT) * window_seconds(job_row_span(row, horizon));
}

static void report_change(Import *import, const JobRow *before, const JobRow *after, bool had_ended)
{
    int64_t horizon = import->cluster.horizon;
    Window span = job_row_span(before, horizon);
    bool zeroed = !had_ended && after->end != 0 && window_seconds(job_row_span(after, horizon)) == 0;
    if (!had_ended && !(zeroed && window_seconds(span) > 0))
        return;
    import->revised_jobs += had_ended;
    if (!import_keep_job(import, before))
        return;

    g_autofree char *subject = import_job_subject(before);
    int64_t amount = import_gpu_seconds(import, after) - import_gpu_seconds(import, before);
    GresKind kind = job_row_holds_gres(before) || job_row_holds_gres(after) ? GRES_GPU : TRES_CPU;
    int64_t shown = kind == GRES_GPU ? amount : cpu_seconds(after, horizon) - cpu_seconds(before, horizon);
    g_autoptr(GString) text = g_string_new("");
    job_row_describe(before, after, text);
    g_string_append(text, " became");
    job_row_describe(after, before, text);
    finding_advise(zeroed ? findings_add(import->findings, finding_kind(FINDING_RUNAWAY_FIXED), subject, span, amount,
                                         "%s was closed at its start, as a runaway fix does, so its %s no longer count",
                                         subject, amount_text(kind, shown).text)
                          : findings_add(import->findings, finding_kind(FINDING_ROW_CHANGED), subject, span, amount,
                                         "%s changed in the source after it had ended, which %s %s:%s", subject,
                                         shown < 0 ? "takes off" : "adds", amount_text(kind, shown).text, text->str),
                   NULL);
}

void import_note_change(Import *import, const StoredJob *before, const JobRow *row)
{
    if (job_row_compare(&before->row, row) >= ROW_ENDED)
        report_change(import, &before->row, row,
                      before->row.end != 0 && !job_end_is_assumed(&before->row, before->presence));
    mark_change(import, &before->row, row, ROW_REVISED);
    import_observe_capacity(import, row);
}

/* Whether the source has lost the end that the ledger saw. A restore makes a row run again. Whatever then ends it, such
 * as a runaway fix, does not know when it really ended. */
static bool has_lost_end(const StoredJob *before, const JobRow *row)
{
    int64_t end = before->row.end;
    if (end == 0 || row->end == end || job_end_is_assumed(&before->row, before->presence))
        return false;
    bool is_zeroed = row->end <= MAX(job_row_began(row), row->eligible < TIME_MAX ? row->eligible : 0);
    return before->presence == PRESENCE_RESTORED_AWAY || row->end == 0 || (is_zeroed && end > before->began);
}

static void keep_known_end(Import *import, StoredJob *job, const JobRow *row)
{
    if (job->presence != PRESENCE_RESTORED_AWAY)
        import_miss_job(import, job, true);
    /* slurmdbd goes on counting the job, just as if the record of its end had yet to arrive. */
    int64_t unrecorded_to = (row->end != 0 ? row->end : import->in_source->cluster.horizon) + HOUR_SECONDS;
    if (job->presence == PRESENCE_RESTORED_AWAY && unrecorded_to <= job->row.modified)
        return;
    job->presence = PRESENCE_RESTORED_AWAY;
    job->row.modified = MAX(job->row.modified, unrecorded_to);
    import_mark_job(import, &job->row);
    ledger_replace_job(import->ledger, job);
}

/* Returns the job's id, or 0 if the source's row is of no use. */
static int64_t update_job(Import *import, StoredJob *before, JobRow row)
{
    bool is_first_sight = !import_has_delivered(import, before->id);
    import_mark_delivered(import, before->id);
    bool is_same = before->row.id == row.id && before->row.submit == row.submit;
    *(is_same ? &import->same_jobs : &import->other_jobs) += is_first_sight;
    if (has_lost_end(before, &row)) {
        keep_known_end(import, before, &row);
        return 0;
    }
    bool had_ended = before->row.end != 0 && !job_end_is_assumed(&before->row, before->presence);
    if (is_first_sight && had_ended && before->row.end <= import->cluster.horizon)
        import->newest_same_end = MAX(import->newest_same_end, before->row.end);
    job_row_fill_unknown(&row, &before->row);
    RowChange change = job_row_compare(&before->row, &row);
    bool is_back = before->presence != PRESENCE_IN_SOURCE;
    if (change == ROW_SAME && !is_back && row.key == before->row.key)
        return before->id;

    g_autofree char *subject = import_job_subject(&before->row);
    if (is_back) {
        ledger_resolve_finding(import->ledger, &import->cluster, finding_kind(FINDING_ROW_VANISHED)->id, subject,
                               import->settings->now);
        import_mark(import, import->stale_if_differing, job_row_span(&row, TIME_MAX));
    }
    if (change >= ROW_ENDED)
        report_change(import, &before->row, &row, had_ended);
    if (change == ROW_RELABELLED && had_ended) {
        g_autofree char *values = describe_row(&before->row);
        ledger_add_revision(import->ledger, &import->cluster, subject, values, import->settings->now);
    }
    /* Jobs that begin together are placed in the order of their keys. */
    mark_change(import, &before->row, &row, row.key != before->row.key ? ROW_REVISED : change);
    row.release = before->row.release;
    ledger_replace_job(import->ledger, &(StoredJob){before->id, PRESENCE_IN_SOURCE, row, .cluster = before->cluster});
    import_observe_capacity(import, &row);
    import->counts.jobs_updated += is_back || change > ROW_COMPLETED;
    return before->id;
}

/* Of two rows with one key. An edit can change the job id or the times, but a new job has other ones of both. */
static bool is_same_job(const JobRow *known, const JobRow *row)
{
    if (known->id == row->id && known->submit == row->submit)
        return true;
    bool is_shifted = known->id == row->id && row->end != 0 && known->end - known->start == row->end - row->start;
    return strcmp(known->nodelist, row->nodelist) == 0 &&
           (is_shifted || (known->start == row->start && (known->id == row->id || known->submit == row->submit)));
}

/* A restored or rebuilt database gives the keys of the rows that it lacks to new jobs. */
static void release_key(Import *import, const StoredJob *holder, const JobRow *row)
{
    import->reused_keys++;
    import->other_jobs += row->end != 0 && row->end < import->cluster.horizon - DAY_SECONDS;
    import_miss_job(import, holder, false);
    ledger_set_job_presence(import->ledger, holder->id, PRESENCE_VANISHED);
}

/* Returns as update_job(). */
static int64_t put_job(Import *import, const JobRow *row)
{
    StoredJob before;
    if ((int64_t)row->key <= import->largest_key &&
        ledger_job_by_key(import->ledger, &import->cluster, row->key, &before)) {
        if (is_same_job(&before.row, row))
            return update_job(import, &before, *row);
        release_key(import, &before, row);
    }
    import->largest_key = MAX(import->largest_key, (int64_t)row->key);
    int64_t replaced = import->has_listed_jobs ? import_replace_listed_job(import, row, PRESENCE_IN_SOURCE) : 0;
    if (replaced != 0)
        return replaced;
    if (!import->has_no_jobs && ledger_job_like(import->ledger, &import->cluster, row, &before) &&
        before.presence != PRESENCE_LISTED)
        return update_job(import, &before, *row);
    import->counts.jobs_added++;
    import_mark_job(import, row);
    import_observe_capacity(import, row);
    return ledger_add_job(import->ledger, &import->cluster, row, PRESENCE_IN_SOURCE);
}

void import_jobs(Import *import, const GArray *jobs)
{
    g_array_set_size(import->batch_jobs, jobs->len);
    for (guint i = 0; i < jobs->len; i++) {
        const JobRow *row = &g_array_index(jobs, JobRow, i);
        g_array_index(import->batch_jobs, KeyedJobId, i) = (KeyedJobId){(int64_t)row->key, put_job(import, row)};
    }
}
