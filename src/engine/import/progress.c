/* progress.c: takes over the source's horizon and the progress of its rollup, and records what has been read. */
#include "base/windows.h"
#include "engine/import/import.h"
#include "ledger/audit/closings.h"
#include "ledger/derived/days.h"
#include "ledger/facts/slurm_usage.h"

/* The source has less than the last run found. After a restore, the ledger's own rows still bear the last horizon out.
 * If they do not, it came from a wrong time that has since been mended. */
static int64_t horizon_borne_out(const Import *import, int64_t clock)
{
    const Cluster *cluster = &import->cluster;
    int64_t last = MIN(cluster->horizon, clock);
    HorizonEvidence evidence = {.clock = last};
    g_autoptr(GArray) hours = ledger_newest_usage_hours(import->ledger, cluster, last, NEWEST_TIME_COUNT);
    FOR_EACH (const int64_t, start, hours)
        horizon_add_write(&evidence, *start + HOUR_SECONDS);
    g_autoptr(GArray) jobs = ledger_newest_jobs(import->ledger, cluster, last);
    FOR_EACH (const JobTimes, job, jobs)
        horizon_add_write(&evidence, MAX(job->began, job->end));
    int64_t borne_out = horizon_from(&evidence).horizon;
    bool cannot_tell = hours->len == 0 && cluster->horizon <= clock;
    return cannot_tell || last <= borne_out + HOUR_SECONDS ? last : borne_out;
}

static void mark_rolled_days(const Import *import, const Cluster *before)
{
    const Cluster *cluster = &import->cluster;
    for (Grain grain = 0; grain < GRAIN_COUNT; grain++) {
        Window moved = {MIN(before->rolled_to[grain], cluster->rolled_to[grain]),
                        MAX(before->rolled_to[grain], cluster->rolled_to[grain])};
        /* A day's or month's row is checked with its last hour. If slurmdbd went back, the hours cover the rest. */
        if (grain != GRAIN_HOUR && window_seconds(moved) > 0)
            moved.from = moved.to - 1;
        moved.from = MAX(moved.from, ledger_first_record(import->ledger, cluster));
        ledger_mark_stale(import->ledger, cluster, window_intersect(moved, (Window){0, before->horizon}), STALE_ALL);
    }
}

static void record_window(const Import *import, Window window)
{
    enum { OPENING_SECONDS = 6 * HOUR_SECONDS };
    const SourceCluster *source = import->in_source;
    window.to = MIN(window.to, import->cluster.horizon);
    ledger_add_window(import->ledger, &import->cluster, WINDOWS_READ, window);
    /* The window alone does not show that it lies before the source's oldest job. */
    if (source->oldest_end > source->cluster.created + OPENING_SECONDS)
        ledger_add_window(import->ledger, &import->cluster, WINDOWS_PURGE_REACHED,
                          window_intersect(window, (Window){0, source->oldest_end}));
}

void import_record_progress(Import *import, const RunOptions *options, int64_t clock)
{
    Cluster *cluster = &import->cluster;
    const Cluster before = *cluster;
    const Cluster *fresh = &import->in_source->cluster;
    cluster->horizon = MAX(fresh->horizon, fresh->horizon < before.horizon ? horizon_borne_out(import, clock) : 0);
    cluster->created = fresh->created;
    cluster->release = fresh->release;
    cluster->controller_release = fresh->controller_release;
    cluster->last_purged_end = MAX(cluster->last_purged_end, import->purged_to);
    cluster->migrated = false;
    memcpy(cluster->rolled_to, fresh->rolled_to, sizeof cluster->rolled_to);
    ledger_update_cluster(import->ledger, cluster);

    if (before.horizon != 0)
        mark_rolled_days(import, &before);
    /* Open jobs count up to the horizon. */
    int64_t earlier = MIN(before.horizon, cluster->horizon);
    if (earlier != 0 && before.horizon != cluster->horizon)
        ledger_mark_stale(import->ledger, cluster, (Window){earlier - 1, earlier}, STALE_ALL);
    if (before.migrated)
        ledger_fill_closed_jobs(import->ledger, cluster);

    if (import->reads_history)
        ledger_add_window(import->ledger, cluster, WINDOWS_READ, ALL_TIME);
    else
        record_window(import, *options->window);
    g_autoptr(GArray) read = ledger_windows(import->ledger, cluster, WINDOWS_READ);
    g_autoptr(GArray) listed = ledger_windows(import->ledger, cluster, WINDOWS_LISTED);
    windows_subtract(read, listed);
    import_record_cpu_jobs(import, read);
}
