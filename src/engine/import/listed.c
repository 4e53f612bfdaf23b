/* listed.c: decides what a run asks of sacct, and records which time rests on listings, and with which doubts. */
#include "engine/import/listed.h"

#include "base/windows.h"
#include "engine/import/archived.h"
#include "ledger/derived/days.h"
#include "ledger/facts/events.h"
#include "ledger/facts/slurm_usage.h"
#include "model/balance.h"

/* sacct cannot ask what has changed, so each night it reads these days again, for the records that came late. */
enum { LOOK_BACK_SECONDS = 3 * DAY_SECONDS };

static WindowSet queried_set(const Import *import)
{
    return (import->in_source->hidden & doubt_bit(DOUBT_PRIVATE)) != 0 ? WINDOWS_QUERIED_PRIVATELY : WINDOWS_QUERIED;
}

/* The caller owns the result. */
static GArray *find_database_time(const Import *import)
{
    GArray *covered = ledger_windows(import->ledger, &import->cluster, WINDOWS_COVERED);
    g_autoptr(GArray) listed = ledger_windows(import->ledger, &import->cluster, WINDOWS_LISTED);
    FOR_EACH (const Window, part, listed)
        windows_remove(covered, *part);
    return covered;
}

static void record_time(const Import *import, const ListedTime *time)
{
    Ledger *ledger = import->ledger;
    const Cluster *cluster = &import->cluster;
    Window window = window_intersect(time->window, ALL_TIME);
    if (time->has_jobs) {
        /* The database's "all time" reaches only as far as it had got. */
        g_autoptr(GArray) read = ledger_windows(ledger, cluster, WINDOWS_READ);
        if (windows_extent(read).to == TIME_MAX)
            windows_clip(read, (Window){0, cluster->horizon});
        windows_add(read, window);
        windows_add(import->listed_now, window);
        ledger_set_windows(ledger, cluster, WINDOWS_READ, read);
        g_autoptr(GArray) of_database = find_database_time(import);
        g_autoptr(GArray) added = windows_gaps(of_database, window);
        FOR_EACH (const Window, part, added)
            ledger_add_window(ledger, cluster, WINDOWS_LISTED, *part);
    }
    if (window_seconds(time->queried) > 0)
        ledger_add_window(ledger, cluster, queried_set(import), time->queried);
    if (time->is_forgeable)
        ledger_add_window(ledger, cluster, WINDOWS_FORGEABLE, window);
    for (Doubt doubt = 0; doubt < DOUBT_COUNT; doubt++) {
        if ((time->settled & doubt_bit(doubt)) != 0)
            ledger_add_window(ledger, cluster, windows_settling(doubt), window);
    }
}

/* Of two copies of an event or a reservation, the database's is the fuller, and one that has ended the later. */
static void drop_known_history(const Import *import, FactBatch *batch)
{
    guint kept = 0;
    FOR_EACH (const EventRow, event, batch->events) {
        EventRow known;
        if (!ledger_find_event(import->ledger, &import->cluster, event, &known) || known.end == 0 ||
            (event->end != 0 && import->cluster.created == 0))
            g_array_index(batch->events, EventRow, kept++) = *event;
    }
    g_array_set_size(batch->events, kept);
    kept = 0;
    FOR_EACH (const ReservationRow, row, batch->reservations) {
        ReservationRow known;
        if (!ledger_find_reservation(import->ledger, &import->cluster, row, &known) || known.end != row->end ||
            import->cluster.created == 0)
            g_array_index(batch->reservations, ReservationRow, kept++) = *row;
    }
    g_array_set_size(batch->reservations, kept);
}

static void take_batch(Import *import, Owners *owners, FactBatch *batch, bool is_live)
{
    import->counts.jobs_read += batch->jobs->len;
    import->counts.steps_read += batch->steps->len;
    import->counts.events_read += batch->events->len + batch->reservations->len;
    drop_known_history(import, batch);
    import_events(import, batch->events);
    import_reservations(import, batch->reservations);
    owners_learn(owners, batch);
    import_listed_jobs(import, owners, batch, is_live);
    FOR_EACH (const ListedTime, time, batch->listed_times)
        record_time(import, time);
    FOR_EACH_POINTER (const Finding, finding, batch->findings)
        findings_add(import->bad_rows, finding_kind_named(finding->id), finding->subject, finding->window, 0, "%s",
                     finding->message);
    import->settings->progress("Reading", batch->progress);
}

/* A scope is whole if it has the rest too, and not only jobs. */
static bool read_windows(Import *import, Owners *owners, Source *source, const GArray *windows, bool is_whole,
                         GError **error)
{
    g_autoptr(GArray) scopes = g_array_new(FALSE, FALSE, sizeof(SourceScope));
    FOR_EACH (const Window, window, windows) {
        SourceScope scope = {import->cluster.name, *window, .history = is_whole ? *window : NO_TIME,
                             .accounts = is_whole};
        /* An event that was open may have ended before the window. */
        g_autoptr(GArray) events = ledger_events(import->ledger, &import->cluster, *window);
        FOR_EACH (const EventRow, event, events)
            scope.history.from =
                MIN(scope.history.from, event->end == 0 && event->node != NULL ? event->start : TIME_MAX);
        g_array_append_val(scopes, scope);
    }
    if (scopes->len == 0)
        return true;
    source_start(source, &g_array_index(scopes, SourceScope, 0), scopes->len);
    for (;;) {
        g_autoptr(FactBatch) batch = source_next(source, error);
        if (batch == NULL)
            return *error == NULL;
        take_batch(import, owners, batch, source_abilities(source).is_live);
        if (!ledger_check(import->ledger, error))
            return false;
    }
}

/* What sacct has not been asked for with this user's rights, and the last days. The caller owns the result. */
static GArray *plan_queries(const Import *import, const RunOptions *options)
{
    int64_t horizon = import->cluster.horizon;
    if (options->full || (import->begins_cpu_jobs && horizon != 0))
        return windows_new(ALL_TIME);
    g_autoptr(GArray) done = ledger_windows(import->ledger, &import->cluster, queried_set(import));
    g_autoptr(GArray) of_database = find_database_time(import);
    FOR_EACH (const Window, part, of_database)
        windows_add(done, (Window){part == (Window *)(void *)of_database->data ? 0 : part->from, part->to});
    GArray *windows = options->window != NULL ? windows_new(*options->window) : windows_gaps(done, ALL_TIME);
    if (options->window == NULL)
        windows_add(windows, (Window){MAX(0, MIN(horizon, windows_extent(done).to) - LOOK_BACK_SECONDS), TIME_MAX});
    return windows;
}

/* An open job that the window lacks has ended before it, as by a runaway fix. The caller owns the result. */
static GArray *plan_unseen_jobs(const Import *import)
{
    GArray *windows = windows_new(NO_TIME);
    g_autoptr(GArray) ids = ledger_open_job_ids(import->ledger, &import->cluster);
    FOR_EACH (const int64_t, id, ids) {
        StoredJob job;
        if (!import_has_delivered(import, *id) && ledger_job_by_id(import->ledger, *id, &job))
            windows_add(windows, calendar_period(import->settings->calendar, GRAIN_HOUR, job.began));
    }
    return windows;
}

/* Each of these jobs would count twice, and nothing tells which of its two times is right. */
static bool check_one_zone(const Import *import, GError **error)
{
    enum { LEAST_JOBS = 3, LEAST_SHARE = 10 };
    if (import->jobs_in_other_zone < LEAST_JOBS || import->jobs_in_other_zone * LEAST_SHARE < import->jobs_in_same_zone)
        return true;
    return error_set(error, ERROR_INPUT,
                     "%s of cluster %s appear twice with shifted times, so some output of sacct was read in the wrong "
                     "time zone\nhint: set `timezone` to the zone of the machine that ran sacct, or save its output "
                     "with SLURM_TIME_FORMAT=%%s; if the ledger has the wrong times already, start a new one",
                     text_count(import->jobs_in_other_zone, "job").text, import->cluster.name);
}

static bool read_cluster(Import *import, Owners *owners, Source *source, const RunOptions *options, GError **error)
{
    bool is_live = source_abilities(source).is_live;
    /* Only the same files, read again, show that a bad row has been mended. */
    import->reads_history = options->full || (!is_live && options->window == NULL);
    import->involves_listing = true;
    import_begin_cpu_jobs(import);
    g_autoptr(GArray) windows =
        is_live ? plan_queries(import, options) : windows_new(import->reads_history ? ALL_TIME : *options->window);
    if (!read_windows(import, owners, source, windows, true, error))
        return false;
    g_autoptr(GArray) unseen = is_live ? plan_unseen_jobs(import) : windows_new(NO_TIME);
    if (!read_windows(import, owners, source, unseen, false, error) || !check_one_zone(import, error))
        return false;
    owners_finish(owners);
    import->has_listed_jobs = true;
    if (MAX(import->cluster.horizon, import->in_source->cluster.horizon) > 0)
        return true;
    const Finding *first = import->bad_rows->len > 0 ? import->bad_rows->pdata[0] : NULL;
    return error_set(error, ERROR_SOURCE, "%s has no job of cluster %s that ran\nhint: %s", source_description(source),
                     import->cluster.name,
                     first != NULL ? first->message : "give sacct's output too, and not only sacctmgr's");
}

/* The jobs that ran across the last purge are in no archive. So the time just before it is whole only if sacct was
 * asked for all that slurmdbd has, and rests on a saved listing if one reaches back to the purge. */
static void record_archived_time(Import *import, bool has_every_job)
{
    Ledger *ledger = import->ledger;
    Cluster *cluster = &import->cluster;
    int64_t purge = import->archived_to;
    if (purge == 0)
        return;
    Window before = {MAX(0, purge - (has_every_job ? 0 : MIN(import->longest_archived, PURGE_REACH_SECONDS))), purge};
    ledger_add_window(ledger, cluster, WINDOWS_READ, (Window){0, before.from});
    windows_add(import->listed_now, (Window){0, before.from});
    g_autoptr(GArray) listed = ledger_windows(ledger, cluster, WINDOWS_LISTED);
    if (windows_overlap(listed, (Window){purge, purge + 1}))
        record_time(import, &(ListedTime){before, true, .settled = doubt_bit(DOUBT_PRIVATE) | doubt_bit(DOUBT_TIMES)});
    int64_t summed_to = MIN(purge, ledger_usage_extent(ledger, cluster).to);
    for (Grain grain = 0; summed_to > 0 && grain < GRAIN_COUNT; grain++)
        cluster->rolled_to[grain] =
            MAX(cluster->rolled_to[grain], calendar_period(import->settings->calendar, grain, summed_to).from);
}

bool imports_read_listed(const GPtrArray *imports, Source *source, const RunOptions *options, GError **error)
{
    bool is_read = true;
    for (guint i = 0; is_read && i < imports->len; i++) {
        Owners *owners = owners_new(imports->pdata[i]);
        is_read = read_cluster(imports->pdata[i], owners, source, options, error);
        owners_free(owners);
    }
    if (!is_read || !imports_read_archives(imports, source, options->full, error))
        return false;
    FOR_EACH_POINTER (Import, import, imports) {
        record_archived_time(import, source_abilities(source).is_live && options->window == NULL &&
                                         (import->in_source->hidden & DOUBTS_OF_USAGE) == 0);
        import_end_unseen_jobs(import, MAX(import->cluster.horizon, import->in_source->cluster.horizon), false);
        import_flush(import);
    }
    return true;
}

void import_record_listed_progress(Import *import)
{
    Cluster *cluster = &import->cluster;
    const Cluster *fresh = &import->in_source->cluster;
    /* Open jobs count up to the horizon. */
    if (cluster->horizon != 0 && fresh->horizon > cluster->horizon)
        ledger_mark_stale(import->ledger, cluster, (Window){cluster->horizon - 1, cluster->horizon}, STALE_ALL);
    cluster->horizon = MAX(cluster->horizon, fresh->horizon);
    cluster->release = MAX(cluster->release, fresh->release);
    cluster->controller_release = MAX(cluster->controller_release, fresh->controller_release);
    ledger_update_cluster(import->ledger, cluster);
    import_record_cpu_jobs(import, import->listed_now);
}

/* The database has lost such a row by something other than a purge, or sacct's output was not of this cluster. */
static void report_unmatched(Import *import, int64_t from, int64_t count)
{
    const SourceCluster *source = import->in_source;
    finding_advise(
        findings_add(
            import->findings, finding_kind(FINDING_ROW_VANISHED), "rows from sacct",
            (Window){from, source->cluster.horizon}, 0,
            "the database lacks %s that the ledger has from sacct, and not by a purge; the ledger still counts them",
            text_count(count, "job row").text),
        NULL);
}

void import_take_over(Import *import, const RunOptions *options)
{
    Ledger *ledger = import->ledger;
    const Cluster *cluster = &import->cluster;
    const SourceCluster *source = import->in_source;
    g_autoptr(GArray) listed = ledger_windows(ledger, cluster, WINDOWS_LISTED);
    if (listed->len == 0 || !(import->rereads_all || !import->was_backfilled))
        return;
    owners_retire(import);
    import_end_unseen_jobs(import, MAX(cluster->horizon, source->cluster.horizon), true);
    Window read =
        window_intersect(import->reads_history ? ALL_TIME : *options->window, (Window){0, source->cluster.horizon});
    ListedRemainder left = ledger_listed_remainder(ledger, cluster, read, source->oldest_end, source->oldest_submit);
    if (left.unpurged_count > 0)
        report_unmatched(import, MAX(read.from, source->oldest_end), left.unpurged_count);
    /* A purge may have reached the time that neither sacct nor the database has. */
    g_autoptr(GArray) unread =
        windows_gaps(listed, (Window){windows_extent(listed).from, MIN(source->oldest_end, source->cluster.horizon)});
    FOR_EACH (const Window, gap, unread)
        ledger_add_window(ledger, cluster, WINDOWS_PURGE_REACHED, *gap);
    read.from = MAX(read.from, left.last_end);
    FOR_EACH (const Window, part, listed)
        ledger_mark_stale(ledger, cluster, window_intersect(*part, read), STALE_ALL);
    /* sacct may have run a moment after slurmdbd's last record. */
    windows_remove(listed, (Window){read.from, read.to == source->cluster.horizon && left.later_count == 0
                                                   ? MAX(read.to, MIN(cluster->horizon, read.to + HOUR_SECONDS))
                                                   : read.to});
    ledger_set_windows(ledger, cluster, WINDOWS_LISTED, listed);
}
