#include "ledger/findings.h"
#include "ledger/intake_state.h"
#include "ledger/job_columns.h"
#include "ledger/sightings.h"

#include <inttypes.h>

void intake_jobs_begin(Intake *intake)
{
    intake->last_earlier_id = ledger_last_job_id(intake->ledger);
    intake->largest_key =
        query_single_int(query_for_cluster(intake->ledger, sql_intake_largest_key, &intake->cluster), INT64_MIN);
    intake->delivered = g_malloc0((gsize)(intake->last_earlier_id / 8 + 1));
}

static char *job_subject(const JobRow *row)
{
    return g_strdup_printf("job %s (row %" PRIu64 ")", job_row_label(row).text, row->key);
}

static int64_t gpu_seconds(const JobRow *row, int64_t horizon)
{
    return tres_set_total(row->tres, GRES_GPU) * window_seconds(job_row_span(row, horizon));
}

static bool keep_earlier_values(Intake *intake, const JobRow *row, const char *subject)
{
    g_autoptr(GString) values = g_string_new("");
    job_row_describe(row, NULL, values);
    return intake_keep_revision(intake, subject, values->str + 1);
}

/* Marks every day that the row has a part in. */
static void mark_job(Intake *intake, const JobRow *row)
{
    intake_mark(intake, intake->stale, job_row_span(row, TIME_MAX));
    if (row->end != 0 && row->modified > row->end)
        intake_mark(intake, intake->stale_if_irregular, (Window){row->end, job_row_reach(row)});
}

static void mark_change(Intake *intake, const JobRow *before, const JobRow *after, RowChange change)
{
    if (change == ROW_REVISED || (change == ROW_ENDED && (before->end != 0 || after->end == 0))) {
        mark_job(intake, before);
        mark_job(intake, after);
        return;
    }
    /* The days before a long job's end stay as they are, unless its new mod_time can explain a difference there. */
    if (change == ROW_ENDED)
        intake_mark(intake, intake->stale, (Window){MAX(after->end - 1, job_row_began(after)), TIME_MAX});
    if (before->modified != after->modified)
        intake_mark(intake, intake->stale_if_irregular, (Window){job_row_began(after), job_row_reach(after)});
    if (before->flags != after->flags || before->shape != after->shape || before->node_count != after->node_count ||
        (before->state != after->state && after->state == JOB_STATE_RESIZING))
        intake_mark(intake, intake->stale_placement, (Window){job_row_began(after), 0});
}

static void report_change(Intake *intake, const JobRow *before, const JobRow *after)
{
    int64_t horizon = intake->cluster.horizon;
    Window span = job_row_span(before, horizon);
    bool zeroed = before->end == 0 && after->end != 0 && window_seconds(job_row_span(after, horizon)) == 0;
    if (before->end == 0 && !(zeroed && window_seconds(span) > 0))
        return;

    g_autofree char *subject = job_subject(before);
    if (!keep_earlier_values(intake, before, subject))
        return;
    int64_t amount = gpu_seconds(after, horizon) - gpu_seconds(before, horizon);
    if (zeroed) {
        findings_add(intake->findings, finding_kind(FINDING_RUNAWAY_FIXED), subject, span, amount,
                     "%s was closed at its start, as a runaway fix does; it no longer counts", subject);
        return;
    }
    g_autoptr(GString) text = g_string_new("");
    job_row_describe(before, after, text);
    g_string_append(text, " became");
    job_row_describe(after, before, text);
    findings_add(intake->findings, finding_kind(FINDING_ROW_CHANGED), subject, span, amount,
                 "%s changed in the source after it had ended:%s", subject, text->str);
}

static void run_for_job(Intake *intake, const char *sql, int64_t id)
{
    Query *query = query_start(intake->ledger, sql);
    query_bind_int(query, ":job", id);
    query_run(query);
}

static void replace_job(Intake *intake, const StoredJob *job)
{
    run_for_job(intake, sql_jobs_delete, job->id);
    stored_job_insert(intake->ledger, &intake->cluster, job);
}

/* `query` stands on the ledger's row with the same key. Returns its id. */
static int64_t update_job(Intake *intake, Query *query, const JobRow *row)
{
    StoredJob before;
    stored_job_read(query, &before);
    if (before.id <= intake->last_earlier_id) {
        intake->delivered[before.id / 8] |= (guint8)(1U << (before.id % 8));
        bool same = before.row.id == row->id && before.row.submit == row->submit;
        *(same ? &intake->same_jobs : &intake->foreign_jobs) += 1;
        intake->reopened_jobs += before.row.end != 0 && row->end == 0;
    }
    RowChange change = job_row_compare(&before.row, row);
    if (change >= ROW_ENDED)
        report_change(intake, &before.row, row);
    if (change != ROW_SAME)
        mark_change(intake, &before.row, row, change);
    query_stop(query);
    if (change == ROW_SAME && before.presence == PRESENCE_IN_SOURCE)
        return before.id;

    if (before.presence != PRESENCE_IN_SOURCE) {
        g_autofree char *subject = job_subject(row);
        ledger_resolve_finding(intake->ledger, &intake->cluster, "row-vanished", subject, intake->now);
        intake_mark(intake, intake->stale_if_irregular, job_row_span(row, TIME_MAX));
    }
    StoredJob after = {before.id, *row, PRESENCE_IN_SOURCE};
    after.row.release = before.row.release;
    replace_job(intake, &after);
    sightings_add(intake->sightings, row);
    intake->counts.jobs_updated++;
    return before.id;
}

/* Returns the job's id. */
static int64_t put_job(Intake *intake, const JobRow *row)
{
    if ((int64_t)row->key <= intake->largest_key) {
        Query *query = query_for_cluster(intake->ledger, sql_jobs_by_key, &intake->cluster);
        query_bind_int(query, ":key", (int64_t)row->key);
        if (query_next(query))
            return update_job(intake, query, row);
    }
    intake->largest_key = MAX(intake->largest_key, (int64_t)row->key);
    intake->counts.jobs_added++;
    mark_job(intake, row);
    sightings_add(intake->sightings, row);
    return stored_job_insert(intake->ledger, &intake->cluster, &(StoredJob){0, *row, PRESENCE_IN_SOURCE});
}

void intake_add_jobs(Intake *intake, const GArray *jobs)
{
    g_array_set_size(intake->batch_jobs, jobs->len);
    for (guint i = 0; i < jobs->len; i++) {
        const JobRow *row = &g_array_index(jobs, JobRow, i);
        g_array_index(intake->batch_jobs, JobId, i) = (JobId){(int64_t)row->key, put_job(intake, row)};
    }
}

/* Whether an open row is still in the source: as a pending job again, or under a new key. */
static bool is_superseded(Intake *intake, const StoredJob *job)
{
    Query *query = query_for_cluster(intake->ledger, sql_intake_is_open_key, &intake->cluster);
    query_bind_int(query, ":key", (int64_t)job->row.key);
    if (query_single_int(query, 0) != 0)
        return true;
    query = query_for_cluster(intake->ledger, sql_intake_twin, &intake->cluster);
    query_bind_int(query, ":id", job->row.id);
    query_bind_int(query, ":submit", job->row.submit);
    query_bind_int(query, ":job", MAX(job->id, intake->last_earlier_id));
    return query_single_int(query, 0) != 0;
}

static void remove_job(Intake *intake, const StoredJob *job, const char *subject)
{
    const char *const deletions[] = {sql_holdings_delete, sql_intake_delete_steps, sql_intake_delete_suspensions,
                                     sql_jobs_delete};
    keep_earlier_values(intake, &job->row, subject);
    mark_job(intake, &job->row);
    for (size_t i = 0; i < G_N_ELEMENTS(deletions); i++)
        run_for_job(intake, deletions[i], job->id);
}

static void handle_missing_job(Intake *intake, StoredJob *job, const FinishedRead *read)
{
    JobRow *row = &job->row;
    g_autofree char *subject = job_subject(row);
    bool was_open = row->end == 0;
    if (was_open && is_superseded(intake, job)) {
        remove_job(intake, job, subject);
        return;
    }
    Window span = job_row_span(row, intake->cluster.horizon);
    /* Up to 22.05 a purge goes by the submit time. */
    bool purged = !was_open && (row->end < read->oldest_end || row->submit < read->oldest_submit);
    if (!purged) {
        /* If runs were missed for longer than jobs are kept, an open one may have ended and been purged. */
        bool may_be_purged = was_open && intake->cluster.horizon < read->oldest_end;
        intake->vanished_jobs += !may_be_purged;
        if (keep_earlier_values(intake, row, subject))
            findings_add(intake->findings, finding_kind(FINDING_ROW_VANISHED), subject, span,
                         gpu_seconds(row, intake->cluster.horizon),
                         "%s has left the source%s; the ledger still counts it%s", subject,
                         may_be_purged ? " before its end was read" : " or become unreadable, and not by a purge",
                         was_open ? ", up to the last time that it was seen running" : "");
    }
    if (was_open) {
        row->end = span.to;
        intake_mark(intake, intake->stale, (Window){span.to, span.to});
    }
    job->presence = purged ? PRESENCE_PURGED : PRESENCE_VANISHED;
    intake_mark(intake, intake->stale_if_irregular, span);
    replace_job(intake, job);
}

static GArray *undelivered_ids(Intake *intake, Window window)
{
    GArray *ids = g_array_new(FALSE, FALSE, sizeof(uint32_t));
    Query *query = query_for_cluster(intake->ledger, sql_intake_jobs_in_source, &intake->cluster);
    query_bind_window(query, window);
    while (intake->last_earlier_id > 0 && query_next(query)) {
        uint32_t id = (uint32_t)query_int(query, 0);
        if (id <= intake->last_earlier_id && !(intake->delivered[id / 8] & (1U << (id % 8))))
            g_array_append_val(ids, id);
    }
    return ids;
}

void intake_find_missing_jobs(Intake *intake, const FinishedRead *read)
{
    g_autoptr(GArray) ids = undelivered_ids(intake, read->jobs);
    for (guint i = 0; i < ids->len; i++) {
        Query *query = query_start(intake->ledger, sql_jobs_by_ledger_id);
        query_bind_int(query, ":job", g_array_index(ids, uint32_t, i));
        if (!query_next(query))
            continue;
        StoredJob job;
        stored_job_read(query, &job);
        g_autofree char *nodelist = g_strdup(job.row.nodelist);
        g_autofree char *name = g_strdup(job.row.name);
        job.row.nodelist = nodelist;
        job.row.name = name;
        query_stop(query);
        /* An upgraded slurmdbd no longer needs its jobs without GPUs read. */
        if (job.presence == PRESENCE_IN_SOURCE && (job.row.end == 0 || job.row.end >= read->jobs.from) &&
            job_row_holds_gres(&job.row))
            handle_missing_job(intake, &job, read);
    }
}
