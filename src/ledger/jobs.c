#include "ledger/jobs.h"

#include "base/windows.h"
#include "ledger/audit/frozen.h"
#include "ledger/facts/clusters.h"
#include "ledger/job_feed.h"

static void visit_each(const Cluster *cluster, const GPtrArray *jobs, Window window, JobVisitor visit, void *context)
{
    FOR_EACH_POINTER (const Job, job, jobs) {
        Window counted = window_intersect(job->span, window);
        if (window_seconds(counted) > 0 && (cluster->with_cpus || job_row_holds_gres(&job->row)))
            visit(job, counted, context);
    }
}

void ledger_visit_stored_jobs(Ledger *ledger, const Cluster *cluster, int64_t closing, Window window, JobParts parts,
                              JobVisitor visit, void *context)
{
    /* A closed job ends at the horizon of its close, which may have been a later one. */
    window.to = MIN(window.to, closing == 0 ? cluster->horizon : TIME_MAX);
    if (window_seconds(window) == 0)
        return;
    g_autoptr(JobFeed) feed = job_feed_new(ledger, cluster, closing, parts, window);
    g_autoptr(GPtrArray) earlier = jobs_new();
    job_reader_earlier(job_feed_reader(feed), window.from, earlier);
    for (const GPtrArray *jobs = earlier; jobs != NULL; jobs = job_feed_next(feed))
        visit_each(cluster, jobs, window, visit, context);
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
