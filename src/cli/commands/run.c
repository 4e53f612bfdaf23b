#include "cli/capture/capture_intake.h"
#include "cli/progress.h"
#include "cli/run/checks.h"
#include "cli/run/metrics.h"
#include "cli/run/refresh.h"
#include "cli/run/run_summary.h"
#include "ledger/findings.h"
#include "ledger/runs.h"

#include <signal.h>

static gboolean full;
static gboolean quiet;
static gboolean correct_inventory;

static const GOptionEntry OPTIONS[] = {
    {"full", 0, 0, G_OPTION_ARG_NONE, &full, "Read every row again, to find changes to old ones", NULL},
    {"quiet", 'q', 0, G_OPTION_ARG_NONE, &quiet, "Print only new findings that call for action", NULL},
    {"correct-inventory", 0, 0, G_OPTION_ARG_NONE, &correct_inventory,
     "The inventory mends a mistake in the last one, and is no change of hardware", NULL},
    {0},
};

static bool is_ordinary_night(const Gather *gather)
{
    for (guint i = 0; i < gather->clusters->len; i++) {
        const Gathering *gathering = &g_array_index(gather->clusters, Gathering, i);
        if (!gathering->bookmark.backfilled || gathering->has_stale_days)
            return false;
    }
    return gather->clusters->len > 0 && !gather->options.full && !gather->call->has_window;
}

/* Only the first cluster's jobs, and not after missed nights: either would add a week of jobs to the peak memory. */
static void start_preload(Gather *gather)
{
    Gathering *first = &g_array_index(gather->clusters, Gathering, 0);
    int64_t new_seconds = first->in_source->cluster.horizon - first->cluster.horizon;
    if (first->cluster.horizon > 0 && new_seconds > 0 && new_seconds < 2 * (int64_t)DAY_SECONDS)
        first->preload = refresh_preload(gather->ledger, &first->cluster);
}

static bool work_out_figures(const Gather *gather, GError **error)
{
    const Invocation *call = gather->call;
    for (guint i = 0; i < gather->clusters->len; i++) {
        Gathering *gathering = &g_array_index(gather->clusters, Gathering, i);
        /* With no figures to keep showing meanwhile, each finished stretch may as well be kept. */
        bool in_stages = gathering->covered_to == 0 || gathering->has_stale_days;
        if (!refresh_cluster(call, gather->ledger, &gathering->cluster, in_stages, gathering->preload, error))
            return false;
        g_clear_pointer(&gathering->preload, preload_free);
        check_cluster(gather->ledger, &gathering->cluster, call);
        IntakeCounts counts = intake_counts(gathering->intake);
        ledger_record_run_cluster(gather->ledger, gather->run, &gathering->cluster, &counts);
    }
    ledger_touch_findings(gather->ledger, call->now);
    /* A capture or a new time zone can leave days stale in clusters that this run did not read. */
    return refresh_ledger(call, gather->ledger, error);
}

static bool store_figures(const Gather *gather, GError **error)
{
    g_autoptr(GPtrArray) spooled = captures_take_spool(gather->call, gather->ledger, NULL);
    if (!work_out_figures(gather, error) || !ledger_commit(gather->ledger, error))
        return false;
    capture_spool_remove(spooled);
    return true;
}

static ExitCode run(const Invocation *call, GError **error)
{
    if (!call->config->has_source) {
        error_set(error, ERROR_INPUT, "%s names no source\nhint: add `source:` with a socket, a host or a dump",
                  call->config->path);
        return EXIT_WITH_ERROR;
    }
    /* A server that goes away is an error to report, not a reason to die. */
    (void)signal(SIGPIPE, SIG_IGN);
    g_autoptr(Ledger) ledger = ledger_open(call->config->ledger, LEDGER_RUN, error);
    if (ledger == NULL)
        return EXIT_WITH_ERROR;

    progress_enable(!quiet);
    g_autoptr(Gather) gather = gather_begin(call, (GatherOptions){full, correct_inventory}, ledger, error);
    if (gather != NULL && is_ordinary_night(gather))
        start_preload(gather);
    bool stored =
        gather != NULL && gather_read(gather, error) && gather_finish(gather, error) && store_figures(gather, error);
    progress_clear();
    bool needs_attention = false;
    if (!stored || !run_summary_print(gather, quiet, &needs_attention, error))
        return EXIT_WITH_ERROR;

    /* Only once they have been printed, so that a run which dies in between tells of them next time. */
    ledger_findings_announced(ledger);
    if (!ledger_commit(ledger, error) || (call->config->metrics_file != NULL && !metrics_write(call, ledger, error)))
        return EXIT_WITH_ERROR;
    return needs_attention ? EXIT_ATTENTION : EXIT_DONE;
}

const Command command_run = {
    .name = "run",
    .summary = "Read slurmdbd's database, place the GPUs, store and reconcile",
    .examples = "Alone, it reads all of history the first time, and then goes on from the last run.\n\n"
                "Examples:\n"
                "  gpuledger run --quiet            nightly, from cron\n"
                "  gpuledger run --period 2026-03   read that month, or read it again\n"
                "  gpuledger run --full             read everything again\n",
    .common = TAKES_WINDOW | TAKES_CLUSTER,
    .options = OPTIONS,
    .run = run,
};
