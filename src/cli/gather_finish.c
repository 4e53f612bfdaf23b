/* gather_finish.c: what follows from a run's reads: the horizon, the time that is covered, and the nodes' history. */
#include "cli/derive.h"
#include "cli/gather.h"
#include "ledger/days.h"
#include "ledger/findings.h"
#include "ledger/history.h"
#include "ledger/nodes.h"
#include "model/windows.h"
#include "slurm/hostlist.h"

#include <string.h>

enum { LONGEST_QUIET_START = 7 * DAY_SECONDS };

static void add_gpu_seconds(const Job *job, Window counted, void *total)
{
    /* The rollup can count a resized row from the top of its hour. */
    int64_t extra = MIN(job->span.from - job->row.start, HOUR_SECONDS);
    *(int64_t *)total += tres_set_total(job->row.tres, GRES_GPU) * (window_seconds(counted) + extra);
}

/* Whether slurmdbd's sums for `window` exceed its jobs and reserved GPUs by more than `percent`. */
static bool sums_exceed_jobs(Ledger *ledger, const Cluster *cluster, Window window, int percent)
{
    int64_t untyped = 0;
    int64_t typed = 0;
    g_autoptr(GArray) usage = ledger_usage(ledger, cluster, GRAIN_HOUR, window);
    for (guint i = 0; i < usage->len; i++) {
        const UsageRow *row = &g_array_index(usage, UsageRow, i);
        if (row->tres->kind == GRES_GPU)
            *(row->tres->type == NULL ? &untyped : &typed) += CLAMP(row->allocated, 0, INT32_MAX);
    }
    int64_t counted = 0;
    ledger_visit_stored_jobs(ledger, cluster, 0, window, 0, add_gpu_seconds, &counted);
    g_autoptr(FactBatch) history = ledger_events(ledger, cluster, window);
    for (guint i = 0; i < history->reservations->len; i++) {
        const ReservationRow *reserved = &g_array_index(history->reservations, ReservationRow, i);
        counted +=
            tres_set_total(reserved->tres, GRES_GPU) * window_overlap((Window){reserved->start, reserved->end}, window);
    }
    return MAX(untyped, typed) > counted + counted / 100 * percent;
}

/* The time before which slurmdbd has purged its jobs, as far as the rows from `read_from` on show; else 0. */
static int64_t find_purge(const Gather *gather, const Gathering *gathering, int64_t read_from)
{
    const Calendar *calendar = gather->call->calendar;
    const Cluster *cluster = &gathering->cluster;
    int64_t start = MAX(ledger_first_record(gather->ledger, cluster), read_from);
    int64_t oldest_end = MIN(gathering->in_source->oldest_end, cluster->horizon);
    /* A purge cuts at midnight, unless its age is given in hours. */
    Window first_day = {calendar_period(calendar, GRAIN_DAY, oldest_end).from,
                        calendar_period(calendar, GRAIN_HOUR, oldest_end - 1).to};
    if (first_day.from <= start)
        return 0;
    /* Late records add a little; a purge leaves only the few jobs that ran on past it. */
    if (sums_exceed_jobs(gather->ledger, cluster, (Window){start, first_day.from}, 10))
        return sums_exceed_jobs(gather->ledger, cluster, first_day, 0) ? first_day.to : first_day.from;
    /* With the sums purged as well, nothing says that a long time without jobs was idle. */
    int64_t unknown_to = MIN(first_day.from, ledger_usage_extent(gather->ledger, cluster).from);
    return unknown_to > start + LONGEST_QUIET_START ? unknown_to : 0;
}

static void advance_cluster(const Gather *gather, Gathering *gathering)
{
    Cluster *cluster = &gathering->cluster;
    const Cluster before = *cluster;
    const Cluster *fresh = &gathering->in_source->cluster;
    cluster->release = fresh->release;
    cluster->controller_release = fresh->controller_release;
    cluster->horizon = MAX(before.horizon, fresh->horizon);
    memcpy(cluster->rolled_to, fresh->rolled_to, sizeof cluster->rolled_to);
    if (before.horizon == 0)
        return;

    for (Grain grain = 0; grain < GRAIN_COUNT; grain++) {
        Window moved = {MIN(before.rolled_to[grain], fresh->rolled_to[grain]),
                        MAX(before.rolled_to[grain], fresh->rolled_to[grain])};
        /* Days and months are checked with their last hours. A rewind of them rewinds the hours too. */
        if (grain != GRAIN_HOUR && window_seconds(moved) > 0)
            moved.from = moved.to - 1;
        moved.from = MAX(moved.from, ledger_first_record(gather->ledger, cluster));
        ledger_mark_stale(gather->ledger, cluster, window_intersect(moved, (Window){0, before.horizon}), STALE_ALL);
    }
    if (cluster->horizon > before.horizon)
        ledger_mark_stale(gather->ledger, cluster, (Window){before.horizon - 1, before.horizon}, STALE_ALL);
}

static void describe_nodes(const Gather *gather, const Gathering *gathering, Window unseen)
{
    if (gathering->nodes->len == 0)
        return;
    g_autoptr(GPtrArray) changed = ledger_describe_nodes(gather->ledger, &gathering->cluster, gathering->nodes, unseen,
                                                         gather->options.correct_inventory);
    if (changed->len == 0)
        return;
    g_autofree char *nodes = hostlist_compress((const char *const *)changed->pdata, changed->len);
    g_autoptr(GPtrArray) findings = findings_new();
    findings_add(findings, "inventory-changed", SEVERITY_NOTICE, nodes, (Window){unseen.from, unseen.from + 1}, 0,
                 "the inventory has other GPUs on %s than before; jobs before %s keep the old ones. If the old entry "
                 "was a mistake, run with --correct-inventory",
                 nodes, calendar_format(gather->call->calendar, unseen.from).text);
    ledger_add_findings(gather->ledger, &gathering->cluster, SCOPE_RECORD, 0, findings, gather->call->now);
}

static void finish_cluster(const Gather *gather, Gathering *gathering)
{
    Ledger *ledger = gather->ledger;
    Cluster *cluster = &gathering->cluster;
    g_autoptr(GArray) read = ledger_read_windows(ledger, cluster);
    gathering->covered_to = windows_extent(read).to;
    intake_flush(gathering->intake);
    advance_cluster(gather, gathering);
    /* Once all of history has been read, a purge takes nothing from the ledger. */
    if (!gathering->bookmark.backfilled && cluster->jobs_purged_before == 0)
        cluster->jobs_purged_before =
            find_purge(gather, gathering, gathering->backfilling ? 0 : gather->call->window.from);
    ledger_update_cluster(ledger, cluster);

    gathering->bookmark.backfilled |= gathering->backfilling;
    if (gathering->bookmark.backfilled)
        gathering->bookmark.backfill_key = 0;
    ledger_set_bookmark(ledger, cluster, &gathering->bookmark);

    Window known = {MAX(ledger_first_record(ledger, cluster), cluster->jobs_purged_before), cluster->horizon};
    Window covered = gathering->bookmark.backfilled ? known : window_intersect(known, gather->call->window);
    ledger_cover(ledger, cluster, covered);

    describe_nodes(gather, gathering, (Window){gathering->covered_to, cluster->horizon});
    g_autoptr(Inventory) inventory = derive_inventory(ledger, cluster);
    ledger_store_inventory(ledger, cluster, inventory);
}

bool gather_finish(Gather *gather, GError **error)
{
    for (guint i = 0; i < gather->clusters->len; i++)
        finish_cluster(gather, &g_array_index(gather->clusters, Gathering, i));
    return ledger_check(gather->ledger, error);
}
