#include "cli/command.h"
#include "format/output.h"
#include "ledger/jobs.h"
#include "report/xdmod.h"

static gboolean final_states, restated;

static const GOptionEntry entries[] = {
    {"final-states", 0, 0, G_OPTION_ARG_NONE, &final_states,
     "Write resized rows as COMPLETED and requeued rows as CANCELLED, so that XDMoD counts them", NULL},
    {"restated", 0, 0, G_OPTION_ARG_NONE, &restated, "Include corrections to closed periods", NULL},
    {0},
};

typedef struct {
    FILE *stream;
    GString *line;
    const char *cluster;
    size_t skipped_rows; /* written, but passed over by XDMoD */
    int64_t skipped_gpu_seconds;
} Export;

/* A job belongs to the window that holds its last second, so that adjoining windows export it once. */
static void export_job(const Job *job, Window counted, void *context)
{
    Export *export = context;
    int64_t gpus = tres_set_total(job->row.tres, GRES_GPU);
    if (job->row.end == 0 || counted.to != job->span.to || gpus == 0)
        return;
    xdmod_append_job(g_string_truncate(export->line, 0), export->cluster, job, final_states);
    (void)fputs(export->line->str, export->stream);
    if (!final_states && xdmod_skips(&job->row)) {
        export->skipped_rows++;
        export->skipped_gpu_seconds += gpus * window_seconds(job->span);
    }
}

static ExitCode run(const Invocation *call, GError **error)
{
    g_autoptr(Books) books = books_open(call, error);
    g_autoptr(Output) output = books != NULL ? output_open(call->output, error) : NULL;
    if (output == NULL)
        return EXIT_WITH_ERROR;
    g_autoptr(GString) line = g_string_new(NULL);
    Export export = {.stream = output_stream(output), .line = line};
    for (guint i = 0; i < books->clusters->len; i++) {
        const Cluster *cluster = &g_array_index(books->clusters, Cluster, i);
        export.cluster = cluster->name;
        ledger_visit_jobs(books->ledger, cluster, books->window, restated ? JOB_RESTATED : 0, export_job, &export);
    }
    if (!ledger_check(books->ledger, error) || !output_finish(output, error))
        return EXIT_WITH_ERROR;

    books_note_gaps(books, call->calendar);
    if (books->clusters->len > 1)
        cli_note("the log has several clusters, but XDMoD files all of it under one resource; use --cluster");
    if (export.skipped_rows > 0)
        cli_note(
            "XDMoD skips requeued and resized rows, here %zu with %s GPU-hours; --final-states makes it count them",
            export.skipped_rows, text_hours(export.skipped_gpu_seconds).text);
    return EXIT_DONE;
}

const Command command_export = {
    .name = "export",
    .summary = "Write the GPU jobs that ended in a window as a log for Open XDMoD",
    .examples = "  gpuledger export --format xdmod --period yesterday --output slurm.log\n"
                "  xdmod-shredder -r dragon -f slurm -i slurm.log",
    .common = TAKES_WINDOW | TAKES_CLUSTER | TAKES_OUTPUT,
    .formats = "xdmod",
    .options = entries,
    .run = run,
};
