/* missing_jobs.c: decides whether the job rows that have left the source were purged, lost in a restore, or deleted.
 * The ledger goes on counting them in any case. */
#include "engine/import/import.h"
#include "ledger/audit/findings.h"
#include "slurm/releases.h"

#include <stdlib.h>

/* Archives hold whole days. A smaller hole between rows that remain is no trace of a purge that was partly loaded back.
 */
enum { SMALLEST_HOLE_ROWS = 5, SMALLEST_HOLE_SECONDS = 12 * HOUR_SECONDS };
/* A row or two that were put back by hand do not end a purge. */
enum { MOST_STRAGGLERS = 2 };

void import_miss_job(Import *import, const StoredJob *job, bool is_behind)
{
    const JobRow *row = &job->row;
    bool was_open = row->end == 0 || job_end_is_assumed(row, job->presence);
    int64_t last_seen = job_row_is_only_for_cpus(row) ? import->cpus_read_to : import->cluster.horizon;
    MissingJob missing = {job->id,   row->submit,      job_row_span(row, last_seen).to, row->key, was_open,
                          is_behind, PRESENCE_VANISHED};
    /* Up to 22.05 a purge goes by the submit time. */
    const SourceCluster *source = import->in_source;
    if (!is_behind && (missing.end < source->oldest_end || missing.submit < source->oldest_submit))
        missing.verdict = PRESENCE_PURGED;
    g_array_append_val(import->missing_jobs, missing);
}

void import_find_missing_jobs(Import *import, const GArray *ids, int64_t ended_from)
{
    FOR_EACH (const int64_t, id, ids) {
        StoredJob job;
        if (import_has_delivered(import, *id) || !ledger_job_by_id(import->ledger, *id, &job))
            continue;
        /* Without `cpu_jobs`, jobs without GPUs are read only from old releases, so they are not missing. */
        if (job.presence == PRESENCE_IN_SOURCE && (job.row.end == 0 || job.row.end >= ended_from) &&
            (import->settings->source->cpu_jobs || job_row_holds_gres(&job.row)))
            import_miss_job(import, &job, false);
    }
}

static bool is_unexplained(const MissingJob *job)
{
    return job->verdict == PRESENCE_VANISHED;
}

bool import_is_surprised(const Import *import)
{
    bool has_lost_jobs = false;
    FOR_EACH (const MissingJob, job, import->missing_jobs)
        has_lost_jobs |= is_unexplained(job) && (job->is_behind || !import_has_delivered(import, job->id));
    return has_lost_jobs || import->is_restored || import->revised_jobs > 0;
}

/* Leaves each row once, and only if no later read delivered it, as under another key. */
static void drop_found_jobs(Import *import)
{
    /* Format 1 took some purges for deletions. */
    g_autoptr(GArray) vanished = import->cluster.migrated ? ledger_vanished_job_ids(import->ledger, &import->cluster)
                                                          : g_array_new(FALSE, FALSE, sizeof(int64_t));
    StoredJob stored;
    FOR_EACH (const int64_t, id, vanished) {
        if (ledger_job_by_id(import->ledger, *id, &stored))
            import_miss_job(import, &stored, false);
    }
    guint kept = 0;
    FOR_EACH (const MissingJob, job, import->missing_jobs) {
        if (job->is_behind || !import_has_delivered(import, job->id))
            g_array_index(import->missing_jobs, MissingJob, kept++) = *job;
        import_mark_delivered(import, job->id);
    }
    g_array_set_size(import->missing_jobs, kept);
}

/* A missing row's place in the order that a purge goes by, and what lies between it and the one before. */
typedef struct {
    int64_t time;
    MissingJob *job;
    int64_t last_purged;                         /* 0 if there is none */
    int64_t last_remaining[MOST_STRAGGLERS + 1]; /* likewise; the latest first */
} Place;

typedef struct {
    GArray *places; /* by time */
    bool by_submit;
    int64_t last_end; /* a purge came after this, so a row that ended later may have been open and spared */
    GHashTable *missing_ids;
} PurgeOrder;

static void place_known_job(const JobTimes *job, void *context)
{
    const PurgeOrder *order = context;
    int64_t time = order->by_submit ? job->submit : job->end;
    guint low = 0;
    for (guint high = order->places->len; low < high;) {
        guint middle = low + (high - low) / 2;
        if (g_array_index(order->places, Place, middle).time <= time)
            low = middle + 1;
        else
            high = middle;
    }
    if (low == order->places->len || g_hash_table_contains(order->missing_ids, &job->id))
        return;
    Place *next = &g_array_index(order->places, Place, low);
    if (job->presence == PRESENCE_PURGED)
        next->last_purged = MAX(next->last_purged, time);
    if (job->presence != PRESENCE_IN_SOURCE || job->end >= order->last_end)
        return;
    for (int64_t *kept = next->last_remaining; kept <= &next->last_remaining[MOST_STRAGGLERS]; kept++) {
        int64_t earlier = MIN(*kept, time);
        *kept = MAX(*kept, time);
        time = earlier;
    }
}

/* A purge takes every row up to some time. So missing rows were purged if they follow on purged ones with hardly a
 * remaining row between. They also were if they form a hole, since the rows before it may have been loaded back. */
static void judge_blocks(const GArray *places, bool allows_stragglers)
{
    Place *place = (void *)places->data;
    for (guint first = 0, end = 1; first < places->len; first = end++) {
        while (end < places->len && place[end].last_remaining[0] == 0)
            end++;
        bool is_after_purge = place[first].last_purged != 0 || (first > 0 && !is_unexplained(place[first - 1].job));
        bool follows_purge = place[first].last_remaining[is_after_purge && allows_stragglers ? MOST_STRAGGLERS : 0] <=
                             place[first].last_purged;
        bool is_hole =
            end - first >= SMALLEST_HOLE_ROWS && place[end - 1].time - place[first].time >= SMALLEST_HOLE_SECONDS;
        for (guint i = first; i < end && (follows_purge || is_hole); i++)
            place[i].job->verdict = PRESENCE_PURGED;
    }
}

static void find_purged(const Import *import, bool by_submit)
{
    g_autoptr(GArray) places = g_array_new(FALSE, FALSE, sizeof(Place));
    g_autoptr(GHashTable) ids = g_hash_table_new(g_int64_hash, g_int64_equal);
    PurgeOrder order = {places, by_submit, 0, ids};
    bool has_doubts = false;
    FOR_EACH (MissingJob, job, import->missing_jobs) {
        g_hash_table_add(ids, &job->id);
        if (job->is_behind || job->verdict == PRESENCE_RESTORED_AWAY)
            continue;
        g_array_append_vals(places, &(Place){by_submit ? job->submit : job->end, .job = job}, 1);
        order.last_end = MAX(order.last_end, job->end);
        has_doubts |= is_unexplained(job);
    }
    if (!has_doubts)
        return;
    g_array_sort(places, compare_uint64);
    Cluster as_read = import_cluster_as_read(import);
    ledger_visit_job_times(import->ledger, &as_read, order.last_end, place_known_job, &order);
    judge_blocks(places, by_submit == release_follows(import->cluster.release, RULE_PURGE_BY_SUBMIT_TIME));
}

static bool has_recreated_sums(const Import *import)
{
    return import->recreated_hours.to + HOUR_SECONDS > import->cluster.horizon && import->recreated_at != 0;
}

/* A restore loses all that happened from some moment on. Rows that have left do not show that by themselves. */
static void find_restored(Import *import)
{
    int64_t lost_from = has_recreated_sums(import) ? import->recreated_hours.from : TIME_MAX;
    int64_t newest = 0;
    int64_t behind = 0;
    FOR_EACH (const MissingJob, job, import->missing_jobs) {
        if (job->end < import->newest_same_end || !is_unexplained(job))
            continue;
        newest++;
        behind += job->is_behind;
        lost_from = MIN(lost_from, job->end);
    }
    bool has_gone_back = import->in_source->cluster.horizon < import->cluster.horizon;
    import->is_restored |= (has_recreated_sums(import) && import->missing_jobs->len > 0) ||
                           (newest > 0 && (has_gone_back || import->reused_keys > 0)) || (newest > 1 && behind > 0);
    FOR_EACH (MissingJob, job, import->missing_jobs) {
        /* slurmctld sends its running jobs to the restored database again. */
        bool may_have_ended = job->was_open && job->verdict == PRESENCE_PURGED;
        if (import->is_restored && job->end >= lost_from && !may_have_ended)
            job->verdict = PRESENCE_RESTORED_AWAY;
    }
}

static bool has_key(const GArray *keys, uint64_t key)
{
    return keys->len > 0 && bsearch(&key, keys->data, keys->len, sizeof key, compare_uint64) != NULL;
}

/* Drops the rows that are no loss: an open one that is pending again, and one with a start that never came. */
static void remove_withdrawn_jobs(Import *import, const GArray *open_keys)
{
    guint kept = 0;
    FOR_EACH (const MissingJob, missing, import->missing_jobs) {
        StoredJob job;
        bool is_pending = missing->was_open && !import->is_restored && has_key(open_keys, missing->key);
        if ((is_pending || missing->submit > import->cluster.horizon + CLOCK_SKEW_SECONDS) && !missing->is_behind &&
            ledger_job_by_id(import->ledger, missing->id, &job)) {
            import_keep_job(import, &job.row);
            import_mark_job(import, &job.row);
            ledger_remove_job(import->ledger, job.id);
        } else {
            g_array_index(import->missing_jobs, MissingJob, kept++) = *missing;
        }
    }
    g_array_set_size(import->missing_jobs, kept);
}

static void report_vanished(Import *import, const MissingJob *missing, const JobRow *row)
{
    if (!import_keep_job(import, row))
        return;
    g_autofree char *subject = import_job_subject(row);
    int64_t amount = import_gpu_seconds(import, row);
    Window span = {job_row_began(row), missing->was_open ? TIME_MAX : missing->end};
    Finding *finding = findings_add(
        import->findings, finding_kind(missing->is_behind ? FINDING_ROW_CHANGED : FINDING_ROW_VANISHED), subject, span,
        amount, "%s has %s; the ledger still counts its %s%s", subject,
        missing->is_behind ? "lost its end in the source" : "left the source or become unreadable, and not by a purge",
        job_amount_text(row, window_seconds(job_row_span(row, import->cluster.horizon))).text,
        missing->was_open ? ", up to the last time that it was seen running" : "");
    finding_advise(finding, NULL);
}

/* Of a running job that has been purged since the last run. A purge follows a rollup. */
static int64_t latest_end(const Import *import, const JobRow *row)
{
    const Cluster *source = &import->in_source->cluster;
    int64_t purged_by = source->rolled_to[GRAIN_HOUR] > row->end ? source->rolled_to[GRAIN_HOUR] : source->horizon;
    return calendar_period(import->settings->calendar, GRAIN_HOUR, purged_by).from;
}

/* Returns the row's GPU-seconds. */
static int64_t settle_job(Import *import, const MissingJob *missing)
{
    StoredJob job;
    if (!ledger_job_by_id(import->ledger, missing->id, &job))
        return 0;
    if (missing->verdict == PRESENCE_VANISHED) {
        report_vanished(import, missing, &job.row);
    } else if (job.presence == PRESENCE_VANISHED) {
        g_autofree char *subject = import_job_subject(&job.row);
        ledger_resolve_finding(import->ledger, &import->cluster, finding_kind(FINDING_ROW_VANISHED)->id, subject,
                               import->settings->now);
    }
    import_mark(import, import->stale_if_differing, (Window){job.began, missing->end});
    if (job.row.end == 0) {
        job.presence = missing->verdict;
        job.row.end = missing->end;
        if (missing->verdict == PRESENCE_PURGED)
            job.row.modified = MAX(job.row.modified, latest_end(import, &job.row));
        import_mark(import, import->stale, (Window){missing->end, missing->end});
        ledger_replace_job(import->ledger, &job);
    } else if (!missing->is_behind) {
        ledger_set_job_presence(import->ledger, job.id, missing->verdict);
    }
    return import_gpu_seconds(import, &job.row);
}

static void report_restore(Import *import, int64_t rows, int64_t seconds)
{
    const Calendar *calendar = import->settings->calendar;
    bool is_rebuilt = import->cluster.created != import->in_source->cluster.created;
    TimeText last_run = calendar_format(calendar, import->cluster.horizon);
    Window window = {MIN(import->newest_same_end, import->cluster.horizon), import->cluster.horizon};
    g_autofree char *loss = g_strdup_printf("; it lacks all or the end of %s, with %s, which the ledger still counts",
                                            text_count(rows, "job row").text, amount_text(GRES_GPU, seconds).text);
    Finding *finding = findings_add(import->findings, finding_kind(FINDING_DATABASE_RESTORED), last_run.text, window,
                                    seconds, "the database has been %s since the run that read it up to %s%s",
                                    is_rebuilt ? "rebuilt" : "restored", last_run.text, rows > 0 ? loss : "");
    finding_advise(finding, NULL);
}

/* Whether this run's purge may also have taken jobs that no run has seen end. It may if it took recent ones, or went
 * past a job that was pending at the last run and is gone. */
static bool purge_has_overtaken_runs(const Import *import, const GArray *open_keys)
{
    enum { RECENT_SECONDS = 7 * DAY_SECONDS };
    uint64_t last_purged = 0;
    FOR_EACH (const MissingJob, job, import->missing_jobs)
        last_purged = MAX(last_purged, job->verdict == PRESENCE_PURGED ? job->key : 0);
    FOR_EACH (const uint64_t, key, import->earlier_open_keys) {
        StoredJob job;
        if (*key <= last_purged && !has_key(open_keys, *key) &&
            !ledger_job_by_key(import->ledger, &import->cluster, *key, &job))
            return true;
    }
    if (import->missing_jobs->len > 0 && import->in_source->oldest_end >= import->cluster.horizon)
        return true;
    return import->purged_to > 0 &&
           import->purged_to >= MIN(import->newest_same_end, import->cluster.horizon - RECENT_SECONDS);
}

static void note_unread_time(const Import *import, const GArray *open_keys)
{
    const Cluster *cluster = &import->cluster;
    const Cluster *fresh = &import->in_source->cluster;
    if (cluster->horizon == 0)
        return;
    bool is_rebuilt = fresh->created != cluster->created;
    if (!is_rebuilt && purge_has_overtaken_runs(import, open_keys))
        ledger_add_window(import->ledger, cluster, WINDOWS_PURGE_REACHED, (Window){cluster->horizon, fresh->horizon});
    if (is_rebuilt || has_recreated_sums(import))
        ledger_add_window(import->ledger, cluster, WINDOWS_RESTORE_REACHED,
                          (Window){cluster->horizon, is_rebuilt ? fresh->created : import->recreated_at});
}

void import_settle_missing_jobs(Import *import)
{
    g_autoptr(GArray) open_keys = ledger_open_keys(import->ledger, &import->cluster);
    drop_found_jobs(import);
    find_restored(import);
    find_purged(import, false);
    find_purged(import, true);
    remove_withdrawn_jobs(import, open_keys);

    int64_t rows = 0;
    int64_t seconds = 0;
    FOR_EACH (const MissingJob, job, import->missing_jobs) {
        int64_t amount = settle_job(import, job);
        bool is_lost =
            job->verdict == PRESENCE_RESTORED_AWAY || (import->is_restored && job->verdict == PRESENCE_PURGED &&
                                                       import->cluster.created != import->in_source->cluster.created);
        rows += is_lost;
        seconds += is_lost ? amount : 0;
        import->purged_to = MAX(import->purged_to, job->verdict == PRESENCE_PURGED ? job->end : 0);
    }
    if (import->is_restored)
        report_restore(import, rows, seconds);
    note_unread_time(import, open_keys);
}
