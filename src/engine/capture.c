#include "engine/capture.h"

#include "engine/recompute.h"
#include "ledger/derived/days.h"
#include "ledger/facts/captures.h"
#include "ledger/facts/clusters.h"

#include <inttypes.h>
#include <string.h>

/* In rising order of interest. */
typedef enum {
    CAPTURE_KNOWN,
    CAPTURE_NEW,
    CAPTURE_REFUSED,  /* it disagrees with an earlier one, which stands */
    CAPTURE_REPLACED, /* it is sealed, and disagrees with an earlier one that is not */
} CaptureOutcome;

/* `submit` is one of the capture's two submit times. An earlier capture stands, unless only the new one is sealed. */
static CaptureOutcome store(Ledger *ledger, const Capture *capture, int64_t submit, int64_t now)
{
    bool earlier_is_sealed = false;
    g_autoptr(GArray) earlier = ledger_find_capture(ledger, capture, submit, &earlier_is_sealed);
    bool agrees = earlier == NULL || captured_gres_equal(earlier, capture->gres);
    /* A ledger of format 1 kept no CPUs or memory, and some JSON has none. */
    if (earlier != NULL && agrees && earlier_is_sealed == capture->sealed &&
        captured_detail_count(capture->gres) > captured_detail_count(earlier)) {
        ledger_store_capture(ledger, capture, submit, now);
        return CAPTURE_KNOWN;
    }
    if (earlier != NULL && (earlier_is_sealed || !capture->sealed))
        return agrees ? CAPTURE_KNOWN : CAPTURE_REFUSED;
    ledger_store_capture(ledger, capture, submit, now);
    return agrees ? CAPTURE_NEW : CAPTURE_REPLACED;
}

/* A job that began after the horizon is placed by the run that reads it. */
static void capture_mark(Ledger *ledger, const GArray *clusters, const Capture *capture, CaptureCounts *counts)
{
    bool is_past = false;
    bool is_matched = false;
    FOR_EACH (const Cluster, cluster, clusters) {
        Window began = {capture->began[0], MIN(capture->began[1], cluster->horizon) + 1};
        if (window_seconds(began) == 0 || (capture->cluster[0] != '\0' && strcmp(capture->cluster, cluster->name) != 0))
            continue;
        ledger_mark_stale(ledger, cluster, began, STALE_PLACEMENT);
        is_past = true;
        is_matched = is_matched || ledger_has_captured_job(ledger, cluster, capture);
    }
    counts->added++;
    counts->past += is_past ? 1 : 0;
    counts->matched += is_matched ? 1 : 0;
}

static void captures_take(const EngineSettings *settings, Ledger *ledger, const GArray *captures, CaptureCounts *counts)
{
    g_autoptr(GArray) clusters = ledger_clusters(ledger);
    FOR_EACH (const Capture, capture, captures) {
        CaptureOutcome outcome = store(ledger, capture, capture->submit[0], settings->now);
        if (capture->submit[1] != capture->submit[0]) {
            CaptureOutcome second = store(ledger, capture, capture->submit[1], settings->now);
            outcome = MAX(outcome, second);
        }
        if (outcome == CAPTURE_REFUSED || outcome == CAPTURE_REPLACED)
            settings->note("job %" PRIu32 ", begun %s, was captured earlier with other GPUs; %s", capture->job_id,
                           calendar_format(settings->calendar, capture->began[0]).text,
                           outcome == CAPTURE_REFUSED ? "the earlier capture stands"
                                                      : "scontrol's own output replaces that capture");
        if (outcome == CAPTURE_NEW || outcome == CAPTURE_REPLACED)
            capture_mark(ledger, clusters, capture, counts);
    }
}

GPtrArray *captures_take_spool(const EngineSettings *settings, Ledger *ledger, CaptureCounts *counts)
{
    g_autoptr(GPtrArray) waiting = capture_spool_list(settings->ledger_path);
    GPtrArray *taken = g_ptr_array_new_with_free_func(g_free);
    for (guint i = 0; i < waiting->len; i++) {
        g_autoptr(GError) error = NULL;
        g_autoptr(GArray) captures = capture_spool_read(waiting->pdata[i], &error);
        if (captures == NULL) {
            settings->note("cannot take waiting captures: %s", error->message);
            continue;
        }
        captures_take(settings, ledger, captures, counts);
        g_ptr_array_add(taken, g_strdup(waiting->pdata[i]));
    }
    return taken;
}

bool engine_capture(const EngineSettings *settings, const GArray *captures, CaptureCounts *counts, GError **error)
{
    g_autoptr(GError) refusal = NULL;
    g_autoptr(Ledger) ledger = ledger_open(settings->ledger_path, LEDGER_CAPTURE, &refusal);
    *counts = (CaptureCounts){.deferred = g_error_matches(refusal, GPULEDGER_ERROR, ERROR_BUSY)};
    if (counts->deferred)
        return captures->len == 0 || capture_spool_write(settings->ledger_path, captures, error);
    if (ledger == NULL) {
        g_propagate_error(error, g_steal_pointer(&refusal));
        return false;
    }
    if (!freeze_old_periods(ledger, &settings->terms, error))
        return false;
    seal_old_periods(ledger, settings->now);
    g_autoptr(GPtrArray) spooled = captures_take_spool(settings, ledger, counts);
    captures_take(settings, ledger, captures, counts);
    if ((counts->past > 0 && !recompute_ledger(settings, ledger, error)) || !ledger_commit(ledger, error))
        return false;
    capture_spool_remove(spooled);
    return true;
}
