#include "engine/cpu_coverage.h"

#include "base/windows.h"
#include "ledger/day_walk.h"
#include "ledger/facts/clusters.h"
#include "ledger/facts/cpu_windows.h"
#include "model/cpus.h"
#include "reconcile/day.h"
#include "slurm/releases.h"
#include "usage/outages.h"

/* The time whose jobs without GPUs may have left the source unread, although those with GPUs are all there. Anywhere
 * else, sums that exceed the jobs are unexplained. The caller owns the result. */
static GArray *find_doubted_time(Ledger *ledger, const Cluster *cluster)
{
    static const WindowSet losses[] = {WINDOWS_PURGE_REACHED, WINDOWS_RESTORE_REACHED, WINDOWS_LOST};
    GArray *doubted = ledger_cpu_windows(ledger, cluster, CPU_WINDOWS_READ_LATE);
    for (size_t i = 0; i < G_N_ELEMENTS(losses); i++) {
        g_autoptr(GArray) lost = ledger_windows(ledger, cluster, losses[i]);
        FOR_EACH (const Window, part, lost)
            windows_add(doubted, (Window){MAX(0, part->from - PURGE_REACH_SECONDS), part->to + PURGE_REACH_SECONDS});
    }
    return doubted;
}

/* The hours of the days of `time` that lack jobs, or may. The caller owns the result. */
static GArray *find_lacking_hours(const EngineSettings *settings, Ledger *ledger, const Cluster *cluster,
                                  const GArray *time)
{
    GArray *lacking = windows_new(NO_TIME);
    if (time->len == 0)
        return lacking;
    g_autoptr(GArray) unsummed = windows_new(NO_TIME);
    Cluster with_cpus = cluster_with_cpus(cluster);
    g_autoptr(DayWalk) walk = day_walk_new(ledger, &with_cpus, JOB_HOLDINGS, BOOT_LOOKAHEAD_DAYS);
    Window extent = windows_extent(time);
    for (Window day = {.to = extent.from}; day.to < extent.to && ledger_check(ledger, NULL);) {
        day = calendar_period(ledger_calendar(ledger), GRAIN_DAY, day.to);
        if (!windows_overlap(time, day))
            continue;
        settings->progress("Checking CPUs", (double)MAX(0, day.from - extent.from) / (double)window_seconds(extent));
        DayJobs held = day_walk_move(walk, day);
        for (size_t i = held.first_new; i < held.count; i++)
            job_apply_release_rules(held.jobs[i]);
        DayFacts facts = day_walk_facts(walk, true);
        g_autoptr(GHashTable) outages = facts.outages = outages_by_node(facts.events, facts.reservations);
        day_find_missing_cpu_jobs(&facts, lacking, unsummed);
    }
    /* Without sums nothing shows whether a purge took jobs. None reaches an hour that has yet to be rolled up. */
    g_autoptr(GArray) purged = ledger_cpu_windows(ledger, cluster, CPU_WINDOWS_PURGED);
    windows_clip(purged, (Window){0, cluster->rolled_to[GRAIN_HOUR]});
    windows_intersect(unsummed, purged);
    FOR_EACH (const Window, part, unsummed)
        windows_add(lacking, *part);
    return lacking;
}

/* The doubted time of each day that has any unchecked, since a day is replayed whole. The caller owns the result. */
static GArray *find_unchecked_days(const Calendar *calendar, const GArray *doubted, const GArray *checked)
{
    g_autoptr(GArray) unchecked = windows_gaps(checked, ALL_TIME);
    windows_intersect(unchecked, doubted);
    GArray *days = windows_new(NO_TIME);
    FOR_EACH (const Window, part, unchecked)
        windows_add(days, (Window){calendar_period(calendar, GRAIN_DAY, part->from).from,
                                   calendar_period(calendar, GRAIN_DAY, part->to - 1).to});
    windows_intersect(days, doubted);
    return days;
}

void cpu_coverage_update(const EngineSettings *settings, Ledger *ledger, const Cluster *cluster, bool from_scratch)
{
    g_autoptr(GArray) covered = ledger_cpu_windows(ledger, cluster, CPU_WINDOWS_READ);
    if (covered->len == 0)
        return;
    g_autoptr(GArray) with_gpu_jobs = ledger_coverage(ledger, cluster, ALL_TIME);
    windows_intersect(covered, with_gpu_jobs);
    g_autoptr(GArray) doubted = find_doubted_time(ledger, cluster);
    windows_intersect(doubted, covered);

    g_autoptr(GArray) checked =
        from_scratch ? windows_new(NO_TIME) : ledger_cpu_windows(ledger, cluster, CPU_WINDOWS_CHECKED);
    g_autoptr(GArray) unchecked = find_unchecked_days(ledger_calendar(ledger), doubted, checked);
    windows_intersect(checked, doubted);
    windows_subtract(checked, unchecked);
    g_autoptr(GArray) lacking = find_lacking_hours(settings, ledger, cluster, unchecked);
    windows_intersect(lacking, unchecked);
    windows_subtract(covered, lacking);

    g_autoptr(GArray) covered_before = ledger_cpu_windows(ledger, cluster, CPU_WINDOWS_COVERED);
    g_autoptr(GArray) lacking_before = windows_gaps(covered_before, ALL_TIME);
    windows_intersect(lacking_before, checked);
    windows_subtract(covered, lacking_before);
    ledger_set_cpu_windows(ledger, cluster, CPU_WINDOWS_CHECKED, doubted);
    ledger_set_cpu_windows(ledger, cluster, CPU_WINDOWS_COVERED, covered);
}
