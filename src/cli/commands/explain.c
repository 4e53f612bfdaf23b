#include "cli/command.h"
#include "report/explanation.h"

/* A step's suffix is let pass, since people copy ids from sacct's step lines. */
static bool parse_job_id(const char *text, JobId *job, GError **error)
{
    g_autoptr(GRegex) form =
        g_regex_new("^\\s*([0-9]+)(?:([_+])([0-9]+))?(?:\\.[a-z0-9+]+)?\\s*$", G_REGEX_RAW, 0, NULL);
    g_autoptr(GMatchInfo) match = NULL;
    g_auto(GStrv) parts = g_regex_match(form, text, 0, &match) ? g_match_info_fetch_all(match) : NULL;
    bool has_part = parts != NULL && g_strv_length(parts) > 3;
    guint64 id = 0;
    guint64 part = 0;
    if (parts == NULL || !g_ascii_string_to_unsigned(parts[1], 10, 1, UINT32_MAX, &id, NULL) ||
        (has_part && !g_ascii_string_to_unsigned(parts[3], 10, 0, UINT32_MAX, &part, NULL)))
        return error_set(error, ERROR_INPUT, "'%.80s' is not a job id\nhint: write it as sacct does: 17, 17_3 or 17+1",
                         text);
    *job = (JobId){text, (uint32_t)id, (char)(has_part ? parts[2][0] : 0), (uint32_t)part};
    return true;
}

static ExitCode run(const Invocation *call, GError **error)
{
    JobId wanted = {0};
    if (!parse_job_id(call->operands[0], &wanted, error))
        return EXIT_WITH_ERROR;
    g_autoptr(Selection) selection = selection_open_today(&call->report, LEDGER_READ, error);
    return selection != NULL && explanation_save(selection, wanted, error) ? EXIT_DONE : EXIT_WITH_ERROR;
}

const Command command_explain = {
    .name = "explain",
    .operands = "JOB",
    .min_operands = 1,
    .max_operands = 1,
    .summary = "Show where a job's GPUs and CPUs were, the evidence, and its charge",
    .examples = "  gpuledger explain 4217\n"
                "  gpuledger explain 4217_3\n"
                "  gpuledger explain 4217+1 --format json",
    .common = TAKES_CLUSTER | TAKES_OUTPUT | TAKES_PSEUDONYMS,
    .formats = "table,json,text",
    .run = run,
};
