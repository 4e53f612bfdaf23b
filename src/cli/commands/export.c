#include "cli/command.h"
#include "report/xdmod.h"

static gboolean final_states, restated;

static const GOptionEntry entries[] = {
    {"final-states", 0, 0, G_OPTION_ARG_NONE, &final_states,
     "Write resized rows as COMPLETED and requeued rows as CANCELLED (always done)", NULL},
    {"restated", 0, 0, G_OPTION_ARG_NONE, &restated, "Include corrections to closed periods", NULL},
    {0},
};

static ExitCode run(const Invocation *call, GError **error)
{
    ReportSettings settings = call->report;
    settings.restated = restated;
    g_autoptr(Selection) selection = selection_open(&settings, LEDGER_READ, error);
    return selection != NULL && xdmod_save(selection, error) ? EXIT_DONE : EXIT_WITH_ERROR;
}

const Command command_export = {
    .name = "export",
    .summary = "Write the GPU jobs that ended in a window as a log for Open XDMoD",
    .examples = "  gpuledger export --format xdmod --period yesterday --output slurm.log\n"
                "  xdmod-shredder -r dragon -f slurm -i slurm.log",
    .common = TAKES_WINDOW | TAKES_CLUSTER | TAKES_OUTPUT | TAKES_PSEUDONYMS,
    .formats = "xdmod",
    .options = entries,
    .run = run,
};
