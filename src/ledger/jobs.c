#include "ledger/jobs.h"

#include "base/windows.h"
#include "ledger/closings.h"
#include "ledger/job_columns.h"
#include "ledger/job_reader.h"
#include "ledger/step_list.h"

/* Small enough that a slice's jobs stay in the processor's cache. */
enum { SLICE_SECONDS = 6 * HOUR_SECONDS };

static void visit_and_drop(GPtrArray *jobs, Window window, JobVisitor visit, void *context)
{
    for (guint i = 0; i < jobs->len; i++) {
        const Job *job = g_ptr_array_index(jobs, i);
        Window counted = window_intersect(job->span, window);
        if (window_seconds(counted) > 0 && job_row_holds_gres(&job->row))
            visit(job, counted, context);
    }
    g_ptr_array_set_size(jobs, 0);
}

void ledger_visit_stored_jobs(Ledger *ledger, const Cluster *cluster, int64_t closing, Window window, JobParts parts,
                              JobVisitor visit, void *context)
{
    window.to = MIN(window.to, cluster->horizon);
    if (window_seconds(window) == 0)
        return;
    g_autoptr(JobReader) reader = job_reader_new(ledger, cluster, closing, parts);
    g_autoptr(GPtrArray) jobs = jobs_new();
    job_reader_reaching(reader, window.from, jobs);
    visit_and_drop(jobs, window, visit, context);
    for (int64_t time = window.from; time < window.to; time += SLICE_SECONDS) {
        job_reader_began(reader, (Window){time, MIN(time + SLICE_SECONDS, window.to)}, jobs);
        visit_and_drop(jobs, window, visit, context);
    }
}

void ledger_visit_jobs(Ledger *ledger, const Cluster *cluster, Window window, JobParts parts, JobVisitor visit,
                       void *context)
{
    g_autoptr(GArray) covered = ledger_coverage(ledger, cluster);
    windows_clip(covered, window);
    g_autoptr(GArray) closings = ledger_closings(ledger, parts & JOB_RESTATED ? (Window){0, 0} : window);
    for (guint i = 0; i < covered->len; i++) {
        Window left = g_array_index(covered, Window, i);
        for (guint k = 0; k < closings->len; k++) {
            const Closing *closing = &g_array_index(closings, Closing, k);
            Window closed = window_intersect(closing->window, left);
            if (window_seconds(closed) == 0)
                continue;
            ledger_visit_stored_jobs(ledger, cluster, 0, (Window){left.from, closed.from}, parts, visit, context);
            ledger_visit_stored_jobs(ledger, cluster, closing->id, closed, parts, visit, context);
            left.from = closed.to;
        }
        ledger_visit_stored_jobs(ledger, cluster, 0, left, parts, visit, context);
    }
}

void ledger_visit_jobs_at(Ledger *ledger, const Cluster *cluster, int64_t time, JobVisitor visit, void *context)
{
    g_autoptr(JobReader) reader = job_reader_new(ledger, cluster, 0, JOB_HOLDINGS);
    g_autoptr(GPtrArray) jobs = jobs_new();
    job_reader_reaching(reader, time, jobs);
    job_reader_began(reader, (Window){time, time + 1}, jobs);
    for (guint i = 0; i < jobs->len; i++) {
        const Job *job = g_ptr_array_index(jobs, i);
        visit(job, job->span, context);
    }
}

GPtrArray *ledger_find_jobs(Ledger *ledger, const Cluster *cluster, uint32_t id)
{
    g_autoptr(JobReader) reader = job_reader_new(ledger, cluster, 0, JOB_HOLDINGS | JOB_STEPS | JOB_CAPTURES);
    GPtrArray *jobs = jobs_new();
    Query *query = query_for_cluster(ledger, sql_jobs_by_id, cluster);
    query_bind_int(query, ":id", id);
    job_reader_read(reader, query, jobs);
    return jobs;
}

GArray *ledger_suspensions(Ledger *ledger, const Job *job)
{
    GArray *suspensions = g_array_new(FALSE, FALSE, sizeof(SuspensionRow));
    Query *query = query_start(ledger, sql_jobs_suspensions);
    query_bind_int(query, ":job", job->ledger_id);
    while (query_next(query)) {
        SuspensionRow suspension = {job->row.key, query_time(query, 0), query_time(query, 1)};
        g_array_append_val(suspensions, suspension);
    }
    return suspensions;
}

GPtrArray *ledger_edited_jobs(Ledger *ledger, const Cluster *cluster)
{
    GPtrArray *labels = g_ptr_array_new_with_free_func(g_free);
    Query *query = query_for_cluster(ledger, sql_jobs_all, cluster);
    while (query_next(query)) {
        StoredJob job;
        stored_job_read(query, &job);
        if (!stored_job_is_intact(query, &job))
            g_ptr_array_add(labels, g_strdup(job_row_label(&job.row).text));
    }
    query = query_for_cluster(ledger, sql_jobs_all_steps, cluster);
    while (query_next(query)) {
        if (!step_list_is_intact(query))
            g_ptr_array_add(labels, g_strdup(query_text(query, 3)));
    }
    return labels;
}
