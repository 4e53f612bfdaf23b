#include "cli/capture/capture_intake.h"

#include "ledger/captures.h"
#include "ledger/days.h"

#include <inttypes.h>
#include <string.h>

/* A job that began after the horizon is placed by the run that reads it. */
static void capture_mark(Ledger *ledger, const GArray *clusters, const Capture *capture, CaptureTally *tally)
{
    bool is_past = false;
    bool is_matched = false;
    for (guint i = 0; i < clusters->len; i++) {
        const Cluster *cluster = &g_array_index(clusters, Cluster, i);
        Window began = {capture->began[0], MIN(capture->began[1], cluster->horizon) + 1};
        if (window_seconds(began) == 0 || (capture->cluster[0] != '\0' && strcmp(capture->cluster, cluster->name) != 0))
            continue;
        ledger_mark_stale(ledger, cluster, began, STALE_PLACEMENT);
        is_past = true;
        is_matched = is_matched || ledger_has_captured_job(ledger, cluster, capture);
    }
    tally->added++;
    tally->past += is_past ? 1 : 0;
    tally->matched += is_matched ? 1 : 0;
}

void captures_take(const Invocation *call, Ledger *ledger, const GArray *captures, CaptureTally *tally)
{
    g_autoptr(GArray) clusters = ledger_clusters(ledger);
    for (guint i = 0; i < captures->len; i++) {
        const Capture *capture = &g_array_index(captures, Capture, i);
        CaptureOutcome outcome = ledger_store_capture(ledger, capture, call->now);
        if (outcome == CAPTURE_REFUSED || outcome == CAPTURE_REPLACED)
            cli_note("job %" PRIu32 ", begun %s, was captured earlier with other GPUs; %s", capture->job_id,
                     calendar_format(call->calendar, capture->began[0]).text,
                     outcome == CAPTURE_REFUSED ? "the earlier capture stands"
                                                : "scontrol's own output replaces that capture");
        if (outcome == CAPTURE_NEW || outcome == CAPTURE_REPLACED)
            capture_mark(ledger, clusters, capture, tally);
    }
}

GPtrArray *captures_take_spool(const Invocation *call, Ledger *ledger, CaptureTally *tally)
{
    CaptureTally unwanted = {0};
    g_autoptr(GPtrArray) waiting = capture_spool_list(call->config->ledger);
    GPtrArray *taken = g_ptr_array_new_with_free_func(g_free);
    for (guint i = 0; i < waiting->len; i++) {
        g_autoptr(GError) error = NULL;
        g_autoptr(GArray) captures = capture_spool_read(waiting->pdata[i], &error);
        if (captures == NULL) {
            cli_note("cannot take waiting captures: %s", error->message);
            continue;
        }
        captures_take(call, ledger, captures, tally != NULL ? tally : &unwanted);
        g_ptr_array_add(taken, g_strdup(waiting->pdata[i]));
    }
    return taken;
}
