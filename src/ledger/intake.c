#include "base/windows.h"
#include "ledger/clusters.h"
#include "ledger/days.h"
#include "ledger/findings.h"
#include "ledger/intake_state.h"
#include "ledger/sightings.h"

#include <inttypes.h>

/* One edit of the source can touch millions of rows. */
enum { LISTED_REVISION_LIMIT = 200 };

static const OldestRow NO_ROW = {TIME_MAX, TIME_MAX};

static void forget_oldest_rows(Intake *intake)
{
    intake->oldest_event = NO_ROW;
    intake->oldest_reservation = NO_ROW;
    for (Grain grain = 0; grain < GRAIN_COUNT; grain++)
        intake->oldest_usage[grain] = NO_ROW;
}

Intake *intake_new(Ledger *ledger, const Cluster *cluster, int64_t run, int64_t now)
{
    g_autoptr(GArray) covered = ledger_read_windows(ledger, cluster);
    Intake *intake = g_new(Intake, 1);
    *intake = (Intake){
        .ledger = ledger,
        .cluster = *cluster,
        .run = run,
        .now = now,
        .known_to = windows_extent(covered).to,
        .stale = windows_new((Window){0, 0}),
        .stale_placement = windows_new((Window){0, 0}),
        .stale_if_irregular = windows_new((Window){0, 0}),
        .findings = findings_new(),
        .bad_rows = findings_new(),
        .batch_jobs = g_array_new(FALSE, FALSE, sizeof(JobId)),
        .sightings = sightings_new(),
        .account_usage = g_array_new(FALSE, FALSE, sizeof(AccountUsageRow)),
    };
    forget_oldest_rows(intake);
    intake_jobs_begin(intake);
    return intake;
}

void intake_free(Intake *intake)
{
    if (intake == NULL)
        return;
    g_array_unref(intake->stale);
    g_array_unref(intake->stale_placement);
    g_array_unref(intake->stale_if_irregular);
    g_ptr_array_unref(intake->findings);
    g_ptr_array_unref(intake->bad_rows);
    g_array_unref(intake->batch_jobs);
    g_hash_table_unref(intake->sightings);
    g_array_unref(intake->account_usage);
    g_free(intake->delivered);
    g_free(intake);
}

void intake_mark(Intake *intake, GArray *set, Window window)
{
    /* Whole quarters of an hour keep the set small, and every zone's midnight is on one. */
    const int64_t quarter = HOUR_SECONDS / 4;
    int64_t last = MAX(window.from, MIN(window.to, intake->cluster.horizon) - 1);
    windows_add(set, (Window){window.from - window.from % quarter, last - last % quarter + quarter});
}

bool intake_keep_revision(Intake *intake, const char *subject, const char *earlier_values)
{
    Query *query = query_for_cluster(intake->ledger, sql_intake_add_revision, &intake->cluster);
    query_bind_int(query, ":now", intake->now);
    query_bind_text(query, ":subject", subject);
    query_bind_text(query, ":values", earlier_values);
    query_run(query);
    if (intake->findings->len < LISTED_REVISION_LIMIT)
        return true;
    intake->unlisted_revisions++;
    return false;
}

static gint compare_keys(gconstpointer a, gconstpointer b)
{
    uint64_t left = *(const uint64_t *)a;
    uint64_t right = *(const uint64_t *)b;
    return (left > right) - (left < right);
}

GArray *intake_keys_to_reread(Intake *intake)
{
    GArray *keys = g_array_new(FALSE, FALSE, sizeof(uint64_t));
    Query *query = query_for_cluster(intake->ledger, sql_intake_keys_to_reread, &intake->cluster);
    query_bind_int(query, ":open", TIME_MAX);
    while (query_next(query)) {
        uint64_t key = (uint64_t)query_int(query, 0);
        g_array_append_val(keys, key);
    }
    g_array_sort(keys, compare_keys);
    return keys;
}

void intake_forget_open_keys(Intake *intake)
{
    query_run(query_for_cluster(intake->ledger, sql_intake_clear_open_keys, &intake->cluster));
}

void intake_add(Intake *intake, const FactBatch *batch)
{
    intake->counts.jobs_read += batch->jobs->len;
    intake->counts.steps_read += batch->steps->len;
    intake->counts.events_read += batch->events->len + batch->reservations->len;
    intake->counts.usage_read += batch->usage->len + batch->account_usage->len;

    intake_add_jobs(intake, batch->jobs);
    intake_add_steps(intake, batch->steps);
    intake_add_suspensions(intake, batch->suspensions);
    intake_add_events(intake, batch->events);
    intake_add_reservations(intake, batch->reservations);
    intake_add_associations(intake, batch->associations);
    intake_add_qos(intake, batch->qos);
    intake_add_usage(intake, batch);
    for (guint i = 0; i < batch->open_keys->len; i++) {
        Query *query = query_for_cluster(intake->ledger, sql_intake_add_open_key, &intake->cluster);
        query_bind_int(query, ":key", (int64_t)g_array_index(batch->open_keys, uint64_t, i));
        query_run(query);
    }
    for (guint i = 0; i < batch->findings->len; i++) {
        const Finding *finding = g_ptr_array_index(batch->findings, i);
        findings_add(intake->bad_rows, finding_kind_named(finding->id), finding->subject, finding->window,
                     finding->amount, "%s", finding->message);
    }
}

void intake_find_missing(Intake *intake, const FinishedRead *read)
{
    intake->read_everything |= read->jobs.from == 0 && read->jobs.to == TIME_MAX;
    if (window_seconds(read->jobs) > 0)
        intake_find_missing_jobs(intake, read);
    if (window_seconds(read->history) > 0) {
        intake_find_missing_events(intake, read);
        intake_find_missing_usage(intake, read);
    }
    forget_oldest_rows(intake);
}

SourceLikeness intake_likeness(const Intake *intake, int64_t horizon)
{
    if (intake->foreign_jobs > 0 && intake->foreign_jobs >= intake->same_jobs)
        return SOURCE_IS_OTHER;
    int64_t behind = intake->cluster.horizon - horizon;
    if ((behind > 0 && intake->reopened_jobs > 0) || (behind > DAY_SECONDS && intake->vanished_jobs > 0))
        return SOURCE_IS_OLDER;
    return intake->vanished_jobs > 0 && intake->same_jobs == 0 ? SOURCE_IS_OTHER : SOURCE_IS_SAME;
}

static void flush_stale(Intake *intake)
{
    for (guint i = 0; i < intake->stale->len; i++)
        ledger_mark_stale(intake->ledger, &intake->cluster, g_array_index(intake->stale, Window, i), STALE_ALL);
    for (guint i = 0; i < intake->stale_placement->len; i++)
        ledger_mark_stale(intake->ledger, &intake->cluster, g_array_index(intake->stale_placement, Window, i),
                          STALE_PLACEMENT);
    for (guint i = 0; i < intake->stale_if_irregular->len; i++)
        ledger_mark_irregular_stale(intake->ledger, &intake->cluster,
                                    g_array_index(intake->stale_if_irregular, Window, i));
    g_array_set_size(intake->stale, 0);
    g_array_set_size(intake->stale_placement, 0);
    g_array_set_size(intake->stale_if_irregular, 0);
}

static void flush_findings(Intake *intake)
{
    if (intake->unlisted_revisions > 0) {
        g_autofree char *subject = g_strdup_printf("run %" PRId64, intake->run);
        findings_add(intake->findings, finding_kind(FINDING_ROW_CHANGED), subject, (Window){0, intake->known_to}, 0,
                     "%" PRId64 " more rows changed in the source or left it; the ledger's revision table has their "
                     "earlier values",
                     intake->unlisted_revisions)
            ->severity = SEVERITY_ERROR;
    }
    ledger_add_findings(intake->ledger, &intake->cluster, SCOPE_RECORD, 0, intake->findings, intake->now);
    /* Only a read of every row shows that a bad one has been repaired. */
    (intake->read_everything ? ledger_replace_findings : ledger_add_findings)(
        intake->ledger, &intake->cluster, SCOPE_SOURCE_ROWS, 0, intake->bad_rows, intake->now);
}

void intake_flush(Intake *intake)
{
    intake_flush_account_usage(intake);
    ledger_store_sightings(intake->ledger, &intake->cluster, intake->sightings);
    flush_stale(intake);
    flush_findings(intake);
}

IntakeCounts intake_counts(const Intake *intake)
{
    return intake->counts;
}
