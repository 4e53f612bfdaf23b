/* gather_cover.c: the time that a run adds to what the ledger covers. */
#include "base/windows.h"
#include "cli/run/gather.h"
#include "ledger/findings.h"
#include "ledger/history.h"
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
    g_autoptr(GArray) usage = ledger_usage(ledger, cluster, GRAIN_HOUR, window);
    for (guint i = 0; i < usage->len; i++) {
        const UsageRow *row = &g_array_index(usage, UsageRow, i);
        totals.first_hour = MIN(totals.first_hour, row->start);
        if (row->tres->kind == GRES_GPU)
            *(row->tres->type == NULL ? &untyped : &typed) += CLAMP(row->allocated, 0, INT32_MAX);
    }
    totals.summed = MAX(untyped, typed);
    ledger_visit_stored_jobs(ledger, cluster, 0, window, 0, add_gpu_seconds, &totals.counted);
    return totals;
}

/* Up to 22.05 a purge goes by submit time, so the jobs that it took run on past its cutoff. Returns the first hour
 * without them. An excess that does not end has another cause, such as a standing reservation. */
static int64_t pass_purged_tail(const Gather *gather, const Cluster *cluster, int64_t from)
{
    for (int64_t time = from; time < from + LONGEST_PURGED_TAIL;) {
        Window hour = calendar_period(gather->call->calendar, GRAIN_HOUR, time);
        Totals totals = add_up(gather->ledger, cluster, hour);
        if (totals.first_hour == TIME_MAX)
            break;
        if (totals.summed <= totals.counted)
            return time;
        time = hour.to;
    }
    return from;
}

static bool has_read_everything(const Gather *gather, const Gathering *gathering)
{
    return gather->options.full || gathering->backfilling ||
           (gathering->bookmark.backfilled && source_is_dump(gather->source));
}

/* The time before which slurmdbd has purged its jobs, if that takes some from `unread`; else 0. */
static int64_t find_purge(const Gather *gather, const Gathering *gathering, Window unread)
{
    const Calendar *calendar = gather->call->calendar;
    const Cluster *cluster = &gathering->cluster;
    int64_t oldest_end = MIN(gathering->in_source->oldest_end, cluster->horizon);
    /* A purge cuts at midnight, unless its age is given in hours. */
    Window first_day = {calendar_period(calendar, GRAIN_DAY, oldest_end).from,
                        calendar_period(calendar, GRAIN_HOUR, oldest_end - 1).to};
    if (first_day.from <= unread.from)
        return 0;
    /* Resizes and late records add a little; a purge leaves only the few jobs that ran on past it. */
    Totals before = add_up(gather->ledger, cluster, (Window){unread.from, MIN(unread.to, first_day.from)});
    if (before.summed > before.counted + before.counted / 10) {
        Totals first = add_up(gather->ledger, cluster, first_day);
        return first.summed > first.counted ? pass_purged_tail(gather, cluster, first_day.to) : first_day.from;
    }
    /* With the sums purged as well, nothing says that a long time without jobs was idle. But a source that has no
     * sums at all does not roll up, and shows nothing of a purge. */
    bool has_no_sums = window_seconds(ledger_usage_extent(gather->ledger, cluster)) == 0;
    if (has_no_sums && (before.counted > 0 || has_read_everything(gather, gathering)))
        return 0;
    int64_t unknown_to = MIN(first_day.from, before.first_hour);
    /* A window sees only part of the silence. */
    int64_t silent_from = gathering->covered_to == 0 ? ledger_first_record(gather->ledger, cluster) : unread.from;
    return unknown_to >= unread.from + HOUR_SECONDS && unknown_to > silent_from + LONGEST_SILENCE ? unknown_to : 0;
}

static void report_loss(const Gather *gather, const Cluster *cluster, Window lost)
{
    TimeText from = calendar_format(gather->call->calendar, lost.from);
    g_autoptr(GPtrArray) findings = findings_new();
    findings_add(findings, finding_kind(FINDING_PURGED_UNREAD), from.text, lost, 0,
                 "slurmdbd purged the jobs from %s to %s before a run read them, so that time is not covered",
                 from.text, calendar_format(gather->call->calendar, lost.to).text);
    ledger_add_findings(gather->ledger, cluster, SCOPE_RECORD, 0, findings, gather->call->now);
}

void gather_cover(const Gather *gather, Gathering *gathering)
{
    Cluster *cluster = &gathering->cluster;
    g_autoptr(GArray) covered = ledger_read_windows(gather->ledger, cluster);
    Window extent = windows_extent(covered);
    g_autoptr(GArray) gained = windows_new(has_read_everything(gather, gathering) ? ALL_TIME : (Window){0, 0});
    if (gather->call->has_window)
        windows_add(gained, gather->call->window);
    if (gathering->bookmark.backfilled) {
        windows_add(gained, (Window){0, extent.from});
        windows_add(gained, (Window){extent.to, TIME_MAX});
    }
    windows_clip(gained, (Window){MAX(ledger_first_record(gather->ledger, cluster), cluster->jobs_purged_before),
                                  cluster->horizon});
    for (guint i = 0; i < covered->len; i++)
        windows_remove(gained, g_array_index(covered, Window, i));

    for (guint i = 0; i < gained->len; i++) {
        Window unread = g_array_index(gained, Window, i);
        int64_t purged_to = find_purge(gather, gathering, unread);
        if (purged_to > 0 && (covered->len == 0 || purged_to <= extent.from))
            cluster->jobs_purged_before = MAX(cluster->jobs_purged_before, purged_to);
        else if (purged_to > 0)
            report_loss(gather, cluster, (Window){unread.from, MIN(unread.to, purged_to)});
        ledger_cover(gather->ledger, cluster, window_intersect(unread, (Window){purged_to, TIME_MAX}));
    }
}
