#include "periods/job_sums.h"

#include "base/windows.h"
#include "ledger/audit/frozen.h"
#include "ledger/facts/accounts.h"
#include "ledger/facts/clusters.h"
#include "ledger/job_search.h"

/* A closed period, or the time between two. All but `part` is read when a job first needs it. */
typedef struct {
    LedgerPart part;
    GArray *parents;
    GArray *covered_with_gpus, *covered_without_gpus; /* the time that counts for each kind of job */
    ClosedJobs *closed;
} Stretch;

struct JobSums {
    Usage *usage;
    Ledger *ledger;
    const Cluster *cluster;
    GArray *stretches;
    const Stretch *entered; /* whose accounts the sum goes by */
};

static void stretch_clear(void *data)
{
    Stretch *stretch = data;
    g_clear_pointer(&stretch->parents, g_array_unref);
    g_clear_pointer(&stretch->covered_with_gpus, g_array_unref);
    g_clear_pointer(&stretch->covered_without_gpus, g_array_unref);
    g_clear_pointer(&stretch->closed, closed_jobs_free);
}

JobSums *job_sums_new(Usage *usage, Ledger *ledger, const Cluster *cluster)
{
    JobSums *sums = g_new(JobSums, 1);
    *sums = (JobSums){usage, ledger, cluster, g_array_new(FALSE, FALSE, sizeof(Stretch)), NULL};
    g_array_set_clear_func(sums->stretches, stretch_clear);
    g_autoptr(GArray) parts = ledger_parts(ledger, cluster, ALL_TIME, false);
    FOR_EACH (const LedgerPart, part, parts)
        g_array_append_vals(sums->stretches, &(Stretch){.part = *part}, 1);
    return sums;
}

void job_sums_free(JobSums *sums)
{
    g_array_unref(sums->stretches);
    g_free(sums);
}

static void stretch_read(const JobSums *sums, Stretch *stretch)
{
    const LedgerPart *part = &stretch->part;
    Cluster with_cpus = cluster_with_cpus(&part->cluster);
    stretch->parents = ledger_account_parents(sums->ledger, &part->cluster);
    stretch->covered_with_gpus = ledger_coverage(sums->ledger, &part->cluster, part->window);
    stretch->covered_without_gpus = usage_takes_every_job(sums->usage)
                                        ? ledger_coverage(sums->ledger, &with_cpus, part->window)
                                        : windows_new(NO_TIME);
    FOR_EACH (const Window, piece, stretch->covered_without_gpus)
        windows_add(stretch->covered_with_gpus, *piece);
    if (part->cluster.closing != 0)
        stretch->closed = closed_jobs_new(sums->ledger, &part->cluster);
}

static void add_in_stretch(JobSums *sums, const Stretch *stretch, const Job *job)
{
    if (sums->entered == NULL)
        usage_begin_cluster(sums->usage, sums->cluster, stretch->parents);
    if (sums->entered != stretch)
        usage_change_accounts(sums->usage, &stretch->part.cluster, stretch->parents);
    sums->entered = stretch;
    Window span = {job->span.from, MIN(job->span.to, stretch->closed == NULL ? sums->cluster->horizon : TIME_MAX)};
    const GArray *covered = job_row_holds_gres(&job->row) ? stretch->covered_with_gpus : stretch->covered_without_gpus;
    FOR_EACH (const Window, piece, covered)
        usage_add_job(sums->usage, job, window_intersect(span, *piece));
}

void job_sums_add(JobSums *sums, const Job *job)
{
    /* A close may have had the job running for longer than it turned out to. */
    int64_t end = job->span.to;
    FOR_EACH (Stretch, stretch, sums->stretches) {
        if (stretch->part.window.to <= job->span.from || stretch->part.window.from > end)
            continue;
        if (stretch->parents == NULL)
            stretch_read(sums, stretch);
        const Job *counted = stretch->closed != NULL ? closed_jobs_find(stretch->closed, &job->row) : job;
        if (counted == NULL)
            continue;
        add_in_stretch(sums, stretch, counted);
        end = MAX(end, counted->span.to);
    }
}
