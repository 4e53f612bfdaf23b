/* reads.c: decides which rows a run asks the source for. It reads up to four times: a sample, all of history, the
 * window that was asked for, and whatever is recent. */
#include "base/windows.h"
#include "engine/import/import.h"
#include "ledger/facts/job_rows.h"
#include "ledger/facts/slurm_usage.h"

enum {
    LOOK_BACK_SECONDS = DAY_SECONDS,     /* how late an event or a job's end is expected to be recorded */
    STEP_LAG_SECONDS = 2 * HOUR_SECONDS, /* how long after its job's end a step's record may follow */
    SAMPLE_JOBS = 20,                    /* read again each time, to see that it is still the same database */
};

typedef struct {
    const GPtrArray *imports;
    Source *source;
    bool can_seek;
    const RunOptions *options;
    GError **error;
} Reads;

static Import *import_of(const Reads *reads, const char *cluster)
{
    guint i = 0;
    while (((Import *)reads->imports->pdata[i])->cluster.name != cluster)
        i++;
    return reads->imports->pdata[i];
}

bool refuse_source(const EngineSettings *settings, const Source *source, const char *cluster, const char *reason,
                   GError **error)
{
    return error_set(error, ERROR_SOURCE,
                     "%s is not the database that the ledger %s was built from: for cluster %s, %s\n"
                     "hint: point `source` at the right database, or give this one a `ledger` of its own",
                     source_description(source), settings->ledger_path, cluster, reason);
}

/* Judges by the rows so far. `horizon` is the source's. */
static bool check_same_database(const Reads *reads, const Import *import, int64_t horizon)
{
    int64_t behind = import->cluster.horizon - horizon;
    bool has_other_jobs = import->other_jobs > 0 && import->other_jobs >= import->same_jobs;
    bool is_older = (behind > 0 && import->reopened_jobs > 0) || (behind > DAY_SECONDS && import->vanished_jobs > 0);
    bool has_none_of_ours = import->vanished_jobs > 0 && import->same_jobs == 0;
    if (!has_other_jobs && !is_older && !has_none_of_ours)
        return true;
    return refuse_source(import->settings, reads->source, import->cluster.name,
                         is_older && !has_other_jobs ? "it is an older copy, which lacks jobs that the ledger has"
                                                     : "its job rows are different jobs",
                         reads->error);
}

static bool commit_slice(const Reads *reads, Import *import, uint64_t last_key)
{
    if (!check_same_database(reads, import, TIME_MAX))
        return false;
    import->bookmark.backfill_key = last_key;
    import_flush(import);
    ledger_set_bookmark(import->ledger, &import->cluster, &import->bookmark);
    return ledger_commit(import->ledger, reads->error);
}

static bool take_batches(const Reads *reads)
{
    for (;;) {
        g_autoptr(FactBatch) batch = source_next(reads->source, reads->error);
        if (batch == NULL)
            return *reads->error == NULL;
        Import *import = import_of(reads, batch->cluster);
        import_add(import, batch);
        import->bookmark.newest_key = MAX(import->bookmark.newest_key, batch->newest_key);
        import->settings->progress("Reading", batch->progress);
        if (!ledger_check(import->ledger, reads->error) || (import->backfilling && batch->complete_to_key != 0 &&
                                                            !commit_slice(reads, import, batch->complete_to_key)))
            return false;
    }
}

/* Fills in the scope. Returns false if the cluster needs no such read, or with the error set if the source fails. */
typedef bool (*ReadPlan)(const Reads *reads, Import *import, SourceScope *scope);

static bool read_by_plan(const Reads *reads, ReadPlan plan)
{
    size_t count = 0;
    g_autofree SourceScope *scopes = g_new(SourceScope, reads->imports->len);
    FOR_EACH_POINTER (Import, import, reads->imports) {
        scopes[count] = (SourceScope){.cluster = import->cluster.name};
        count += plan(reads, import, &scopes[count]);
        if (*reads->error != NULL)
            return false;
    }
    if (count == 0)
        return true;
    source_start(reads->source, scopes, count);
    if (!take_batches(reads))
        return false;

    for (const SourceScope *scope = scopes; scope < scopes + count; scope++) {
        Import *import = import_of(reads, scope->cluster);
        FinishedRead read = {scope->sliced ? NO_TIME : scope->jobs, scope->history};
        /* All of history is read last, after the slices. So by now every job row has come, unless some of the slices
         * were read by an earlier run. */
        if (!scope->sliced && scope->history.from == 0 && scope->history.to == TIME_MAX && !import->resumed)
            read.jobs = ALL_TIME;
        import_find_missing(import, read);
        if (!check_same_database(reads, import, import->in_source->cluster.horizon))
            return false;
    }
    return true;
}

static void choose_keys(Import *import)
{
    g_clear_pointer(&import->keys, g_array_unref);
    import->keys = ledger_unsettled_keys(import->ledger, &import->cluster, SAMPLE_JOBS);
    g_array_sort(import->keys, compare_uint64);
}

static bool reads_everything(const Reads *reads, const Import *import)
{
    return reads->options->full || import->backfilling;
}

/* A backfill commits as it goes, so it first makes sure that this is the database that the ledger knows. */
static bool plan_sample(const Reads *reads, Import *import, SourceScope *scope)
{
    scope->keys = import->keys;
    return reads->can_seek && import->backfilling && import->keys->len > 0;
}

static bool plan_slices(const Reads *reads, Import *import, SourceScope *scope)
{
    if (!reads->can_seek || !reads_everything(reads, import))
        return false;
    Bookmark *bookmark = &import->bookmark;
    import->resumed = import->backfilling && bookmark->backfill_key != 0;
    scope->jobs = ALL_TIME;
    scope->sliced = true;
    scope->resume_after = import->resumed ? bookmark->backfill_key : 0;
    if (import->resumed)
        return true;
    bookmark->backfill_horizon = import->in_source->cluster.horizon;
    return source_rolled_since(reads->source, scope->cluster, &bookmark->rollup_mark, &(int64_t){0}, reads->error);
}

static Window whole_days(const Import *import, Window window)
{
    const Calendar *calendar = import->settings->calendar;
    return (Window){window.from > 0 ? calendar_period(calendar, GRAIN_DAY, window.from).from : 0,
                    window.to < TIME_MAX ? calendar_period(calendar, GRAIN_DAY, window.to - 1).to : TIME_MAX};
}

static bool plan_window(const Reads *reads, Import *import, SourceScope *scope)
{
    if (reads->options->window == NULL || reads_everything(reads, import) ||
        (!reads->can_seek && import->bookmark.backfilled))
        return false;
    scope->history = whole_days(import, *reads->options->window);
    /* A job that ended just before the window may have been counted into it, if its end was recorded late. */
    scope->jobs = (Window){MAX(0, scope->history.from - LOOK_BACK_SECONDS), scope->history.to};
    scope->keys = import->keys;
    /* Every read moves newest_key up, so this one must not pass over the rows in between. */
    scope->keys_above = import->bookmark.backfilled ? import->bookmark.newest_key : 0;
    return true;
}

/* A ledger that has only read windows reads its last day again, since that was worked out for an older horizon. */
static bool plan_last_day(const Import *import, SourceScope *scope)
{
    g_autoptr(GArray) read = ledger_read_windows(import->ledger, &import->cluster);
    int64_t horizon = import->cluster.horizon;
    scope->jobs = whole_days(import, (Window){MAX(0, horizon - LOOK_BACK_SECONDS), horizon + 1});
    scope->history = scope->jobs;
    return windows_overlap(read, scope->jobs);
}

static bool plan_recent(const Reads *reads, Import *import, SourceScope *scope)
{
    Bookmark *bookmark = &import->bookmark;
    bool everything = reads_everything(reads, import);
    if (!bookmark->backfilled && !everything)
        return plan_last_day(import, scope);

    /* Jobs that the earlier reads of this run found open may have ended since. This read finds all open ones anew. */
    choose_keys(import);
    ledger_clear_open_keys(import->ledger, &import->cluster);
    scope->jobs = ALL_TIME;
    scope->history = ALL_TIME;
    if (!reads->can_seek)
        return true;

    int64_t rolled_again = TIME_MAX;
    if (!source_rolled_since(reads->source, scope->cluster, &bookmark->rollup_mark, &rolled_again, reads->error))
        return false;
    int64_t horizon = everything ? bookmark->backfill_horizon : import->cluster.horizon;
    scope->jobs.from = MAX(1, MIN(horizon - STEP_LAG_SECONDS, rolled_again));
    if (!everything) {
        int64_t late_end = TIME_MAX;
        if (!source_ended_since(reads->source, scope->cluster, bookmark->newest_key, horizon, &late_end, reads->error))
            return false;
        int64_t stored_to = ledger_usage_extent(import->ledger, &import->cluster).to;
        scope->history.from = MAX(1, MIN(MIN(scope->jobs.from, horizon - LOOK_BACK_SECONDS), stored_to));
        scope->jobs.from = MIN(scope->jobs.from, late_end);
    }
    scope->keys = import->keys;
    scope->keys_above = bookmark->newest_key;
    return true;
}

bool imports_read(const GPtrArray *imports, Source *source, const RunOptions *options, GError **error)
{
    const Reads reads = {imports, source, source_abilities(source).can_seek, options, error};
    FOR_EACH_POINTER (Import, import, imports) {
        import->backfilling = !import->bookmark.backfilled && (options->window == NULL || options->full);
        choose_keys(import);
    }
    return read_by_plan(&reads, plan_sample) && read_by_plan(&reads, plan_slices) &&
           read_by_plan(&reads, plan_window) && read_by_plan(&reads, plan_recent);
}
