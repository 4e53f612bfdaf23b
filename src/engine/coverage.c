#include "engine/coverage.h"

#include "base/windows.h"
#include "ledger/audit/findings.h"
#include "ledger/derived/days.h"
#include "ledger/facts/slurm_usage.h"
#include "ledger/jobs.h"

enum { LONGEST_SILENCE = 7 * DAY_SECONDS, LONGEST_PURGED_TAIL = 30 * DAY_SECONDS };

/* A window's GPU-seconds by slurmdbd's sums and by its job table. */
typedef struct {
    int64_t summed, counted;
    int64_t first_hour; /* with a sum; TIME_MAX if there is none */
} Totals;

static void add_gpu_seconds(const Job *job, Window counted, void *total)
{
    *(int64_t *)total += tres_set_total(job->row.tres, GRES_GPU) * window_seconds(counted);
}

static Totals add_up(Ledger *ledger, const Cluster *cluster, Window window)
{
    Totals totals = {.first_hour = TIME_MAX};
    int64_t untyped = 0;
    int64_t typed = 0;
    g_autoptr(GArray) usage = ledger_slurm_usage(ledger, cluster, GRAIN_HOUR, window);
    FOR_EACH (const UsageRow, row, usage) {
        totals.first_hour = MIN(totals.first_hour, row->start);
        if (row->tres->kind == GRES_GPU)
            *(row->tres->type == NULL ? &untyped : &typed) += CLAMP(row->allocated, 0, INT32_MAX);
    }
    totals.summed = MAX(untyped, typed);
    ledger_visit_stored_jobs(ledger, cluster, 0, window, 0, add_gpu_seconds, &totals.counted);
    return totals;
}

/* Up to 22.05 a purge goes by submit time, so some of the jobs that it removed ran on past its cutoff. This returns the
 * first hour whose sums no longer exceed its jobs. If they always do, the cause is another, such as a reservation. */
static int64_t pass_purged_tail(const Import *import, const Cluster *cluster, int64_t from)
{
    for (int64_t time = from; time < from + LONGEST_PURGED_TAIL;) {
        Window hour = calendar_period(import->settings->calendar, GRAIN_HOUR, time);
        Totals totals = add_up(import->ledger, cluster, hour);
        if (totals.first_hour == TIME_MAX)
            break;
        if (totals.summed <= totals.counted)
            return time;
        time = hour.to;
    }
    return from;
}

/* If slurmdbd has purged jobs of `unread`, the time before which it has. Otherwise 0. */
static int64_t find_purge(const Import *import, Window unread, bool has_read_everything)
{
    const Calendar *calendar = import->settings->calendar;
    const Cluster *cluster = &import->cluster;
    int64_t oldest_end = MIN(import->in_source->oldest_end, cluster->horizon);
    /* A purge cuts at midnight, unless its age is given in hours. */
    Window first_day = {calendar_period(calendar, GRAIN_DAY, oldest_end).from,
                        calendar_period(calendar, GRAIN_HOUR, oldest_end - 1).to};
    if (first_day.from <= unread.from)
        return 0;
    /* The sums can exceed the jobs a little through resizes and late records. After a purge they do so by far. */
    Totals before = add_up(import->ledger, cluster, (Window){unread.from, MIN(unread.to, first_day.from)});
    if (before.summed > before.counted + before.counted / 10) {
        Totals first = add_up(import->ledger, cluster, first_day);
        return first.summed > first.counted ? pass_purged_tail(import, cluster, first_day.to) : first_day.from;
    }
    /* A long time with neither jobs nor sums may have been purged of both. That does not follow if the source has no
     * sums at all, since it then simply does not roll up. */
    bool has_no_sums = window_seconds(ledger_usage_extent(import->ledger, cluster)) == 0;
    if (has_no_sums && (before.counted > 0 || has_read_everything))
        return 0;
    int64_t unknown_to = MIN(first_day.from, before.first_hour);
    /* A first run on a window reads only part of that time, so it is measured from the first record. */
    int64_t silent_from = import->covered_to == 0 ? ledger_first_record(import->ledger, cluster) : unread.from;
    return unknown_to >= unread.from + HOUR_SECONDS && unknown_to > silent_from + LONGEST_SILENCE ? unknown_to : 0;
}

static void report_loss(const Import *import, const Cluster *cluster, Window lost)
{
    TimeText from = calendar_format(import->settings->calendar, lost.from);
    g_autoptr(GPtrArray) findings = findings_new();
    findings_add(findings, finding_kind(FINDING_PURGED_UNREAD), from.text, lost, 0,
                 "slurmdbd purged the jobs from %s to %s before a run read them, so that time is not covered",
                 from.text, calendar_format(import->settings->calendar, lost.to).text);
    ledger_add_findings(import->ledger, cluster, SCOPE_RECORD, 0, findings, import->settings->now);
}

void coverage_extend(Import *import, bool has_read_everything, const Window *window)
{
    Cluster *cluster = &import->cluster;
    g_autoptr(GArray) covered = ledger_read_windows(import->ledger, cluster);
    Window extent = windows_extent(covered);
    g_autoptr(GArray) gained = windows_new(has_read_everything ? ALL_TIME : NO_TIME);
    if (window != NULL)
        windows_add(gained, *window);
    if (import->bookmark.backfilled) {
        windows_add(gained, (Window){0, extent.from});
        windows_add(gained, (Window){extent.to, TIME_MAX});
    }
    windows_clip(gained, (Window){MAX(ledger_first_record(import->ledger, cluster), cluster->jobs_purged_before),
                                  cluster->horizon});
    FOR_EACH (const Window, part, covered)
        windows_remove(gained, *part);

    for (guint i = 0; i < gained->len; i++) {
        Window unread = g_array_index(gained, Window, i);
        int64_t purged_to = find_purge(import, unread, has_read_everything);
        if (purged_to > 0 && (import->covered_to == 0 || purged_to <= extent.from))
            cluster->jobs_purged_before = MAX(cluster->jobs_purged_before, purged_to);
        else if (purged_to > 0)
            report_loss(import, cluster, (Window){unread.from, MIN(unread.to, purged_to)});
        unread.from = MAX(unread.from, purged_to);
        ledger_mark_stale(import->ledger, cluster, unread, STALE_ALL);
        windows_add(covered, unread);
    }
    ledger_set_read_windows(import->ledger, cluster, covered);
}
