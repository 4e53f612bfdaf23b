#include "cli/command.h"
#include "report/findings.h"
#include "report/reconciliation/reconciliation.h"
#include "source/commands/sreport.h"

#include <string.h>

static struct {
    char *file, *by, *tres;
    gboolean command, tables, accounts, all;
} options;

static const GOptionEntry entries[] = {
    {"accounts", 0, 0, G_OPTION_ARG_NONE, &options.accounts,
     "Compare each account and user with AccountUtilizationByUser", NULL},
    {"by", 0, 0, G_OPTION_ARG_FILENAME, &options.by, "Give each day or hour its own lines", "day|hour"},
    {"tres", 0, 0, G_OPTION_ARG_FILENAME, &options.tres, "Only these, such as gres/gpu:a100 or cpu,mem,billing",
     "LIST"},
    {"all", 0, 0, G_OPTION_ARG_NONE, &options.all, "Also show Idle and the figures that agree", NULL},
    {"sreport-file", 0, 0, G_OPTION_ARG_FILENAME, &options.file,
     "Take sreport's figures from its saved output; - is stdin", "FILE"},
    {"sreport", 0, 0, G_OPTION_ARG_NONE, &options.command,
     "Run sreport; the default if the configuration names the command", NULL},
    {"tables", 0, 0, G_OPTION_ARG_NONE, &options.tables,
     "Work them out from the usage tables in the ledger; else the default", NULL},
    {0},
};

static bool read_by(Grain *by, GError **error)
{
    *by = WHOLE_WINDOW;
    if (options.by == NULL)
        return true;
    *by = g_ascii_strcasecmp(options.by, "day") == 0 ? GRAIN_DAY : GRAIN_HOUR;
    if (g_ascii_strcasecmp(options.by, grain_name(*by)) != 0)
        return error_set(
            error, ERROR_INPUT,
            "cannot reconcile by '%s'\nhint: --by takes day or hour; for accounts and users pass --accounts",
            options.by);
    if (options.file != NULL || options.command || options.accounts)
        return error_set(
            error, ERROR_INPUT,
            "--by does not go with %s, which gives one figure for the whole window\nhint: narrow the window instead",
            options.accounts ? "--accounts" : "sreport's output");
    return true;
}

static bool read_tres(GPtrArray *wanted, GError **error)
{
    g_auto(GStrv) names = g_strsplit(options.tres != NULL ? options.tres : "", ",", -1);
    for (char **name = names; *name != NULL; name++) {
        g_autofree char *full = g_strconcat(strchr(*name, '/') == NULL ? "gres/" : "", g_strstrip(*name), NULL);
        const Tres *tres = tres_from_any_name(*name) != NULL ? tres_from_any_name(*name) : tres_from_name(full);
        if (tres == NULL)
            return error_set(error, ERROR_INPUT,
                             "'%s' is not a GPU TRES, nor cpu, mem or billing\n"
                             "hint: for GPUs write gres/gpu, gres/gpu:TYPE, gres/shard or gres/mps",
                             *name);
        g_ptr_array_add(wanted, (gpointer)tres);
    }
    return true;
}

static bool read_source(const Config *config, FigureSource *source, GError **error)
{
    if ((options.file != NULL) + options.command + options.tables > 1)
        return error_set(
            error, ERROR_INPUT,
            "sreport's figures can have only one source\nhint: pass one of --sreport-file, --sreport and --tables");
    if (options.file != NULL)
        *source = FIGURES_FROM_FILE;
    else if (options.command || ((config->sreport_command != NULL || config->source.command != NULL) &&
                                 !options.tables && options.by == NULL))
        *source = FIGURES_FROM_COMMAND;
    else
        *source = FIGURES_FROM_TABLES;
    return true;
}

static PrintedReport *ask_sreport(const SreportQuestion *question, const void *context, GError **error)
{
    const Config *config = context;
    return sreport_run(config->sreport_command, config->command_timeout, question, error);
}

static ExitCode run(const Invocation *call, GError **error)
{
    g_autoptr(GPtrArray) tres = g_ptr_array_new();
    ReconcileRequest request = {.file = options.file,
                                .accounts = options.accounts,
                                .tres = tres,
                                .show_all = options.all,
                                .ask_sreport = ask_sreport,
                                .context = call->config};
    if (!read_by(&request.by, error) || !read_tres(tres, error) || !read_source(call->config, &request.source, error))
        return EXIT_WITH_ERROR;
    g_autoptr(Selection) selection = selection_open_today(&call->report, LEDGER_READ, error);
    g_autoptr(Reconciliation) result = selection != NULL ? reconciliation_new(selection, &request, error) : NULL;
    if (result == NULL || !reconciliation_save(result, error))
        return EXIT_WITH_ERROR;
    return findings_needing_attention(result->findings, &call->report) > 0 ? EXIT_ATTENTION : EXIT_DONE;
}

const Command command_reconcile = {
    .name = "reconcile",
    .summary = "Set the ledger beside sreport, and explain each difference",
    .examples = "  gpuledger reconcile --period last-month\n"
                "  gpuledger reconcile --period 2026-03 --by day --tres gres/gpu\n"
                "  gpuledger reconcile --accounts --period 2026-Q1 --format json\n"
                "  sreport -T gres/gpu cluster utilization | gpuledger reconcile --sreport-file -",
    .common = TAKES_WINDOW | TAKES_CLUSTER | TAKES_OUTPUT,
    .formats = "table,csv,json,html",
    .options = entries,
    .run = run,
};
