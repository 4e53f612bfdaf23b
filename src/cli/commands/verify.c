#include "engine/verify.h"
#include "cli/command.h"
#include "cli/progress.h"
#include "format/output.h"
#include "report/evidence/evidence.h"

#include <errno.h>
#include <unistd.h>

enum { FOLDER_FAULTS_SHOWN = 50 };

static char *digest;
static gboolean no_ledger, rebuilt;

static const GOptionEntry OPTIONS[] = {
    {"digest", 0, 0, G_OPTION_ARG_STRING, &digest, "Also require a closed period with this digest", "SHA256"},
    {"no-ledger", 0, 0, G_OPTION_ARG_NONE, &no_ledger, "Check DIR by itself, though there is a ledger", NULL},
    {"rebuilt", 0, 0, G_OPTION_ARG_NONE, &rebuilt,
     "Compare DIR with a ledger that was rebuilt from a dump, whose digests and pseudonyms are its own", NULL},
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

static ExitCode verify_ledger(const Invocation *call, GError **error)
{
    g_autoptr(Ledger) ledger = ledger_open(call->config->ledger, LEDGER_READ, error);
    if (ledger == NULL)
        return EXIT_WITH_ERROR;
    progress_enable(true);
    Verification result = engine_verify(&call->engine, ledger, rebuilt ? NULL : digest);
    progress_clear();
    g_autoptr(GString) text = describe(&result, call->report.calendar);
    g_ptr_array_unref(result.faults);
    if (!output_save(NULL, text->str, text->len, error))
        return EXIT_WITH_ERROR;
    return result.fault_count > 0 ? EXIT_ATTENTION : EXIT_DONE;
}

static GString *describe_folder(const EvidenceCheck *result, const char *ledger_path)
{
    GString *text = g_string_new("");
    for (guint i = 0; i < MIN(result->faults->len, FOLDER_FAULTS_SHOWN); i++)
        text_add_line(text, "%s", (const char *)result->faults->pdata[i]);
    if (result->faults->len == 0 || result->is_compared)
        text_add_line(text, "The folder is whole: %s match their manifests, and the sum of %s is the statement's %s.",
                      text_count(result->files, "file").text, text_count(result->lines, "job line").text,
                      text_count(result->gpu_seconds, "GPU-second").text);
    NumberText differences = text_count(result->faults->len, "difference");
    if (result->faults->len > 0 && result->is_compared)
        text_add_line(text, "It does not agree with the ledger %s: %s.", ledger_path, differences.text);
    else if (result->faults->len > 0)
        text_add_line(text, "The folder does not verify: %s.", differences.text);
    else if (result->is_compared)
        text_add_line(text, "It agrees with the ledger %s.", ledger_path);
    else
        text_add_line(text, "It was not compared with a ledger.");
    return text;
}

static ExitCode verify_folder(const Invocation *call, GError **error)
{
    /* A ledger that is there but out of reach is an error, and no reason to check less. */
    bool has_ledger = call->config != NULL && (rebuilt || access(call->config->ledger, F_OK) == 0 || errno != ENOENT);
    const EvidenceCheckRequest request = {call->operands[0], digest, has_ledger ? &call->report : NULL, rebuilt};
    EvidenceCheck result;
    bool is_checked = evidence_check(&request, &result, error);
    g_autoptr(GPtrArray) faults = result.faults;
    g_autoptr(GString) text = is_checked ? describe_folder(&result, call->report.ledger_path) : NULL;
    if (text == NULL || !output_save(NULL, text->str, text->len, error))
        return EXIT_WITH_ERROR;
    if (faults->len > 0)
        return EXIT_ATTENTION;
    /* To agree with a ledger that was itself changed would prove nothing. */
    return has_ledger ? verify_ledger(call, error) : EXIT_DONE;
}

static bool needs_config(char *const *operands, bool is_present)
{
    return operands[0] == NULL || rebuilt || (is_present && !no_ledger);
}

static ExitCode run(const Invocation *call, GError **error)
{
    if ((no_ledger && rebuilt) || ((no_ledger || rebuilt) && call->operands[0] == NULL)) {
        error_set(error, ERROR_INPUT,
                  "--no-ledger and --rebuilt need a folder, and exclude each other\n"
                  "hint: gpuledger verify [--no-ledger | --rebuilt] DIR");
        return EXIT_WITH_ERROR;
    }
    return call->operands[0] != NULL ? verify_folder(call, error) : verify_ledger(call, error);
}

const Command command_verify = {
    .name = "verify",
    .operands = "[DIR]",
    .max_operands = 1,
    .summary = "Check the ledger's figures and digests, or an evidence folder",
    .examples = "Exits 1, and names what differs, if the ledger or the folder is not whole.\n"
                "A folder needs no configuration, and is also compared with the ledger if there is one.\n\n"
                "Examples:\n"
                "  gpuledger verify\n"
                "  gpuledger verify --digest \"$(cat 2026-Q1.sha256)\"\n"
                "  gpuledger verify DEMO-001-2026-Q1\n",
    .options = OPTIONS,
    .needs_config = needs_config,
    .run = run,
};
