#include "cli/decision.h"
#include "engine/close.h"
#include "format/output.h"

static char *reason;

static const GOptionEntry OPTIONS[] = {
    {"reason", 0, 0, G_OPTION_ARG_FILENAME, &reason, "Why; the period's statements will print it", "TEXT"},
    {0},
};

static bool print_reopenings(const Selection *selection, const GArray *reopenings, GError **error)
{
    const Calendar *calendar = selection->settings->calendar;
    g_autoptr(GString) text = g_string_new("");
    g_autoptr(GArray) chain = ledger_closing_chain(selection->ledger);
    if (!ledger_check(selection->ledger, error))
        return false;
    FOR_EACH (const Closing, reopening, reopenings) {
        text_add_line(text, "Reopened %s, from %s to %s", reopening->label,
                      calendar_format(calendar, reopening->window.from).text,
                      calendar_format(calendar, reopening->window.to).text);
        text_add_line(text, "Superseded: SHA-256 %s", chain_link(chain, reopening->target)->digest);
    }
    g_string_append(text, "The figures are provisional until `gpuledger close` freezes them again.\n");
    return output_save(NULL, text->str, text->len, error);
}

static ExitCode run(const Invocation *call, GError **error)
{
    if (!decision_check_period(call, "reopen", error) || !decision_check_reason(reason, error))
        return EXIT_WITH_ERROR;
    if (reason == NULL) {
        error_set(error, ERROR_INPUT, "reopen needs a reason\nhint: pass --reason TEXT");
        return EXIT_WITH_ERROR;
    }
    g_autoptr(Selection) selection = selection_open(&call->report, LEDGER_AMEND, error);
    if (selection == NULL)
        return EXIT_WITH_ERROR;
    const CloseOptions options = {selection->window, call->report.period, reason, decision_maker()};
    g_autoptr(GArray) reopenings = engine_reopen(&call->engine, selection->ledger, &options, error);
    return reopenings != NULL && print_reopenings(selection, reopenings, error) ? EXIT_DONE : EXIT_WITH_ERROR;
}

const Command command_reopen = {
    .name = "reopen",
    .summary = "Make a closed period provisional again",
    .examples = "Nothing is erased: the old digest still verifies, and is shown as superseded.\n\n"
                "Examples:\n"
                "  gpuledger reopen --period 2026-03 --reason 'The price of an a100 hour was mistyped'\n",
    .common = TAKES_WINDOW,
    .options = OPTIONS,
    .run = run,
};
