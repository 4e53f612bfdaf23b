#include "ledger/job_search.h"

#include "ledger/job_reader.h"

size_t ledger_visit_rows_of_job(Ledger *ledger, const Cluster *cluster, JobId wanted, size_t limit, JobVisitor visit,
                                void *context)
{
    bool is_whole = wanted.separator == 0;
    g_autoptr(GArray) ids =
        query_numbers(ledger, sql_jobs_ids_named,
                      WITH(CLUSTER(cluster), NUMBER("id", wanted.id), NUMBER("is_whole", is_whole),
                           NUMBER("is_task", wanted.separator == '_'), NUMBER("first", is_whole ? 0 : wanted.part),
                           NUMBER("last", is_whole ? UINT32_MAX : wanted.part)));
    g_autoptr(JobReader) reader =
        job_reader_new(ledger, cluster, 0, JOB_HOLDINGS | JOB_STEPS | JOB_CAPTURES | JOB_DETAILS | JOB_SUSPENSIONS);
    for (guint i = 0; i < MIN(ids->len, limit); i++) {
        g_autoptr(GPtrArray) jobs = jobs_new();
        job_reader_select(reader, sql_jobs_by_id, WITH(NUMBER("job", g_array_index(ids, int64_t, i))), jobs);
        FOR_EACH_POINTER (const Job, job, jobs)
            visit(job, job->span, context);
    }
    return ids->len;
}

struct JobSweep {
    const Cluster *cluster;
    JobReader *reader;
    GPtrArray *running;
    bool has_moved;
    int64_t time;
};

JobSweep *job_sweep_new(Ledger *ledger, const Cluster *cluster, JobParts parts)
{
    JobSweep *sweep = g_new(JobSweep, 1);
    *sweep = (JobSweep){cluster, job_reader_new(ledger, cluster, 0, parts), .running = jobs_new()};
    return sweep;
}

void job_sweep_free(JobSweep *sweep)
{
    job_reader_free(sweep->reader);
    g_ptr_array_unref(sweep->running);
    g_free(sweep);
}

static void drop_ended(GPtrArray *jobs, int64_t time)
{
    guint kept = 0;
    for (guint i = 0; i < jobs->len; i++) {
        Job *job = jobs->pdata[i];
        if (job->row.end == 0 || job->row.end > time) {
            jobs->pdata[i] = jobs->pdata[kept];
            jobs->pdata[kept++] = job;
        }
    }
    g_ptr_array_set_size(jobs, (gint)kept);
}

const GPtrArray *job_sweep_move(JobSweep *sweep, int64_t time)
{
    drop_ended(sweep->running, time);
    const Parameter *parameters = WITH(CLUSTER(sweep->cluster), NUMBER("time", time),
                                       NUMBER("from", sweep->has_moved ? sweep->time + 1 : time - DAY_SECONDS));
    if (!sweep->has_moved)
        job_reader_select(sweep->reader, sql_jobs_running_long, parameters, sweep->running);
    job_reader_select(sweep->reader, sql_jobs_running_since, parameters, sweep->running);
    sweep->has_moved = true;
    sweep->time = time;
    return sweep->running;
}

struct ClosedJobs {
    Cluster owner;
    JobReader *reader;
    GPtrArray *found;
};

ClosedJobs *closed_jobs_new(Ledger *ledger, const Cluster *frozen)
{
    ClosedJobs *closed = g_new(ClosedJobs, 1);
    *closed = (ClosedJobs){.owner = *frozen, .found = jobs_new()};
    /* Closed jobs are filed under their close and the cluster's own id. */
    closed->owner.ledger_id = frozen->original_id;
    closed->reader =
        job_reader_new(ledger, &closed->owner, frozen->closing, JOB_HOLDINGS | JOB_DETAILS | JOB_SUSPENSIONS);
    return closed;
}

void closed_jobs_free(ClosedJobs *closed)
{
    job_reader_free(closed->reader);
    g_ptr_array_unref(closed->found);
    g_free(closed);
}

const Job *closed_jobs_find(ClosedJobs *closed, const JobRow *row)
{
    g_ptr_array_set_size(closed->found, 0);
    job_reader_select(closed->reader, sql_closings_job_by_identity,
                      WITH(CLUSTER(&closed->owner), NUMBER("closing", closed->owner.closing), NUMBER("job_id", row->id),
                           NUMBER("submit", row->submit), NUMBER("task", row->array_task)),
                      closed->found);
    return closed->found->len > 0 ? closed->found->pdata[0] : NULL;
}
