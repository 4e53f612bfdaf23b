/* cpu_jobs.c: records which time has been read with `cpu_jobs`. engine/cpu_coverage.c decides what that covers. */
#include "base/windows.h"
#include "engine/import/import.h"
#include "ledger/facts/archives.h"
#include "ledger/facts/cpu_windows.h"
#include "model/balance.h"
#include "model/cpus.h"

Cluster import_cluster_as_read(const Import *import)
{
    return import->settings->source->cpu_jobs ? cluster_with_cpus(&import->cluster) : import->cluster;
}

void import_begin_cpu_jobs(Import *import)
{
    bool is_wanted = import->settings->source->cpu_jobs;
    g_autoptr(GArray) was_kept = ledger_cpu_windows(import->ledger, &import->cluster, CPU_WINDOWS_KEPT);
    g_autoptr(GArray) read = ledger_cpu_windows(import->ledger, &import->cluster, CPU_WINDOWS_READ);
    import->cpus_read_to = windows_extent(read).to;
    if (is_wanted == (was_kept->len > 0))
        return;
    g_autoptr(GArray) kept = windows_new(is_wanted ? ALL_TIME : NO_TIME);
    ledger_set_cpu_windows(import->ledger, &import->cluster, CPU_WINDOWS_KEPT, kept);
    if (!is_wanted)
        return;
    import->begins_cpu_jobs = true;
    ledger_forget_archives(import->ledger);
    g_autoptr(GArray) late = ledger_windows(import->ledger, &import->cluster, WINDOWS_READ);
    windows_clip(late, (Window){0, import->cluster.horizon});
    windows_subtract(late, read);
    ledger_add_cpu_windows(import->ledger, &import->cluster, CPU_WINDOWS_READ_LATE, late);
}

void import_flush_cpu_jobs(const Import *import)
{
    if (!import->settings->source->cpu_jobs)
        return;
    g_autoptr(GArray) checked = ledger_cpu_windows(import->ledger, &import->cluster, CPU_WINDOWS_CHECKED);
    windows_subtract(checked, import->stale);
    windows_subtract(checked, import->stale_if_differing);
    ledger_set_cpu_windows(import->ledger, &import->cluster, CPU_WINDOWS_CHECKED, checked);
}

void import_record_cpu_jobs(const Import *import, const GArray *read)
{
    const Cluster *cluster = &import->cluster;
    if (!import->settings->source->cpu_jobs)
        return;
    int64_t purged_to = MAX(cluster->last_purged_end, cluster->jobs_purged_before);
    if (import->begins_cpu_jobs && purged_to != 0) {
        g_autoptr(GArray) reached = ledger_cpu_windows(import->ledger, cluster, CPU_WINDOWS_READ_LATE);
        g_autoptr(GArray) read_before = ledger_cpu_windows(import->ledger, cluster, CPU_WINDOWS_READ);
        windows_subtract(reached, read_before);
        windows_clip(reached, (Window){0, purged_to + PURGE_REACH_SECONDS});
        ledger_add_cpu_windows(import->ledger, cluster, CPU_WINDOWS_PURGED, reached);
    }
    g_autoptr(GArray) so_far = windows_new((Window){0, cluster->horizon});
    windows_intersect(so_far, read);
    ledger_add_cpu_windows(import->ledger, cluster, CPU_WINDOWS_READ, so_far);
}
