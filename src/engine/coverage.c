#include "engine/coverage.h"

#include "base/windows.h"
#include "engine/recompute.h"
#include "ledger/audit/findings.h"
#include "ledger/audit/runs.h"
#include "ledger/derived/balances.h"
#include "ledger/derived/days.h"
#include "ledger/facts/clusters.h"
#include "ledger/facts/events.h"
#include "ledger/facts/slurm_usage.h"
#include "reconcile/lost_time.h"
#include "slurm/releases.h"

enum { USUAL_ROUNDS = 5 };

typedef struct {
    const EngineSettings *settings;
    Ledger *ledger;
    Cluster *cluster;
    int64_t first_record;
    bool starts_registered; /* the first record is a registration */
    GArray *untracked;      /* these two are sets of windows */
    GArray *recorded;       /* the time that would be covered if no job were lost */
} Coverage;

static void find_recorded_time(Coverage *work)
{
    work->first_record = ledger_first_record(work->ledger, work->cluster);
    work->untracked = windows_new(NO_TIME);
    g_autoptr(GArray) events = ledger_cluster_events(work->ledger, work->cluster);
    FOR_EACH (const EventRow, event, events) {
        work->starts_registered |= event->start <= work->first_record;
        if (event->state == 0 && event->tres->length == 0 && event->start > work->first_record)
            windows_add(work->untracked, event_window(event));
    }
    /* A registration that was left open does not outweigh a later one. */
    FOR_EACH (const EventRow, event, events) {
        if (event->state == 0 && event->tres->length > 0 &&
            windows_overlap(work->untracked, (Window){event->start, event->start + 1}))
            windows_remove(work->untracked, event_window(event));
    }
    work->recorded = ledger_windows(work->ledger, work->cluster, WINDOWS_READ);
    windows_clip(work->recorded, (Window){work->first_record, work->cluster->horizon});
    FOR_EACH (const Window, part, work->untracked)
        windows_remove(work->recorded, *part);
}

static void mark_stale_outside(const Coverage *work, const GArray *set, const GArray *other)
{
    FOR_EACH (const Window, part, set) {
        g_autoptr(GArray) outside = windows_gaps(other, *part);
        FOR_EACH (const Window, gap, outside)
            ledger_mark_stale(work->ledger, work->cluster, *gap, STALE_ALL);
    }
}

/* Marks the days in which the set changes as stale. Returns whether there are any. */
static bool replace_windows(const Coverage *work, WindowSet set, const GArray *windows)
{
    g_autoptr(GArray) before = ledger_windows(work->ledger, work->cluster, set);
    if (before->len == windows->len &&
        (before->len == 0 || memcmp(before->data, windows->data, before->len * sizeof(Window)) == 0))
        return false;
    mark_stale_outside(work, before, windows);
    mark_stale_outside(work, windows, before);
    ledger_set_windows(work->ledger, work->cluster, set, windows);
    return true;
}

/* Divides the recorded time into covered and lost. Returns whether either has changed. */
static bool store_coverage(const Coverage *work, const GArray *lost_hours)
{
    g_autoptr(GArray) covered = windows_new(NO_TIME);
    g_autoptr(GArray) lost = windows_new(NO_TIME);
    FOR_EACH (const Window, part, work->recorded) {
        g_autoptr(GArray) whole = windows_gaps(lost_hours, *part);
        windows_add(lost, *part);
        FOR_EACH (const Window, window, whole) {
            windows_add(covered, *window);
            windows_remove(lost, *window);
        }
    }
    bool has_changed = replace_windows(work, WINDOWS_LOST, lost);
    return replace_windows(work, WINDOWS_COVERED, covered) || has_changed;
}

/* The spans of the jobs that were edited in the source. The caller owns the result. */
static GArray *find_edited_time(const Coverage *work)
{
    FindingFilter filter = {
        .states = FINDING_UNRESOLVED, .cluster = work->cluster->name, .id = finding_kind(FINDING_ROW_CHANGED)->id};
    g_autoptr(GArray) findings = ledger_findings(work->ledger, &filter);
    GArray *edited = windows_new(NO_TIME);
    FOR_EACH (const StoredFinding, stored, findings)
        windows_add(edited, stored->finding.window.from > 0 ? stored->finding.window : NO_TIME);
    return edited;
}

/* No job is purged between two nightly runs, unless the second one saw signs of it. The caller owns the result. */
static GArray *find_time_read_nightly(const Coverage *work, const GArray *purge_reached)
{
    enum { NIGHT_SECONDS = 36 * HOUR_SECONDS };
    g_autoptr(GArray) horizons = ledger_run_horizons(work->ledger, work->cluster);
    g_array_append_val(horizons, work->cluster->horizon);
    GArray *nights = windows_new(NO_TIME);
    for (guint i = 1; i < horizons->len; i++) {
        Window night = {g_array_index(horizons, int64_t, i - 1), g_array_index(horizons, int64_t, i)};
        windows_add(nights, window_seconds(night) <= NIGHT_SECONDS ? night : NO_TIME);
    }
    FOR_EACH (const Window, reached, purge_reached)
        windows_remove(nights, *reached);
    return nights;
}

/* The caller owns the result. */
static GArray *find_lost_hours(const Coverage *work)
{
    GArray *lost = windows_new(NO_TIME);
    g_autoptr(GArray) purge_reached = ledger_windows(work->ledger, work->cluster, WINDOWS_PURGE_REACHED);
    g_autoptr(GArray) restore_reached = ledger_windows(work->ledger, work->cluster, WINDOWS_RESTORE_REACHED);
    g_autoptr(GArray) edited = find_edited_time(work);
    g_autoptr(GArray) read_nightly = find_time_read_nightly(work, purge_reached);
    LostTimeFacts facts = {.calendar = work->settings->calendar,
                           .purge_reached = purge_reached,
                           .restore_reached = restore_reached,
                           .edited = edited,
                           .read_nightly = read_nightly,
                           .first_record = work->first_record,
                           .start_is_purged = !work->starts_registered,
                           .sums_end = ledger_usage_extent(work->ledger, work->cluster).to,
                           .purges_by_submit = release_follows(work->cluster->release, RULE_PURGE_BY_SUBMIT_TIME)};
    FOR_EACH (const Window, part, work->recorded) {
        g_autoptr(GArray) hours = ledger_hour_evidence(work->ledger, work->cluster, *part);
        lost_time_find(&facts, hours, lost);
    }
    /* There the ledger has sacct's jobs, whatever the database has purged. */
    g_autoptr(GArray) listed = ledger_windows(work->ledger, work->cluster, WINDOWS_LISTED);
    FOR_EACH (const Window, part, listed)
        windows_remove(lost, *part);
    return lost;
}

/* A purge that took jobs will have taken events too, so the days that it reached are reconciled anew. */
static void note_purge(const Coverage *work, const GArray *lost)
{
    Cluster *cluster = work->cluster;
    g_autoptr(GArray) reached = ledger_windows(work->ledger, cluster, WINDOWS_PURGE_REACHED);
    int64_t purged_before = MIN(MAX(windows_extent(lost).to, windows_extent(reached).to), cluster->horizon);
    if (purged_before <= cluster->jobs_purged_before)
        return;
    ledger_mark_differing_stale(work->ledger, cluster, (Window){0, purged_before});
    Window doubted = {MAX(cluster->jobs_purged_before, work->first_record), purged_before + PURGE_REACH_SECONDS};
    ledger_mark_stale(work->ledger, cluster, window_intersect(doubted, (Window){0, cluster->horizon}), STALE_ALL);
    cluster->jobs_purged_before = purged_before;
    ledger_update_cluster(work->ledger, cluster);
}

static void report_untracked(const Coverage *work, Window window, GPtrArray *findings)
{
    const Calendar *calendar = work->settings->calendar;
    TimeText from = calendar_format(calendar, window.from);
    bool goes_on = window.to == TIME_MAX;
    Finding *finding = findings_add(
        findings, finding_kind(FINDING_TRACKING_STOPPED), from.text, window, 0,
        "AccountingStorageTRES has no GPUs from %s %s%s, so their use is unknown and that time is not covered",
        from.text, goes_on ? "on" : "to ", goes_on ? "" : calendar_format(calendar, window.to).text);
    finding_advise(finding, goes_on ? NULL : "they are tracked again, so no action is needed");
    if (!goes_on)
        finding->severity = SEVERITY_WARNING;
}

static void report_gaps(const Coverage *work)
{
    const Calendar *calendar = work->settings->calendar;
    g_autoptr(GPtrArray) findings = findings_new();
    FOR_EACH (const Window, window, work->untracked)
        report_untracked(work, *window, findings);

    /* Nearly every site has purged jobs before its first run, and needs no mail about it. */
    g_autoptr(GArray) horizons = ledger_run_horizons(work->ledger, work->cluster);
    g_autoptr(GArray) lost = ledger_windows(work->ledger, work->cluster, WINDOWS_LOST);
    FOR_EACH (const Window, window, lost) {
        if (window->from <= work->first_record)
            continue;
        TimeText from = calendar_format(calendar, window->from);
        Finding *finding = findings_add(findings, finding_kind(FINDING_PURGED_UNREAD), from.text, *window, 0,
                                        "jobs that ran from %s to %s seem to have left slurmdbd before a run had read "
                                        "them, so that time is not covered",
                                        from.text, calendar_format(calendar, window->to).text);
        finding_advise(finding, NULL);
        if (horizons->len == 0 || window->to <= g_array_index(horizons, int64_t, 0))
            finding->severity = SEVERITY_NOTICE;
    }
    ledger_replace_findings(work->ledger, work->cluster, SCOPE_COVERAGE, 0, findings, work->settings->now);
}

bool coverage_update(const EngineSettings *settings, Ledger *ledger, Cluster *cluster, bool in_stages, GError **error)
{
    Coverage work = {settings, ledger, .cluster = cluster};
    find_recorded_time(&work);
    g_autoptr(GArray) untracked = work.untracked;
    g_autoptr(GArray) recorded = work.recorded;

    /* The evidence comes from reconciling the days, and how they are reconciled depends on what is lost. So this starts
     * from the last verdict, and goes round until that stands. What was found in between is not kept. */
    int64_t last_finding = ledger_last_finding_number(ledger);
    g_autoptr(GArray) lost = ledger_windows(ledger, cluster, WINDOWS_LOST);
    store_coverage(&work, lost);
    int round = 0;
    do {
        note_purge(&work, lost);
        if (!recompute_cluster(settings, ledger, cluster, in_stages, error))
            return false;
        in_stages = false;
        g_autoptr(GArray) earlier = lost;
        lost = find_lost_hours(&work);
        /* Two verdicts could take turns for ever. After a few rounds lost time only grows, so the loop ends. */
        for (guint i = 0; round >= USUAL_ROUNDS && i < earlier->len; i++)
            windows_add(lost, g_array_index(earlier, Window, i));
        round++;
    } while (store_coverage(&work, lost));
    /* If some of these jobs are loaded back, the rest are still known to have been purged. */
    FOR_EACH (const Window, window, lost)
        ledger_add_window(ledger, cluster, WINDOWS_PURGE_REACHED, *window);
    ledger_drop_passing_findings(ledger, last_finding);
    report_gaps(&work);
    return ledger_check(ledger, error);
}
