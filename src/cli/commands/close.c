#include "engine/close.h"
#include "base/windows.h"
#include "cli/decision.h"
#include "format/output.h"
#include "report/closings.h"

static char *reason;
static gboolean dry_run, list;

static const GOptionEntry OPTIONS[] = {
    {"dry-run", 0, 0, G_OPTION_ARG_NONE, &dry_run, "Print what would be frozen, and change nothing", NULL},
    {"reason", 0, 0, G_OPTION_ARG_FILENAME, &reason,
     "Close it despite gaps, open errors or suspected runaways, and record why", "TEXT"},
    {"list", 0, 0, G_OPTION_ARG_NONE, &list, "List every close and reopening", NULL},
    {0},
};

static void add_closings(GString *text, const Selection *selection, const GArray *newly_closed)
{
    const Calendar *calendar = selection->settings->calendar;
    g_autoptr(GArray) closings = ledger_closings(selection->ledger, selection->window);
    FOR_EACH (const Closing, closing, closings) {
        text_add_line(text, "%s %s, from %s to %s",
                      windows_overlap(newly_closed, closing->window) ? "Closed" : "Already closed:", closing->label,
                      calendar_format(calendar, closing->window.from).text,
                      calendar_format(calendar, closing->window.to).text);
        text_add_line(text, "SHA-256 %s", closing->digest);
    }
}

static bool close_window(const Invocation *call, const Selection *selection, GError **error)
{
    const CloseOptions options = {selection->window, call->report.period, reason, decision_maker()};
    Ledger *ledger = selection->ledger;
    if (!dry_run && !engine_can_close(&call->engine, ledger, selection->clusters, &options, error))
        return false;
    g_autoptr(GString) text = g_string_new("");
    g_autoptr(GArray) open = engine_open_time(ledger, selection->window);
    FOR_EACH (const Window, part, open) {
        if (!close_summary_add(text, selection, *part, error))
            return false;
        g_string_append_c(text, '\n');
    }
    /* Before the close, so that a summary which cannot be written stops it. */
    if (!output_save(NULL, text->str, text->len, error))
        return false;

    g_autoptr(GArray) closed = NULL;
    if (!dry_run)
        closed = engine_close(&call->engine, ledger, selection->clusters, &options, error);
    else if (engine_can_close(&call->engine, ledger, selection->clusters, &options, error))
        closed = windows_new(NO_TIME);
    if (closed == NULL)
        return false;
    add_closings(g_string_truncate(text, 0), selection, closed);
    if (open->len > 0)
        g_string_append(text, dry_run ? "This was a dry run, so nothing was closed.\n"
                                      : "Keep the digest outside the ledger: `gpuledger verify --digest` checks "
                                        "against it.\n");
    return ledger_check(ledger, error) && output_save(NULL, text->str, text->len, error);
}

static bool check_options(const Invocation *call, GError **error)
{
    const TableTarget *target = &call->report.target;
    if (list)
        return (!dry_run && reason == NULL) ||
               error_set(error, ERROR_INPUT, "--list cannot go with --dry-run or --reason\nhint: it only reads");
    if (target->path != NULL || !g_str_equal(target->format, "table"))
        return error_set(error, ERROR_INPUT,
                         "--format and --output need --list\nhint: `gpuledger statement` saves a period's figures");
    return decision_check_period(call, "close", error) && decision_check_reason(reason, error);
}

static ExitCode run(const Invocation *call, GError **error)
{
    if (!check_options(call, error))
        return EXIT_WITH_ERROR;
    ReportSettings settings = call->report;
    settings.restated = true;
    g_autoptr(Selection) selection = selection_open(&settings, list || dry_run ? LEDGER_READ : LEDGER_AMEND, error);
    bool done =
        selection != NULL && (list ? closing_list_save(selection, error) : close_window(call, selection, error));
    return done ? EXIT_DONE : EXIT_WITH_ERROR;
}

const Command command_close = {
    .name = "close",
    .summary = "Freeze a period's figures under a SHA-256 digest",
    .examples = "Reports on a closed period keep giving the closed figures; later changes become corrections.\n\n"
                "Examples:\n"
                "  gpuledger close --period last-month --dry-run\n"
                "  gpuledger close --period last-month\n"
                "  gpuledger close --period 2026-Q1 --reason 'The cluster opened in February'\n"
                "  gpuledger close --list\n",
    .common = TAKES_WINDOW | TAKES_OUTPUT,
    .formats = "table,csv,json",
    .options = OPTIONS,
    .run = run,
};
