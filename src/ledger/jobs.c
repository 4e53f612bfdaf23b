#include "ledger/jobs.h"

#include "base/windows.h"
#include "ledger/audit/frozen.h"
#include "ledger/facts/clusters.h"
#include "ledger/job_reader.h"

/* Small enough that a slice's jobs stay in the processor's cache. */
enum { SLICE_SECONDS = 6 * HOUR_SECONDS };

static void visit_and_drop(const Cluster *cluster, GPtrArray *jobs, Window window, JobVisitor visit, void *context)
{
    FOR_EACH_POINTER (const Job, job, jobs) {
        Window counted = window_intersect(job->span, window);
        if (window_seconds(counted) > 0 && (cluster->with_cpus || job_row_holds_gres(&job->row)))
            visit(job, counted, context);
    }
    g_ptr_array_set_size(jobs, 0);
}

void ledger_visit_stored_jobs(Ledger *ledger, const Cluster *cluster, int64_t closing, Window window, JobParts parts,
                              JobVisitor visit, void *context)
{
    /* A closed job ends at the horizon of its close, which may have been a later one. */
    window.to = MIN(window.to, closing == 0 ? cluster->horizon : TIME_MAX);
    if (window_seconds(window) == 0)
        return;
    g_autoptr(JobReader) reader = job_reader_new(ledger, cluster, closing, parts);
    g_autoptr(GPtrArray) jobs = jobs_new();
    job_reader_earlier(reader, window.from, jobs);
    visit_and_drop(cluster, jobs, window, visit, context);
    for (int64_t time = window.from; time < window.to; time += SLICE_SECONDS) {
        job_reader_began(reader, (Window){time, MIN(time + SLICE_SECONDS, window.to)}, jobs);
        visit_and_drop(cluster, jobs, window, visit, context);
    }
}

void ledger_visit_jobs(Ledger *ledger, const Cluster *cluster, Window window, JobParts parts, JobVisitor visit,
                       void *context)
{
    g_autoptr(GArray) stretches = ledger_parts(ledger, cluster, window, (parts & JOB_RESTATED) != 0);
    FOR_EACH (const LedgerPart, part, stretches) {
        /* Closed jobs are filed under their close and the cluster's own id. */
        Cluster owner = part->cluster;
        owner.ledger_id = owner.closing != 0 ? owner.original_id : owner.ledger_id;
        g_autoptr(GArray) covered = ledger_coverage(ledger, &part->cluster, part->window);
        FOR_EACH (const Window, piece, covered)
            ledger_visit_stored_jobs(ledger, &owner, owner.closing, *piece, parts, visit, context);
    }
}
