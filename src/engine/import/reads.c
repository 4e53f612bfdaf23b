/* reads.c: decides which rows a run asks the source for. It first reads the ranges of job keys whose checksums have
 * changed, which for a backfill is all of them. Then it reads, in one snapshot, the window that was asked for, the days
 * whose checksums have changed, and whatever is recent. Archives come last. */
#include "base/windows.h"
#include "engine/cluster_match.h"
#include "engine/import/archived.h"
#include "engine/import/listed.h"
#include "ledger/facts/checksums.h"
#include "ledger/facts/events.h"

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

/* Judges by the rows so far. A copy of a database keeps its creation time, whatever then becomes of it. */
static bool check_same_database(const Reads *reads, const Import *import)
{
    if (import->other_jobs == 0 || import->other_jobs < import->same_jobs || reads->options->accept_database)
        return true;
    return refuse_source(import->settings, reads->source, import->cluster.name, "its job rows are different jobs",
                         reads->error);
}

/* A first backfill saves its work as it goes. */
static bool commit_backfill(const Reads *reads, Import *import, const FactBatch *batch)
{
    import->rows_since_commit += batch->outcome == RANGE_READ ? batch->range.rows : 0;
    if (import->was_backfilled || batch->outcome != RANGE_READ || import->rows_since_commit < BATCH_ROW_LIMIT)
        return true;
    import->rows_since_commit = 0;
    import_flush(import);
    return check_same_database(reads, import) && ledger_commit(import->ledger, reads->error);
}

static bool take_batches(const Reads *reads)
{
    for (;;) {
        g_autoptr(FactBatch) batch = source_next(reads->source, reads->error);
        if (batch == NULL)
            return *reads->error == NULL;
        Import *import = import_of(reads, batch->cluster);
        import_add(import, batch);
        import->settings->progress("Reading", batch->progress);
        if (!ledger_check(import->ledger, reads->error) || !commit_backfill(reads, import, batch))
            return false;
    }
}

static void find_missing(Import *import, const SourceScope *scope)
{
    if (scope->ranges == NULL && window_seconds(scope->jobs) > 0 && import->last_earlier_id > 0) {
        g_autoptr(GArray) ids = ledger_job_ids_in(import->ledger, &import->cluster, scope->jobs);
        import_find_missing_jobs(import, ids, scope->jobs.from);
    }
    if (window_seconds(scope->history) > 0) {
        import_find_missing_events(import, scope->history);
        import_find_missing_usage(import, scope->history);
    }
    import->has_no_jobs = false;
}

/* Appends the SourceScope elements that the cluster needs. Returns false if the source fails. */
typedef bool (*ReadPlan)(const Reads *reads, Import *import, GArray *scopes);

static bool read_by_plan(const Reads *reads, ReadPlan plan)
{
    g_autoptr(GArray) scopes = g_array_new(FALSE, FALSE, sizeof(SourceScope));
    FOR_EACH_POINTER (Import, import, reads->imports) {
        if (!plan(reads, import, scopes))
            return false;
    }
    if (scopes->len == 0)
        return true;
    source_start(reads->source, &g_array_index(scopes, SourceScope, 0), scopes->len);
    if (!take_batches(reads))
        return false;
    FOR_EACH (const SourceScope, scope, scopes) {
        Import *import = import_of(reads, scope->cluster);
        find_missing(import, scope);
        if (!check_same_database(reads, import))
            return false;
    }
    return true;
}

static void add_scope(GArray *scopes, const Import *import, SourceScope scope)
{
    scope.cluster = import->cluster.name;
    g_array_append_val(scopes, scope);
}

static bool plan_ranges(const Reads *reads, Import *import, GArray *scopes)
{
    if (reads->can_seek && import->reads_history) {
        import_choose_ranges(import);
        add_scope(scopes, import, (SourceScope){.jobs = ALL_TIME, .ranges = import->ranges});
    }
    return true;
}

/* A restore or an edit seldom stops at the ranges whose turn it is. */
static bool plan_other_ranges(G_GNUC_UNUSED const Reads *reads, Import *import, GArray *scopes)
{
    if (import->other_ranges != NULL && import->other_ranges->len > 0 && import_is_surprised(import))
        add_scope(scopes, import, (SourceScope){.jobs = ALL_TIME, .ranges = import->other_ranges});
    return true;
}

static SourceScope scope_of_window(const Import *import, Window window)
{
    const Calendar *calendar = import->settings->calendar;
    Window days = {window.from > 0 ? calendar_period(calendar, GRAIN_DAY, window.from).from : 0,
                   window.to < TIME_MAX ? calendar_period(calendar, GRAIN_DAY, window.to - 1).to : TIME_MAX};
    /* A job that ended just before the window may have been counted into it, if its end was recorded late. */
    return (SourceScope){.jobs = {MAX(0, days.from - LOOK_BACK_SECONDS), days.to}, .history = days};
}

/* For a ledger that has only read windows. It reads its last day again, since that was worked out for an older horizon,
 * and goes back to the events that were open, since they may have ended before the window. */
static void plan_windows(const Reads *reads, Import *import, GArray *scopes)
{
    g_autoptr(GArray) read = ledger_windows(import->ledger, &import->cluster, WINDOWS_READ);
    int64_t horizon = import->cluster.horizon;
    bool lacks_rows = import->cluster.migrated || import->begins_cpu_jobs;
    windows_clip(read, (Window){lacks_rows ? 0 : horizon - LOOK_BACK_SECONDS, horizon + 1});
    windows_add(read, *reads->options->window);
    FOR_EACH (const Window, window, read) {
        SourceScope scope = scope_of_window(import, *window);
        scope.keys = import->keys;
        scope.accounts = true;
        g_autoptr(GArray) events = ledger_events(import->ledger, &import->cluster, scope.history);
        FOR_EACH (const EventRow, event, events)
            scope.history.from =
                MIN(scope.history.from, event->end == 0 && event->node != NULL ? event->start : TIME_MAX);
        add_scope(scopes, import, scope);
    }
}

static bool plan_recent(const Reads *reads, Import *import, GArray *scopes)
{
    g_autoptr(GArray) today = source_day_checksums(reads->source, import->cluster.name, reads->error);
    if (today == NULL)
        return false;
    g_autoptr(GArray) history = import_changed_history(import, today);
    windows_add(history, (Window){MAX(0, import->recent_from - LOOK_BACK_SECONDS), TIME_MAX});
    FOR_EACH (const Window, window, history)
        add_scope(scopes, import, (SourceScope){.history = *window});
    Window jobs = {MAX(1, import->recent_from - STEP_LAG_SECONDS), TIME_MAX};
    add_scope(scopes, import, (SourceScope){.jobs = jobs, .keys = import->keys, .accounts = true});
    if (reads->options->window != NULL && !import->rereads_all)
        add_scope(scopes, import, scope_of_window(import, *reads->options->window));
    return true;
}

static bool plan_snapshot(const Reads *reads, Import *import, GArray *scopes)
{
    /* Jobs that the read of ranges found open may have ended since. */
    import->keys = ledger_unsettled_keys(import->ledger, &import->cluster, SAMPLE_JOBS);
    g_array_sort(import->keys, compare_uint64);
    if (!import->reads_history) {
        plan_windows(reads, import, scopes);
        return true;
    }
    ledger_clear_open_keys(import->ledger, &import->cluster);
    if (reads->can_seek)
        return plan_recent(reads, import, scopes);
    add_scope(scopes, import, (SourceScope){.jobs = ALL_TIME, .history = ALL_TIME, .accounts = true});
    return true;
}

static void begin_import(const Reads *reads, Import *import)
{
    const RunOptions *options = reads->options;
    import->reads_history = import->was_backfilled || options->window == NULL || options->full;
    import_begin_cpu_jobs(import);
    /* Checksums say that the ledger has what the server has, which need not hold once it has read anything else. */
    import->rereads_all = options->full || import->cluster.migrated || !reads->can_seek || !import->reads_history ||
                          import->involves_listing || import->begins_cpu_jobs;
    if (import->rereads_all) {
        ledger_forget_key_ranges(import->ledger, &import->cluster);
        ledger_forget_day_checksums(import->ledger, &import->cluster, ALL_TIME);
    }
}

bool imports_read(const GPtrArray *imports, Source *source, const RunOptions *options, GError **error)
{
    const Reads reads = {imports, source, source_abilities(source).can_seek, options, error};
    FOR_EACH_POINTER (Import, import, imports)
        begin_import(&reads, import);
    if (!read_by_plan(&reads, plan_ranges) || !read_by_plan(&reads, plan_snapshot) ||
        !read_by_plan(&reads, plan_other_ranges) || !imports_read_archives(imports, source, options->full, error))
        return false;
    FOR_EACH_POINTER (Import, import, imports) {
        import_settle_missing_jobs(import);
        import_settle_missing_events(import);
        import_take_over(import, options);
        import_flush(import);
    }
    return true;
}
