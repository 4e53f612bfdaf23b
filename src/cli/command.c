#include "cli/command.h"

#include "base/strings.h"
#include "cli/formats.h"
#include "cli/progress.h"
#include "format/text.h"

#include <string.h>
#include <sys/stat.h>

typedef struct {
    char *config, *ledger, *from, *to, *period, *cluster, *format, *output;
    gboolean pseudonyms;
    GStrv arguments; /* after parsing, the command's name and its operands */
} Arguments;

static void arguments_clear(Arguments *arguments)
{
    char *texts[] = {arguments->config,  arguments->from,   arguments->to,     arguments->period,
                     arguments->cluster, arguments->format, arguments->output, arguments->ledger};
    for (size_t i = 0; i < G_N_ELEMENTS(texts); i++)
        g_free(texts[i]);
    g_strfreev(arguments->arguments);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Arguments, arguments_clear)

void cli_note(const char *format, ...)
{
    va_list values;
    va_start(values, format);
    g_autofree char *message = g_strdup_vprintf(format, values);
    va_end(values);
    /* Only a hint gets a line of its own; any other newline came from someone's text. */
    g_auto(GStrv) parts = g_strsplit(message, "\nhint: ", -1);
    for (size_t i = 0; parts[i] != NULL; i++) {
        g_autofree char *safe = text_for_terminal(parts[i]);
        (void)fprintf(stderr, "%s: %s\n", i == 0 ? "gpuledger" : "hint", safe);
    }
}

static bool parse_options(const Command *command, Arguments *given, GError **error)
{
    g_autofree char *offered = formats_offered(command->formats != NULL ? command->formats : "");
    g_autofree char *format_help =
        g_strdup_printf("One of %s; by default the output's extension, else the first", offered);
    const GOptionEntry always[] = {{"config", 'c', 0, G_OPTION_ARG_FILENAME, &given->config,
                                    "Default: $GPULEDGER_CONFIG, ./gpuledger.yaml, /etc/gpuledger/gpuledger.yaml",
                                    "FILE"},
                                   {"ledger", 0, 0, G_OPTION_ARG_FILENAME, &given->ledger,
                                    "Use this ledger; no configuration is needed then", "FILE"},
                                   {0}};
    const GOptionEntry window[] = {
        {"from", 0, 0, G_OPTION_ARG_STRING, &given->from, "Start, such as 2026-03-27 or 2026-03-27T14:00:00", "TIME"},
        {"to", 0, 0, G_OPTION_ARG_STRING, &given->to, "End, which is not included", "TIME"},
        {"period", 0, 0, G_OPTION_ARG_STRING, &given->period,
         "yesterday, last-month, last-quarter, last-year, 2026-03, 2026-Q1, 2026, FY2026 or FY2026-Q3", "PERIOD"},
        {0}};
    const GOptionEntry cluster[] = {
        {"cluster", 0, 0, G_OPTION_ARG_STRING, &given->cluster, "Only this cluster", "NAME"}, {0}};
    const GOptionEntry output[] = {
        {"format", 0, 0, G_OPTION_ARG_STRING, &given->format, format_help, "FORMAT"},
        {"output", 'o', 0, G_OPTION_ARG_FILENAME, &given->output, "Write to this file, whole or not at all", "FILE"},
        {0}};
    const GOptionEntry pseudonyms[] = {{"pseudonyms", 0, 0, G_OPTION_ARG_NONE, &given->pseudonyms,
                                        "Replace user names with stable pseudonyms, and leave job names out", NULL},
                                       {0}};

    g_autofree char *program = g_strconcat("gpuledger ", command->name, NULL);
    g_set_prgname(program);
    g_autoptr(GOptionContext) context = g_option_context_new(command->operands);
    g_option_context_set_summary(context, command->summary);
    g_option_context_set_description(context, command->examples);
    const GOptionEntry *const groups[] = {always,
                                          command->options,
                                          command->common & TAKES_PSEUDONYMS ? pseudonyms : NULL,
                                          command->common & TAKES_WINDOW ? window : NULL,
                                          command->common & TAKES_CLUSTER ? cluster : NULL,
                                          command->common & TAKES_OUTPUT ? output : NULL};
    for (size_t i = 0; i < G_N_ELEMENTS(groups); i++) {
        if (groups[i] != NULL)
            g_option_context_add_main_entries(context, groups[i], NULL);
    }

    g_autoptr(GError) failure = NULL;
    if (!g_option_context_parse_strv(context, &given->arguments, &failure)) {
        /* GLib quotes the whole word, which may be --password=SECRET. */
        if (g_error_matches(failure, G_OPTION_ERROR, G_OPTION_ERROR_UNKNOWN_OPTION))
            failure->message[strcspn(failure->message, "=")] = '\0';
        return error_set(error, ERROR_INPUT, "%s\nhint: `%s --help` lists the options", failure->message, program);
    }
    size_t operands = g_strv_length(given->arguments) - 1;
    if (operands < command->min_operands || operands > command->max_operands)
        return error_set(error, ERROR_INPUT, "%s arguments\nhint: %s [OPTION...] %s",
                         operands < command->min_operands ? "too few" : "too many", program,
                         command->operands != NULL ? command->operands : "");
    return true;
}

static bool choose_format(const Command *command, const Arguments *given, const char **format, GError **error)
{
    g_autofree char *offered = command->formats != NULL ? formats_offered(command->formats) : NULL;
    return offered == NULL || format_choose(offered, given->format, given->output, format, error);
}

static bool read_clock(int64_t *now, GError **error)
{
    const char *fixed = g_getenv("SOURCE_DATE_EPOCH");
    *now = g_get_real_time() / G_USEC_PER_SEC;
    if (fixed == NULL || *fixed == '\0' || g_ascii_string_to_signed(fixed, 10, 0, TIME_MAX, now, NULL))
        return true;
    return error_set(error, ERROR_INPUT, "SOURCE_DATE_EPOCH is '%s'\nhint: set it to Unix seconds, or unset it", fixed);
}

static bool parse_end(const ReportSettings *settings, const char *option, const char *text, int64_t *time,
                      GError **error)
{
    if (text == NULL || calendar_parse_time(settings->calendar, text, time, error))
        return true;
    g_prefix_error(error, "%s: ", option);
    return false;
}

static bool choose_window(const Arguments *given, FiscalStart fiscal_start, ReportSettings *settings, GError **error)
{
    settings->window = ALL_TIME;
    settings->period = given->period;
    settings->typed_from = given->from;
    settings->typed_to = given->to;
    settings->fiscal_start = fiscal_start;
    settings->has_window = given->from != NULL || given->to != NULL || given->period != NULL;
    if (given->period != NULL && (given->from != NULL || given->to != NULL))
        return error_set(error, ERROR_INPUT, "--period cannot go with --from or --to\nhint: give one or the other");
    if (given->period != NULL)
        return calendar_parse_period(settings->calendar, given->period, fiscal_start, settings->now, &settings->window,
                                     error);
    if (!parse_end(settings, "--from", given->from, &settings->window.from, error) ||
        !parse_end(settings, "--to", given->to, &settings->window.to, error))
        return false;
    return window_seconds(settings->window) > 0 ||
           error_set(error, ERROR_INPUT,
                     "the window is reversed or empty: --from %s is not before --to %s\n"
                     "hint: --to is not included, so one day is --from 2026-03-27 --to 2026-03-28",
                     calendar_format(settings->calendar, settings->window.from).text,
                     calendar_format(settings->calendar, settings->window.to).text);
}

static bool check_output(const ReportSettings *settings, GError **error)
{
    struct stat output;
    struct stat ledger;
    if (settings->target.path == NULL || stat(settings->target.path, &output) != 0 ||
        stat(settings->ledger_path, &ledger) != 0 || output.st_dev != ledger.st_dev || output.st_ino != ledger.st_ino)
        return true;
    return error_set(error, ERROR_INPUT, "--output %s is the ledger itself\nhint: name another file",
                     settings->target.path);
}

static EngineSettings engine_settings(const Config *config, const ReportSettings *report)
{
    return (EngineSettings){
        .ledger_path = config->ledger,
        .calendar = report->calendar,
        .now = report->now,
        .clusters = report->clusters,
        .source = config->has_source ? &config->source : NULL,
        .inventory = &config->inventory,
        .account_history = config->account_history,
        .config_path = config->path,
        .config_digest = config->digest,
        .tolerance = config->tolerance,
        .runaway_after = config->runaway_after,
        .terms = {config->billing, config->facility, config->mig_shares},
        .progress = progress_show,
        .note = cli_note,
    };
}

/* The command writes its page into a draft, and need not know what becomes of it. */
static ExitCode run_for_pdf(const Command *command, Invocation *call, GError **error)
{
    g_autoptr(PdfDraft) draft = pdf_draft_new(call->report.pdf, call->report.target.path, error);
    if (draft == NULL)
        return EXIT_WITH_ERROR;
    call->report.target.format = "html";
    call->report.target.path = pdf_draft_page(draft);
    ExitCode code = command->run(call, error);
    return *error != NULL || pdf_draft_finish(draft, error) ? code : EXIT_WITH_ERROR;
}

ExitCode command_invoke(const Command *command, const char *const *arguments, GError **error)
{
    g_auto(Arguments) given = {.arguments = g_strdupv((char **)arguments)};
    TableTarget target = {0};
    if (!parse_options(command, &given, error) || !choose_format(command, &given, &target.format, error) ||
        !read_clock(&target.now, error))
        return EXIT_WITH_ERROR;
    target.path = given.output;
    bool has_ledger = given.ledger != NULL || config_is_present(given.config);
    if (command->needs_config != NULL && !command->needs_config(given.arguments + 1, has_ledger))
        return command->run(&(Invocation){.operands = given.arguments + 1}, error);

    g_autoptr(Config) config = config_load(given.config, given.ledger, ledger_peek_timezone, error);
    if (config == NULL)
        return EXIT_WITH_ERROR;
    g_autoptr(GPtrArray) one_cluster = g_ptr_array_new();
    g_ptr_array_add(one_cluster, given.cluster);
    ReportSettings report = {
        .ledger_path = config->ledger,
        .calendar = config->calendar,
        .now = target.now,
        .clusters = given.cluster != NULL ? one_cluster : config->clusters,
        .facility = config->facility,
        .billing = config->billing,
        .mig_shares = config->mig_shares,
        .tolerance = config->tolerance,
        .fail_on = config->fail_on,
        .pseudonyms = given.pseudonyms,
        .pseudonym_key_file = config->pseudonym_key_file,
        .target = target,
        .pdf = {(const char *const *)config->pdf_command, config->command_timeout},
        .note = cli_note,
    };
    if (!choose_window(&given, config->fiscal_start, &report, error) || !check_output(&report, error))
        return EXIT_WITH_ERROR;
    config->source.calendar = config->calendar;
    config->source.now = report.now;
    config->source.command_timeout = config->command_timeout;
    config->source.cluster = report.clusters->len == 1 ? intern_lower(report.clusters->pdata[0]) : NULL;
    Invocation call = {config, given.cluster,       given.arguments + 1, engine_settings(config, &report),
                       report, given.format != NULL};
    if (g_strcmp0(target.format, "pdf") == 0 && !formats_have(command->formats, "pdf"))
        return run_for_pdf(command, &call, error);
    return command->run(&call, error);
}
