/* gather_read.c: the reads of a run. There are up to three: all of history, the call's window, and what is recent. */
#include "base/windows.h"
#include "cli/progress.h"
#include "cli/run/gather.h"
#include "ledger/history.h"

enum {
    LOOK_BACK_SECONDS = DAY_SECONDS,    /* how late an event or a job's end is expected to be recorded */
    STEP_LAG_SECONDS = 2 * HOUR_SECONDS /* how long after its job's end a step's record may follow */
};

static const Window NO_WINDOW = {0, 0};

static Gathering *find_gathering(const Gather *gather, const char *cluster)
{
    guint i = 0;
    while (g_array_index(gather->clusters, Gathering, i).cluster.name != cluster)
        i++;
    return &g_array_index(gather->clusters, Gathering, i);
}

static bool check_likeness(const Gather *gather, const Gathering *gathering, int64_t horizon, GError **error)
{
    SourceLikeness likeness = intake_likeness(gathering->intake, horizon);
    return likeness == SOURCE_IS_SAME ||
           gather_refuse_source(gather, gathering->cluster.name,
                                likeness == SOURCE_IS_OLDER
                                    ? "it is an older copy, which lacks jobs that the ledger has"
                                    : "its job rows are different jobs",
                                error);
}

static bool save_slice(const Gather *gather, Gathering *gathering, uint64_t key, GError **error)
{
    if (!check_likeness(gather, gathering, TIME_MAX, error))
        return false;
    gathering->bookmark.backfill_key = key;
    intake_flush(gathering->intake);
    ledger_set_bookmark(gather->ledger, &gathering->cluster, &gathering->bookmark);
    return ledger_commit(gather->ledger, error);
}

static bool take_batches(const Gather *gather, GError **error)
{
    GError *failure = NULL;
    for (;;) {
        g_autoptr(FactBatch) batch = source_next(gather->source, &failure);
        if (batch == NULL)
            break;
        Gathering *gathering = find_gathering(gather, batch->cluster);
        intake_add(gathering->intake, batch);
        gathering->bookmark.newest_key = MAX(gathering->bookmark.newest_key, batch->newest_key);
        progress_show("Reading", batch->progress);
        if (!ledger_check(gather->ledger, error))
            return false;
        if (gathering->backfilling && batch->complete_to_key != 0 &&
            !save_slice(gather, gathering, batch->complete_to_key, error))
            return false;
    }
    if (failure != NULL)
        g_propagate_error(error, failure);
    return failure == NULL;
}

/* Fills in the scope, or returns false if the cluster needs no such read. */
typedef bool (*ScopePlan)(const Gather *gather, Gathering *gathering, SourceScope *scope, GError **error);

static bool rereads_everything(const Gather *gather, const Gathering *gathering)
{
    return gather->options.full || gathering->backfilling;
}

static bool read_scopes(Gather *gather, ScopePlan plan, GError **error)
{
    g_array_set_size(gather->scopes, 0);
    for (guint i = 0; i < gather->clusters->len; i++) {
        Gathering *gathering = &g_array_index(gather->clusters, Gathering, i);
        SourceScope scope = {.cluster = gathering->cluster.name};
        if (plan(gather, gathering, &scope, error))
            g_array_append_val(gather->scopes, scope);
        else if (*error != NULL)
            return false;
    }
    if (gather->scopes->len == 0)
        return true;
    source_start(gather->source, (const SourceScope *)(void *)gather->scopes->data, gather->scopes->len);
    if (!take_batches(gather, error))
        return false;

    for (guint i = 0; i < gather->scopes->len; i++) {
        const SourceScope *scope = &g_array_index(gather->scopes, SourceScope, i);
        Gathering *gathering = find_gathering(gather, scope->cluster);
        const SourceCluster *now = gathering->in_source;
        FinishedRead read = {scope->sliced ? NO_WINDOW : scope->jobs, scope->history, now->cluster.horizon,
                             now->oldest_end, now->oldest_submit};
        /* The sliced read before this one delivered the older rows, unless it went on from an earlier run. */
        if (!scope->sliced && scope->history.from == 0 && scope->history.to == TIME_MAX && !gathering->resumed)
            read.jobs = ALL_TIME;
        intake_find_missing(gathering->intake, &read);
        if (!check_likeness(gather, gathering, now->cluster.horizon, error))
            return false;
    }
    return true;
}

/* A backfill commits as it goes, so it first makes sure that this is the database that the ledger knows. */
static bool plan_sample(const Gather *gather, Gathering *gathering, SourceScope *scope, GError **error)
{
    (void)error;
    scope->keys = gathering->keys;
    return !source_is_dump(gather->source) && gathering->backfilling && gathering->keys->len > 0;
}

static bool plan_slices(const Gather *gather, Gathering *gathering, SourceScope *scope, GError **error)
{
    if (source_is_dump(gather->source) || !rereads_everything(gather, gathering))
        return false;
    Bookmark *bookmark = &gathering->bookmark;
    gathering->resumed = gathering->backfilling && bookmark->backfill_key != 0;
    if (!gathering->resumed) {
        int64_t earliest_hour = 0;
        bookmark->backfill_horizon = gathering->in_source->cluster.horizon;
        if (!source_rolled_since(gather->source, scope->cluster, &bookmark->rollup_mark, &earliest_hour, error))
            return false;
    }
    scope->jobs = ALL_TIME;
    scope->sliced = true;
    scope->resume_after = gathering->resumed ? bookmark->backfill_key : 0;
    return true;
}

static Window whole_days(const Gather *gather, Window window)
{
    const Calendar *calendar = gather->call->calendar;
    return (Window){window.from > 0 ? calendar_period(calendar, GRAIN_DAY, window.from).from : 0,
                    window.to < TIME_MAX ? calendar_period(calendar, GRAIN_DAY, window.to - 1).to : TIME_MAX};
}

static bool plan_window(const Gather *gather, Gathering *gathering, SourceScope *scope, GError **error)
{
    (void)error;
    if (!gather->call->has_window || rereads_everything(gather, gathering) ||
        (source_is_dump(gather->source) && gathering->bookmark.backfilled))
        return false;
    scope->history = whole_days(gather, gather->call->window);
    /* A job that ended just before the window may have been counted into it, if its end was recorded late. */
    scope->jobs = (Window){MAX(0, scope->history.from - LOOK_BACK_SECONDS), scope->history.to};
    scope->keys = gathering->keys;
    /* Every read moves newest_key up, so this one must not pass over the rows in between. */
    scope->keys_above = gathering->bookmark.backfilled ? gathering->bookmark.newest_key : 0;
    return true;
}

/* With only windows read so far, just the last day is read again: it was worked out for an older horizon. */
static bool plan_last_day(const Gather *gather, const Gathering *gathering, SourceScope *scope)
{
    g_autoptr(GArray) read = ledger_read_windows(gather->ledger, &gathering->cluster);
    int64_t horizon = gathering->cluster.horizon;
    scope->jobs = whole_days(gather, (Window){MAX(0, horizon - LOOK_BACK_SECONDS), horizon + 1});
    scope->history = scope->jobs;
    return windows_overlap(read, scope->jobs);
}

static bool plan_recent(const Gather *gather, Gathering *gathering, SourceScope *scope, GError **error)
{
    Bookmark *bookmark = &gathering->bookmark;
    bool everything = rereads_everything(gather, gathering);
    if (!bookmark->backfilled && !everything)
        return plan_last_day(gather, gathering, scope);

    /* Jobs that the earlier reads of this run found open may have ended since. */
    g_array_unref(gathering->keys);
    gathering->keys = intake_keys_to_reread(gathering->intake);
    intake_forget_open_keys(gathering->intake);
    scope->jobs = ALL_TIME;
    scope->history = ALL_TIME;
    if (source_is_dump(gather->source))
        return true;

    int64_t rolled_again = TIME_MAX;
    if (!source_rolled_since(gather->source, scope->cluster, &bookmark->rollup_mark, &rolled_again, error))
        return false;
    int64_t horizon = everything ? bookmark->backfill_horizon : gathering->cluster.horizon;
    scope->jobs.from = MAX(1, MIN(horizon - STEP_LAG_SECONDS, rolled_again));
    if (!everything) {
        int64_t late_end = TIME_MAX;
        if (!source_ended_since(gather->source, scope->cluster, bookmark->newest_key, horizon, &late_end, error))
            return false;
        int64_t stored_to = ledger_usage_extent(gather->ledger, &gathering->cluster).to;
        scope->history.from = MAX(1, MIN(MIN(scope->jobs.from, horizon - LOOK_BACK_SECONDS), stored_to));
        scope->jobs.from = MIN(scope->jobs.from, late_end);
    }
    scope->keys = gathering->keys;
    scope->keys_above = bookmark->newest_key;
    return true;
}

bool gather_read(Gather *gather, GError **error)
{
    for (guint i = 0; i < gather->clusters->len; i++) {
        Gathering *gathering = &g_array_index(gather->clusters, Gathering, i);
        gathering->backfilling = !gathering->bookmark.backfilled && (!gather->call->has_window || gather->options.full);
    }
    const ScopePlan plans[] = {plan_sample, plan_slices, plan_window, plan_recent};
    for (size_t i = 0; i < G_N_ELEMENTS(plans); i++) {
        if (!read_scopes(gather, plans[i], error))
            return false;
    }
    return true;
}
