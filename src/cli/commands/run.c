#include "engine/run.h"
#include "cli/command.h"
#include "cli/progress.h"
#include "report/metrics.h"
#include "report/run_summary.h"

#include <signal.h>

static char **sacct_files;
static char *dump;
static gboolean full;
static gboolean accept_database;
static gboolean quiet;
static gboolean correct_inventory;

static const GOptionEntry OPTIONS[] = {
    {"sacct", 0, 0, G_OPTION_ARG_FILENAME_ARRAY, (void *)&sacct_files,
     "Read this saved output of sacct or sacctmgr; may be repeated", "FILE"},
    {"dump", 0, 0, G_OPTION_ARG_FILENAME, (void *)&dump, "Read this dump of slurmdbd's database", "FILE"},
    {"full", 0, 0, G_OPTION_ARG_NONE, &full, "Read every row, and work every figure out, again", NULL},
    {"accept-database", 0, 0, G_OPTION_ARG_NONE, &accept_database,
     "Go on with a database that takes the place of the ledger's, though nothing in it shows that", NULL},
    {"quiet", 'q', 0, G_OPTION_ARG_NONE, &quiet, "Print only new findings that call for action", NULL},
    {"correct-inventory", 0, 0, G_OPTION_ARG_NONE, &correct_inventory,
     "The inventory's latest change mended a mistake, and was no change of hardware", NULL},
    {0},
};

/* --sacct and --dump take the place of the configured source. `listings` gets SavedListing elements. */
static bool choose_source(const Config *config, GArray *listings, SourceSettings *source, GError **error)
{
    *source = config->source;
    if (sacct_files != NULL && dump != NULL)
        return error_set(error, ERROR_INPUT, "--sacct cannot go with --dump\nhint: run once with each");
    if (sacct_files == NULL && dump == NULL)
        return config->has_source ||
               error_set(
                   error, ERROR_INPUT,
                   "%s names no source\nhint: pass --sacct FILE or --dump FILE, or add `source:` to the configuration",
                   config->path != NULL ? config->path : "the command");
    for (char **file = sacct_files; file != NULL && *file != NULL; file++)
        g_array_append_vals(listings, &(SavedListing){*file, NULL}, 1);
    source->listings = (void *)listings->data;
    source->listing_count = listings->len;
    source->command = NULL;
    source->dump = dump;
    return true;
}

static ExitCode run(const Invocation *call, GError **error)
{
    g_autoptr(GArray) listings = g_array_new(FALSE, FALSE, sizeof(SavedListing));
    SourceSettings source;
    EngineSettings engine = call->engine;
    engine.source = &source;
    if (!choose_source(call->config, listings, &source, error))
        return EXIT_WITH_ERROR;
    /* A server that goes away is an error to report, not a reason to die. */
    (void)signal(SIGPIPE, SIG_IGN);
    g_autoptr(Ledger) ledger = ledger_open(call->config->ledger, LEDGER_RUN, error);
    if (ledger == NULL)
        return EXIT_WITH_ERROR;

    progress_enable(!quiet);
    const RunOptions options = {call->report.has_window ? &call->report.window : NULL, full, accept_database,
                                correct_inventory};
    g_auto(RunResult) result = {0};
    bool stored = engine_run(&engine, ledger, &options, &result, error);
    progress_clear();
    bool needs_attention = false;
    if (!stored || !run_summary_print(ledger, &result, &call->report, quiet, &needs_attention, error))
        return EXIT_WITH_ERROR;

    /* Findings count as announced only with this commit, so a run that dies before it prints them next time. */
    const char *metrics_file = call->config->metrics_file;
    if (!ledger_commit(ledger, error) ||
        (metrics_file != NULL && !metrics_save(ledger, metrics_file, call->engine.now, error)))
        return EXIT_WITH_ERROR;
    return needs_attention ? EXIT_ATTENTION : EXIT_DONE;
}

const Command command_run = {
    .name = "run",
    .summary = "Read slurmdbd's records, place the GPUs, store and reconcile",
    .examples = "Alone, it reads all of history the first time, and then goes on from the last run.\n\n"
                "Examples:\n"
                "  gpuledger run --quiet            nightly, from cron\n"
                "  gpuledger run --period 2026-03   read that month, or read it again\n"
                "  gpuledger run --full             read everything again\n"
                "  gpuledger run --sacct jobs.txt --ledger try.db   without a configuration\n",
    .common = TAKES_WINDOW | TAKES_CLUSTER,
    .options = OPTIONS,
    .run = run,
};
