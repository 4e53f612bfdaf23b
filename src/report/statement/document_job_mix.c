/* document_job_mix.c: the facility's tables of queue waits, job sizes and end states. */
#include "format/text.h"
#include "report/statement/document.h"

#include <inttypes.h>

/* Such as 45 s, 12 min, 3 h 05 min or 2 d 4 h, rounded down. */
static NumberText describe_wait(int64_t seconds)
{
    NumberText wait;
    int minutes = (int)(seconds / 60), hours = minutes / 60;
    if (minutes == 0)
        g_snprintf(wait.text, sizeof wait.text, "%d s", (int)seconds);
    else if (hours == 0)
        g_snprintf(wait.text, sizeof wait.text, "%d min", minutes);
    else if (hours < 48)
        g_snprintf(wait.text, sizeof wait.text, "%d h %02d min", hours, minutes % 60);
    else
        g_snprintf(wait.text, sizeof wait.text, "%d d %d h", hours / 24, hours % 24);
    return wait;
}

/* The caller frees it. */
static char *describe_percentile(BoundedSeconds wait)
{
    NumberText best = describe_wait(wait.seconds), least = describe_wait(wait.min), most = describe_wait(wait.max);
    return g_str_equal(least.text, most.text) ? g_strdup(best.text)
                                              : g_strdup_printf("%s (%s to %s)", best.text, least.text, most.text);
}

static void add_wait(Table *table, const WaitLine *line, bool is_total)
{
    g_autofree char *median = describe_percentile(line->median), *p90 = describe_percentile(line->p90);
    Cell cells[] = {cell_text(line->type),
                    cell_int(line->jobs),
                    cell_int(line->unknown),
                    cell_text(median),
                    cell_text(p90),
                    cell_int(line->median.seconds),
                    cell_int(line->p90.seconds),
                    cell_int(line->median.min),
                    cell_int(line->median.max),
                    cell_int(line->p90.min),
                    cell_int(line->p90.max)};
    for (size_t first_wait = 3, i = first_wait; line->jobs == 0 && i < G_N_ELEMENTS(cells); i++)
        cells[i] = cell_null();
    if (is_total)
        cells[0] = cell_text("All types");
    (is_total ? table_set_total : table_add_row)(table, cells, G_N_ELEMENTS(cells));
}

static void add_waits(Document *document)
{
    const Statement *statement = document->statement;
    bool is_estimated = false;
    FOR_EACH (const WaitLine, line, statement->waits)
        is_estimated |= line->median.min < line->median.max || line->p90.min < line->p90.max;
    bool has_unknown = statement->all_waits.unknown > 0;
    unsigned bounds = is_estimated ? FORMATS_WITH_DETAIL : FORMATS_FOR_PROGRAMS;
    const Column columns[] = {
        {"type", "Type", COLUMN_TEXT, .if_null = "untyped"},
        {"jobs", "Jobs", .kind = COLUMN_INTEGER},
        {"jobs_with_unknown_wait", "Left out", COLUMN_INTEGER, .formats = shown_if(has_unknown)},
        {"median", "Median", COLUMN_TEXT, .formats = FORMAT_TABLE},
        {"p90", "90th percentile", COLUMN_TEXT, .formats = FORMAT_TABLE},
        {"median_seconds", "Median, seconds", COLUMN_INTEGER, .formats = FORMATS_WITH_DETAIL},
        {"p90_seconds", "90th percentile, seconds", COLUMN_INTEGER, .formats = FORMATS_WITH_DETAIL},
        {"median_seconds_min", "Median, at least", COLUMN_INTEGER, .formats = bounds},
        {"median_seconds_max", "Median, at most", COLUMN_INTEGER, .formats = bounds},
        {"p90_seconds_min", "90th percentile, at least", COLUMN_INTEGER, .formats = bounds},
        {"p90_seconds_max", "90th percentile, at most", COLUMN_INTEGER, .formats = bounds},
    };
    const char *title = "Queue waits by GPU type";
    Table *table = table_new(title, columns, G_N_ELEMENTS(columns), NULL);
    FOR_EACH (const WaitLine, line, statement->waits)
        add_wait(table, line, false);
    add_wait(table, &statement->all_waits, true);
    Section *section = document_add_section(document, "waits", title, table);
    section->for_people = statement->all_waits.jobs > 0;
    section->note = g_strconcat(
        "From when a job was eligible to when it started, for the jobs with whole GPUs that started in the period. "
        "Half of them waited no longer than the median, and nine in ten no longer than the 90th percentile. A job "
        "counts under each of its types, and again each time that it was requeued.",
        has_unknown ? " Jobs are left out if the records lack their eligible time." : "",
        is_estimated ? " A range allows for the jobs whose GPU type is an estimate." : "", NULL);
}

static void fill_size(G_GNUC_UNUSED const Document *document, const UsageLine *line, Cell *cells, GStringChunk *scratch)
{
    const SizeLine *size = (const SizeLine *)line;
    g_autofree char *name = size->gpus_min < size->gpus_max
                                ? g_strdup_printf("%" PRId64 " to %" PRId64, size->gpus_min, size->gpus_max)
                                : g_strdup_printf("%" PRId64, size->gpus_max);
    cells[0] = cell_text(size->gpus_max > 0 ? g_string_chunk_insert(scratch, name) : "no whole GPU");
    cells[1] = cell_int(size->gpus_min);
    cells[2] = cell_int(size->gpus_max);
}

static void fill_state(G_GNUC_UNUSED const Document *document, const UsageLine *line, Cell *cells,
                       G_GNUC_UNUSED GStringChunk *scratch)
{
    static const char *const meanings[][2] = {
        {"COMPLETED", "Completed"},
        {"FAILED", "Failed"},
        {"CANCELLED", "Cancelled"},
        {"TIMEOUT", "Reached its time limit"},
        {"OUT_OF_MEMORY", "Ran out of memory"},
        {"NODE_FAIL", "A node failed"},
        {"BOOT_FAIL", "A node did not boot"},
        {"PREEMPTED", "Preempted"},
        {"REQUEUED", "Requeued"},
        {"DEADLINE", "Missed its deadline"},
        {"RESIZING", "Went on at another size"},
        {"RUNNING", "Still running"},
        {"SUSPENDED", "Still suspended"},
    };
    cells[0] = cells[1] = cell_text(line->name);
    for (size_t i = 0; i < G_N_ELEMENTS(meanings); i++) {
        if (g_strcmp0(meanings[i][0], line->name) == 0)
            cells[1] = cell_text(meanings[i][1]);
    }
}

void document_add_job_mix(Document *document)
{
    const Division sizes = {
        .id = "by_size",
        .title = "Usage by job size",
        .lines = document->statement->sizes,
        .columns = {{"size", "GPUs in the job", .kind = COLUMN_TEXT},
                    {"gpus_min", "GPUs, from", COLUMN_INTEGER, .formats = FORMATS_FOR_PROGRAMS},
                    {"gpus_max", "GPUs, up to", COLUMN_INTEGER, .formats = FORMATS_FOR_PROGRAMS}},
        .leading = 3,
        .fill = fill_size,
    };
    const Division states = {
        .id = "by_state",
        .title = "Usage by how the job ended",
        .lines = document->statement->states,
        .columns = {{"state", "State", COLUMN_TEXT, .formats = FORMATS_WITH_DETAIL},
                    {"meaning", "End", COLUMN_TEXT, .formats = FORMATS_FOR_PEOPLE}},
        .leading = 2,
        .fill = fill_state,
        .hides_cards = true,
    };
    add_waits(document);
    document_add_division(document, &sizes);
    document_add_division(document, &states)->note =
        g_strdup("Each run of a requeued job counts by its own end. A closed period keeps the states that its jobs "
                 "had when it was closed.");
}
