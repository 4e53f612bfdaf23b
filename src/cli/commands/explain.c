#include "cli/command.h"
#include "format/output.h"
#include "ledger/jobs.h"
#include "report/explanation.h"

#include <string.h>

typedef struct {
    uint32_t id;
    char separator; /* _ before an array task, + before a heterogeneous part, or 0 */
    uint32_t part;
} JobId;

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
    *job = (JobId){(uint32_t)id, (char)(has_part ? parts[2][0] : 0), (uint32_t)part};
    return true;
}

static bool row_matches(const JobRow *row, JobId job)
{
    if (job.separator == '_')
        return row->array_id == job.id && row->array_task == job.part;
    return job.separator != '+' || (row->het_id == job.id && row->het_offset == job.part);
}

static void add_rows(const Invocation *call, const Books *books, const Cluster *cluster, JobId wanted, json_t *rows)
{
    g_autoptr(GPtrArray) jobs = ledger_find_jobs(books->ledger, cluster, wanted.id);
    for (guint i = 0; i < jobs->len; i++) {
        const Job *job = jobs->pdata[i];
        if (!row_matches(&job->row, wanted))
            continue;
        g_autoptr(GArray) suspensions = ledger_suspensions(books->ledger, job);
        json_array_append_new(rows, explanation_new(call->calendar, cluster->name, job, suspensions));
    }
}

static bool save(const Invocation *call, const json_t *document, GError **error)
{
    const json_t *rows = json_object_get(document, "rows");
    if (json_array_size(rows) == 0)
        return error_set(error, ERROR_INPUT,
                         "the ledger has no job %s\nhint: it keeps jobs that started and held GPUs, shards or MPS, "
                         "as of the last `gpuledger run`",
                         call->operands[0]);
    g_autoptr(Output) output = output_open(call->output, error);
    if (output == NULL)
        return false;
    FILE *stream = output_stream(output);
    if (strcmp(call->format, "json") == 0) {
        json_dumpf(document, stream, JSON_INDENT(2));
        (void)fputc('\n', stream);
        return output_finish(output, error);
    }
    for (size_t i = 0; i < json_array_size(rows); i++) {
        if (i > 0)
            (void)fputc('\n', stream);
        explanation_print(json_array_get(rows, i), stream);
    }
    return output_finish(output, error);
}

static ExitCode run(const Invocation *call, GError **error)
{
    JobId wanted = {0};
    if (!parse_job_id(call->operands[0], &wanted, error))
        return EXIT_WITH_ERROR;
    g_autoptr(Books) books = books_open(call, error);
    if (books == NULL)
        return EXIT_WITH_ERROR;
    json_t *rows = json_array();
    for (guint i = 0; i < books->clusters->len; i++)
        add_rows(call, books, &g_array_index(books->clusters, Cluster, i), wanted, rows);
    json_t *document = json_pack("{s:o}", "rows", rows);
    bool done = ledger_check(books->ledger, error) && save(call, document, error);
    json_decref(document);
    return done ? EXIT_DONE : EXIT_WITH_ERROR;
}

const Command command_explain = {
    .name = "explain",
    .operands = "JOB",
    .min_operands = 1,
    .max_operands = 1,
    .summary = "Show where a job's GPUs were, and the evidence",
    .examples = "  gpuledger explain 4217\n"
                "  gpuledger explain 4217_3\n"
                "  gpuledger explain 4217+1 --format json",
    .common = TAKES_CLUSTER | TAKES_OUTPUT,
    .formats = "table,json,text",
    .run = run,
};
