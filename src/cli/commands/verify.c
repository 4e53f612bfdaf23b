#include "engine/verify.h"
#include "cli/command.h"
#include "cli/progress.h"
#include "format/output.h"

static char *digest;

static const GOptionEntry OPTIONS[] = {
    {"digest", 0, 0, G_OPTION_ARG_STRING, &digest, "Also require a closed period with this digest", "SHA256"},
    {0},
};

static GString *describe(const Verification *result, const Calendar *calendar)
{
    GString *text = g_string_new("");
    FOR_EACH_POINTER (const char, fault, result->faults)
        text_add_line(text, "%s", fault);
    if (result->fault_count > 0) {
        g_string_append_printf(text, "The ledger does not verify: %s.\n",
                               text_count(result->fault_count, "difference").text);
        return text;
    }
    g_string_append_printf(text, "The ledger is whole: %s, %s and %s check out.\n",
                           text_count(result->jobs, "job row").text, text_count(result->days, "day").text,
                           text_count(result->closings, "closed period").text);
    const Closing *reopening = &result->reopening;
    if (reopening->id != 0)
        text_add_line(text, "That digest is superseded: %s was reopened on %s, for this reason: %s", reopening->label,
                      calendar_format_period(calendar, GRAIN_DAY, reopening->closed_at).text, reopening->reason);
    if (result->seal_digest != NULL)
        text_add_line(text, "That digest is of format 1, and covers only jobs and terms. Its seal covers the rest: %s",
                      result->seal_digest);
    if (result->newest_digest != NULL)
        g_string_append_printf(text, "The newest digest is %s\n", result->newest_digest);
    return text;
}

static ExitCode run(const Invocation *call, GError **error)
{
    g_autoptr(Ledger) ledger = ledger_open(call->config->ledger, LEDGER_READ, error);
    if (ledger == NULL)
        return EXIT_WITH_ERROR;
    progress_enable(true);
    Verification result = engine_verify(&call->engine, ledger, digest);
    progress_clear();
    g_autoptr(GString) text = describe(&result, call->report.calendar);
    g_ptr_array_unref(result.faults);
    if (!output_save(NULL, text->str, text->len, error))
        return EXIT_WITH_ERROR;
    return result.fault_count > 0 ? EXIT_ATTENTION : EXIT_DONE;
}

const Command command_verify = {
    .name = "verify",
    .summary = "Work the figures out again from the stored facts, and check the digests",
    .examples = "Exits 1, and names what differs, if the ledger is not whole.\n\n"
                "Examples:\n"
                "  gpuledger verify\n"
                "  gpuledger verify --digest \"$(cat 2026-Q1.sha256)\"\n",
    .options = OPTIONS,
    .run = run,
};
