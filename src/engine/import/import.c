#include "engine/import/import.h"

#include "base/windows.h"
#include "ledger/audit/findings.h"
#include "ledger/audit/runs.h"
#include "ledger/derived/days.h"
#include "ledger/facts/checksums.h"
#include "ledger/facts/slurm_usage.h"

#include <inttypes.h>

/* One edit of the source can touch millions of rows. Past this many, one finding stands for the rest. */
enum { LISTED_REVISION_LIMIT = 200 };

Import *import_new(const EngineSettings *settings, Ledger *ledger, int64_t run, const SourceCluster *in_source)
{
    Cluster cluster = ledger_add_cluster(ledger, &in_source->cluster);
    g_autoptr(GArray) covered = ledger_windows(ledger, &cluster, WINDOWS_COVERED);
    g_autoptr(GArray) read = ledger_windows(ledger, &cluster, WINDOWS_READ);
    g_autoptr(GArray) listed = ledger_windows(ledger, &cluster, WINDOWS_LISTED);
    bool follows_listing = cluster.created == 0 || (listed->len > 0 && windows_extent(listed).to >= cluster.horizon);
    cluster.created = cluster.created != 0 ? cluster.created : in_source->cluster.created;
    Import *import = g_new(Import, 1);
    *import = (Import){
        .settings = settings,
        .ledger = ledger,
        .run = run,
        .in_source = in_source,
        .cluster = cluster,
        .covered_to = windows_extent(covered).to,
        .was_backfilled = read->len == 1 && window_seconds(windows_extent(read)) == TIME_MAX,
        .recent_from = MIN(in_source->cluster.horizon, cluster.horizon != 0 ? cluster.horizon : TIME_MAX),
        .stale = windows_new(NO_TIME),
        .stale_placement = windows_new(NO_TIME),
        .stale_if_differing = windows_new(NO_TIME),
        .listed_now = windows_new(NO_TIME),
        .findings = findings_new(),
        .bad_rows = findings_new(),
        .single_node_jobs = single_node_jobs_new(),
        .account_usage = g_array_new(FALSE, FALSE, sizeof(AccountUsageRow)),
        .last_earlier_id = ledger_last_job_id(ledger),
        .missing_jobs = g_array_new(FALSE, FALSE, sizeof(MissingJob)),
        .missing_events = g_array_new(FALSE, FALSE, sizeof(EventRow)),
        .missing_reservations = g_array_new(FALSE, FALSE, sizeof(ReservationRow)),
        .earlier_open_keys = ledger_open_keys(ledger, &cluster),
        .is_restored = cluster.created != in_source->cluster.created && in_source->cluster.created != 0,
        .has_listed_jobs = listed->len > 0,
        .involves_listing = follows_listing && listed->len > 0,
        .has_no_sums = !ledger_has_slurm_usage(ledger, &cluster),
        .largest_key = ledger_largest_job_key(ledger, &cluster),
        .batch_jobs = g_array_new(FALSE, FALSE, sizeof(KeyedJobId)),
    };
    import->delivered = g_malloc0((gsize)(import->last_earlier_id / 8 + 1));
    import->has_no_jobs = import->largest_key == INT64_MIN && cluster.horizon == 0;
    return import;
}

void import_free(Import *import)
{
    GArray *arrays[] = {import->keys,
                        import->stale,
                        import->stale_placement,
                        import->stale_if_differing,
                        import->listed_now,
                        import->account_usage,
                        import->batch_jobs,
                        import->ranges,
                        import->other_ranges,
                        import->missing_jobs,
                        import->missing_events,
                        import->missing_reservations,
                        import->earlier_open_keys};
    for (size_t i = 0; i < G_N_ELEMENTS(arrays); i++)
        g_clear_pointer(&arrays[i], g_array_unref);
    g_ptr_array_unref(import->findings);
    g_ptr_array_unref(import->bad_rows);
    g_hash_table_unref(import->single_node_jobs);
    g_free(import->delivered);
    g_free(import);
}

void import_mark(Import *import, GArray *set, Window window)
{
    /* Whole quarters of an hour keep the set small, and every zone's midnight is on one. */
    const int64_t quarter = HOUR_SECONDS / 4;
    int64_t last = MAX(window.from, MIN(window.to, import->cluster.horizon) - 1);
    windows_add(set, (Window){window.from - window.from % quarter, last - last % quarter + quarter});
}

bool import_keep_revision(Import *import, const char *subject, const char *earlier_values)
{
    ledger_add_revision(import->ledger, &import->cluster, subject, earlier_values, import->settings->now);
    if (import->findings->len < LISTED_REVISION_LIMIT)
        return true;
    import->unlisted_revisions++;
    return false;
}

void import_count_rows(Import *import, const FactBatch *batch)
{
    import->counts.jobs_read += batch->jobs->len;
    import->counts.steps_read += batch->steps->len;
    import->counts.events_read += batch->events->len + batch->reservations->len;
    import->counts.usage_read += batch->usage->len + batch->account_usage->len;
}

void import_add(Import *import, const FactBatch *batch)
{
    import_count_rows(import, batch);
    import_jobs(import, batch->jobs);
    import_steps(import, batch->steps);
    import_suspensions(import, batch->suspensions);
    import_events(import, batch->events);
    import_reservations(import, batch->reservations);
    import_accounts(import, batch);
    import_usage(import, batch);
    FOR_EACH (const uint64_t, key, batch->open_keys)
        ledger_add_open_key(import->ledger, &import->cluster, *key);
    FOR_EACH_POINTER (const Finding, finding, batch->findings)
        findings_add(import->bad_rows, finding_kind_named(finding->id), finding->subject, finding->window,
                     finding->amount, "%s", finding->message);
    /* A day with a bad row is read each night, so that its finding holds until the row is mended. */
    FOR_EACH_POINTER (const Finding, finding, batch->findings)
        ledger_forget_day_checksums(import->ledger, &import->cluster,
                                    (Window){finding->window.from - DAY_SECONDS + 1, finding->window.to});
    if (batch->outcome != RANGE_NONE)
        import_finish_range(import, batch);
}

bool import_has_delivered(const Import *import, int64_t id)
{
    return id < 0 || id > import->last_earlier_id || (import->delivered[id / 8] & (1U << (id % 8))) != 0;
}

void import_mark_delivered(Import *import, int64_t id)
{
    if (!import_has_delivered(import, id))
        import->delivered[id / 8] |= (guint8)(1U << (id % 8));
}

static void flush_stale(Import *import)
{
    for (guint i = 0; i < import->stale->len; i++)
        ledger_mark_stale(import->ledger, &import->cluster, g_array_index(import->stale, Window, i), STALE_ALL);
    for (guint i = 0; i < import->stale_placement->len; i++)
        ledger_mark_stale(import->ledger, &import->cluster, g_array_index(import->stale_placement, Window, i),
                          STALE_PLACEMENT);
    FOR_EACH (const Window, part, import->stale_if_differing)
        ledger_mark_differing_stale(import->ledger, &import->cluster, *part);
    g_array_set_size(import->stale, 0);
    g_array_set_size(import->stale_placement, 0);
    g_array_set_size(import->stale_if_differing, 0);
}

static void flush_findings(Import *import)
{
    if (import->unlisted_revisions > 0) {
        g_autofree char *subject = g_strdup_printf("run %" PRId64, import->run);
        Finding *finding =
            findings_add(import->findings, finding_kind(FINDING_ROW_CHANGED), subject, (Window){0, import->covered_to},
                         0, "%s changed in the source or left it; the ledger's revision table has the earlier values",
                         text_count(import->unlisted_revisions, "more row").text);
        finding_advise(finding, NULL);
        finding->severity = SEVERITY_ERROR;
    }
    ledger_add_findings(import->ledger, &import->cluster, SCOPE_RECORD, 0, import->findings, import->settings->now);
    /* A run on a window does not show that a bad row outside it has been mended. */
    (import->reads_history ? ledger_replace_findings : ledger_add_findings)(
        import->ledger, &import->cluster, SCOPE_SOURCE_ROWS, 0, import->bad_rows, import->settings->now);
}

void import_flush(Import *import)
{
    import_flush_account_usage(import);
    import_flush_observed_capacity(import);
    import_flush_cpu_jobs(import);
    flush_stale(import);
    flush_findings(import);
}
