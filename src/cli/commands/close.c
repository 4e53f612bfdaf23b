#include "engine/close.h"
#include "base/windows.h"
#include "cli/command.h"
#include "format/output.h"
#include "ledger/audit/closings.h"

static char *reason;

static const GOptionEntry OPTIONS[] = {
    {"reason", 0, 0, G_OPTION_ARG_STRING, &reason, "Close it though incomplete or in error, and record why", "TEXT"},
    {0},
};

static bool print_closings(const Invocation *call, Ledger *ledger, const GArray *newly_closed, GError **error)
{
    g_autoptr(GString) text = g_string_new("");
    g_autoptr(GArray) closings = ledger_closings(ledger, call->report.window);
    FOR_EACH (const Closing, closing, closings) {
        g_autofree char *label = text_for_terminal(closing->label);
        g_string_append_printf(text, "%s %s, from %s to %s\nSHA-256 %s\n",
                               windows_overlap(newly_closed, closing->window) ? "Closed" : "Already closed:", label,
                               calendar_format(call->report.calendar, closing->window.from).text,
                               calendar_format(call->report.calendar, closing->window.to).text, closing->digest);
    }
    if (newly_closed->len > 0)
        g_string_append(text, "Keep the digest outside the ledger: `gpuledger verify --digest` checks against it.\n");
    return ledger_check(ledger, error) && output_save(NULL, text->str, text->len, error);
}

static ExitCode run(const Invocation *call, GError **error)
{
    if (call->report.window.from == 0 || call->report.window.to == TIME_MAX) {
        error_set(error, ERROR_INPUT, "close needs a period\nhint: give --period, or both --from and --to");
        return EXIT_WITH_ERROR;
    }
    if (reason != NULL && *g_strstrip(reason) == '\0') {
        error_set(error, ERROR_INPUT, "--reason is empty\nhint: say why the period is closed as it is");
        return EXIT_WITH_ERROR;
    }
    const CloseOptions options = {call->report.window, call->report.period, reason, call->config->billing};
    g_autoptr(Selection) selection = selection_open(&call->report, LEDGER_AMEND, error);
    g_autoptr(GArray) closed =
        selection != NULL ? engine_close(&call->engine, selection->ledger, selection->clusters, &options, error) : NULL;
    return closed != NULL && print_closings(call, selection->ledger, closed, error) ? EXIT_DONE : EXIT_WITH_ERROR;
}

const Command command_close = {
    .name = "close",
    .summary = "Freeze a period's figures under a SHA-256 digest",
    .examples = "Reports on a closed period keep giving the closed figures; later changes become corrections.\n\n"
                "Examples:\n"
                "  gpuledger close --period last-month\n"
                "  gpuledger close --period 2026-Q1 --reason 'The cluster opened in February'\n",
    .common = TAKES_WINDOW,
    .options = OPTIONS,
    .run = run,
};
