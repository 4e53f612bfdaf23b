#include "report/xdmod.h"

#include "format/output.h"
#include "ledger/jobs.h"

#include <inttypes.h>
#include <time.h>

/* Slurm stores a job's wait status. */
enum { SIGNAL_MASK = 0x7f, STATUS_SHIFT = 8, STATUS_MASK = 0xff };
enum { FIRST_FINAL_STATE = 3, LAST_FINAL_STATE = 11 };

/* The shredder passes over a row whose state is not that of an ended job, such as RESIZING or REQUEUED. */
static const char *final_state_name(uint32_t state)
{
    if (state >= FIRST_FINAL_STATE && state <= LAST_FINAL_STATE)
        return job_state_name(state);
    return state == JOB_STATE_RESIZING ? "COMPLETED" : "CANCELLED";
}

/* The format has no quoting. */
static void append_text(GString *line, const char *text)
{
    g_autofree char *safe = text_for_terminal(text != NULL ? text : "");
    g_string_append(line, g_strdelimit(safe, "|", '_'));
    g_string_append_c(line, '|');
}

static void append_number(GString *line, int64_t number)
{
    g_string_append(line, text_decimal(number, 0, false).text);
    g_string_append_c(line, '|');
}

static void append_time(GString *line, int64_t seconds)
{
    char text[32] = "Unknown";
    struct tm utc;
    time_t time = seconds;
    if (seconds > 0 && seconds < UINT32_MAX && gmtime_r(&time, &utc) != NULL)
        (void)strftime(text, sizeof text, "%Y-%m-%dT%H:%M:%S", &utc);
    append_text(line, text);
}

static void append_duration(GString *line, int64_t seconds)
{
    if (seconds >= DAY_SECONDS)
        g_string_append_printf(line, "%" PRId64 "-", seconds / DAY_SECONDS);
    int rest = (int)(seconds % DAY_SECONDS);
    g_string_append_printf(line, "%02d:%02d:%02d|", rest / HOUR_SECONDS, rest / 60 % 60, rest % 60);
}

static void append_outcome(GString *line, const JobRow *row)
{
    uint32_t status = row->exit_code < SLURM_NO_VALUE ? row->exit_code : 0;
    uint32_t signal = status & SIGNAL_MASK;
    g_string_append_printf(line, "%" PRIu32 ":%" PRIu32 "|", signal != 0 ? 0 : (status >> STATUS_SHIFT) & STATUS_MASK,
                           signal);
    append_text(line, final_state_name(row->state));
}

/* The row's count, or less if the ledger knows that to be the count of a resized job's larger size. */
static int64_t held_count(const Job *job, const Tres *tres, int64_t recorded)
{
    HeldCount total = holdings_total(job->holdings, job->holding_count, tres->kind);
    if (total.best == tres_set_total(job->row.tres, tres->kind))
        return recorded;
    int64_t held = 0;
    for (const Holding *holding = job->holdings; holding < job->holdings + job->holding_count; holding++)
        held += holding->kind == tres->kind && (tres->type == NULL || holding->type == tres->type) ? holding->count : 0;
    return MIN(held, recorded);
}

/* The shredder takes the GPU count from gres/gpu alone, which a site that tracks only types does not record. */
static void append_allocated_tres(GString *line, const Job *job)
{
    const JobRow *row = &job->row;
    g_autoptr(GString) tres = g_string_new(NULL);
    g_string_printf(tres, "cpu=%" PRIu32 ",gres/gpu=%" PRId64, row->cpus,
                    holdings_total(job->holdings, job->holding_count, GRES_GPU).best);
    for (const TresCount *item = row->tres->items; item < row->tres->items + row->tres->length; item++) {
        int64_t count = held_count(job, item->tres, item->count);
        if (count > 0 && (item->tres->kind != GRES_GPU || item->tres->type != NULL))
            g_string_append_printf(tres, ",%s=%" PRId64, item->tres->name, count);
    }
    if (row->memory_mb > 0)
        g_string_append_printf(tres, ",mem=%" PRId64 "M", row->memory_mb);
    g_string_append_printf(tres, ",node=%" PRIu32, row->node_count);
    append_text(line, tres->str);
}

/* Both fields are empty if the source did not say what the job asked for. */
static void append_request(GString *line, const JobRow *row)
{
    const TresRequest *request = &row->requested;
    g_autoptr(GString) memory = g_string_new(NULL);
    g_autoptr(GString) tres = g_string_new(NULL);
    if (request->memory_mb > 0)
        g_string_printf(memory, "%" PRId64 "M", request->memory_mb);
    if (request->billing > 0)
        g_string_printf(tres, "billing=%" PRId64 ",", request->billing);
    if (request->tres != NULL)
        g_string_append_printf(tres, "cpu=%" PRIu32, row->cpus_requested);
    if (request->tres != NULL && request->tres->length > 0)
        g_string_append_printf(tres, ",%s", request->tres->text);
    if (memory->len > 0)
        g_string_append_printf(tres, ",mem=%s", memory->str);
    if (request->nodes > 0)
        g_string_append_printf(tres, ",node=%" PRId64, request->nodes);
    append_text(line, memory->str);
    append_text(line, request->tres != NULL ? tres->str : NULL);
}

static void append_owner(GString *line, const char *cluster, const Job *job)
{
    /* XDMoD stores 61+1 as the number 61, and would drop it as a duplicate of 61+0. */
    if (job->row.het_id != 0)
        append_number(line, job->row.id);
    else
        append_text(line, job_row_label(&job->row).text);
    append_number(line, job->row.id);
    append_text(line, cluster);
    append_text(line, job->row.partition);
    append_text(line, job->qos);
    append_text(line, job->account);
    append_number(line, job->row.gid); /* for the group's name, which slurmdbd does not store */
    append_number(line, job->row.gid);
    append_text(line, job->user);
    append_number(line, job->row.uid);
}

static void xdmod_append_job(GString *line, const char *cluster, const Job *job)
{
    const JobRow *row = &job->row;
    append_owner(line, cluster, job);
    append_time(line, row->submit);
    /* Holding a running job erases the time, and XDMoD's table may demand one. */
    append_time(line, row->eligible > 0 && row->eligible < UINT32_MAX ? row->eligible : row->submit);
    append_time(line, job->span.from);
    append_time(line, job->span.to);
    append_duration(line, window_seconds(job->span));
    append_outcome(line, row);
    append_number(line, row->node_count);
    append_number(line, row->cpus);
    append_number(line, row->cpus_requested);
    append_request(line, row);
    append_allocated_tres(line, job);
    if (row->time_limit != 0)
        append_duration(line, (int64_t)row->time_limit * 60);
    else
        append_text(line, "UNLIMITED");
    append_text(line, row->nodelist);
    append_text(line, row->name);
    line->str[line->len - 1] = '\n';
}

typedef struct {
    FILE *stream;
    GString *line;
    const char *cluster;
    Pseudonyms *pseudonyms;
    size_t estimated_rows;
} Export;

/* A user's own group, and the uid, would give the name away. */
static Job with_pseudonyms(Job job, Pseudonyms *pseudonyms)
{
    job.user = pseudonym_of_user(pseudonyms, job.user);
    job.account = pseudonym_if_user(pseudonyms, job.account);
    job.qos = pseudonym_if_user(pseudonyms, job.qos);
    job.row.partition = pseudonym_if_user(pseudonyms, job.row.partition);
    job.row.uid = pseudonym_of_id(pseudonyms, "uid", job.row.uid);
    job.row.gid = pseudonym_of_id(pseudonyms, "gid", job.row.gid);
    if (pseudonyms != NULL)
        job.row.name = job.row.comment = job.row.wckey = "";
    return job;
}

/* A job belongs to the window that holds its last second, so that adjoining windows export it once. */
static void export_job(const Job *job, Window counted, void *context)
{
    Export *export = context;
    HeldCount gpus = holdings_total(job->holdings, job->holding_count, GRES_GPU);
    if (job->row.end == 0 || counted.to != job->span.to || gpus.best == 0)
        return;
    Job shown = with_pseudonyms(*job, export->pseudonyms);
    xdmod_append_job(g_string_truncate(export->line, 0), export->cluster, &shown);
    (void)fputs(export->line->str, export->stream);
    export->estimated_rows += gpus.min != gpus.max;
}

bool xdmod_save(const Selection *selection, GError **error)
{
    const ReportSettings *settings = selection->settings;
    g_autoptr(Output) output = output_open(settings->target.path, error);
    if (output == NULL)
        return false;
    g_autoptr(GString) line = g_string_new(NULL);
    Export export = {.stream = output_stream(output), .line = line};
    export.pseudonyms = selection->pseudonyms;
    for (guint i = 0; i < selection->clusters->len; i++) {
        const Cluster *cluster = &g_array_index(selection->clusters, Cluster, i);
        export.cluster = cluster->name;
        ledger_visit_jobs(selection->ledger, cluster, selection->window,
                          JOB_DETAILS | JOB_HOLDINGS | (settings->restated ? JOB_RESTATED : 0), export_job, &export);
    }
    if (!ledger_check(selection->ledger, error) || !output_finish(output, error))
        return false;

    selection_note_gaps(selection);
    if (selection->clusters->len > 1)
        settings->note("the log has several clusters, but XDMoD files all of it under one resource; use --cluster");
    if (export.estimated_rows > 0)
        settings->note("rows whose GPU count is an estimate, because the job was resized: %zu; "
                       "`gpuledger report --by job` gives their bounds",
                       export.estimated_rows);
    return true;
}
