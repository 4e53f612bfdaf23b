#include "report/occupancy/rows.h"

#include "report/job_cpus.h"
#include "usage/filter.h"

typedef struct {
    const OccupancyRows *rows;
    Table *table;
} Filling;

/* One holding of one job. */
typedef struct {
    const Job *job;
    const Holding *holding;
    NodeCpus cpus;
} JobLine;

Column occupancy_key_column(OccupancyKey key)
{
    static const Column columns[] = {
        [OCCUPANCY_BY_NODE] = {.name = "node", .heading = "Node", .if_null = "(unknown)"},
        [OCCUPANCY_BY_TYPE] = {.name = "type", .heading = "Type", .if_null = "(untyped)"},
        [OCCUPANCY_BY_PARTITION] = {.name = "partition", .heading = "Partition", .if_null = "(unknown)"},
    };
    return columns[key];
}

static void add_groups(const Moment *moment, void *context)
{
    const Filling *filling = context;
    Pseudonyms *pseudonyms =
        filling->rows->request->key == OCCUPANCY_BY_PARTITION ? filling->rows->selection->pseudonyms : NULL;
    FOR_EACH_POINTER (const OccupancyRow, row, moment->rows)
        TABLE_ADD_ROW(filling->table, cell_text(moment->cluster), cell_int(moment->time),
                      cell_text(pseudonym_if_user(pseudonyms, row->name)), cell_text(gres_kind_name(row->kind)),
                      cell_int(row->held), cell_int(row->held_min), cell_int(row->held_max), cell_int(row->down),
                      row->capacity_unknown ? cell_null() : cell_int(row->free),
                      row->capacity_unknown ? cell_null() : cell_int(row->usable),
                      row->capacity_unknown ? cell_null() : cell_int(row->capacity),
                      row->share_unknown ? cell_null() : cell_real(row->gpu_equivalents));
}

/* A holding of 0 stays if the job may have been there. */
static void list_lines(const Job *job, GHashTable *nodes, GArray *lines)
{
    g_autoptr(GArray) cpus = NULL;
    for (size_t i = 0; i < job->holding_count; i++) {
        const Holding *holding = &job->holdings[i];
        if (holding->bounds.max == 0 || !name_set_takes(nodes, holding->node))
            continue;
        cpus = cpus != NULL ? cpus : job_cpus_by_node(job);
        g_array_append_vals(lines, &(JobLine){job, holding, job_cpus_on_node(cpus, holding->node)}, 1);
    }
}

/* The sort is stable, so a job's holdings on a node keep their order. */
static int compare_lines(gconstpointer left, gconstpointer right)
{
    const JobLine *a = left, *b = right;
    return a->holding->node != b->holding->node ? node_name_compare(a->holding->node, b->holding->node)
                                                : COMPARE(a->job->row.id, b->job->row.id);
}

static Cell cell_amount(int64_t amount)
{
    return amount > 0 ? cell_int(amount) : cell_null();
}

static void add_jobs(const Moment *moment, void *context)
{
    const Filling *filling = context;
    Pseudonyms *pseudonyms = filling->rows->selection->pseudonyms;
    g_autoptr(GArray) lines = g_array_new(FALSE, FALSE, sizeof(JobLine));
    FOR_EACH_POINTER (const Job, job, moment->jobs)
        list_lines(job, filling->rows->request->nodes, lines);
    g_array_sort(lines, compare_lines);
    const Selection *selection = filling->rows->selection;
    if (lines->len == 0 && filling->rows->request->every == 0 && selection_has_format(selection, "table"))
        selection->settings->note("no job of %s held GPUs, shards or MPS there at that moment", moment->cluster);
    FOR_EACH (const JobLine, line, lines) {
        const Job *job = line->job;
        const Holding *holding = line->holding;
        JobLabel label = job_row_label(&job->row);
        TABLE_ADD_ROW(filling->table, cell_text(moment->cluster), cell_int(moment->time), cell_text(holding->node),
                      cell_int(job->row.id), cell_text(label.text), cell_text(pseudonym_of_user(pseudonyms, job->user)),
                      cell_text(pseudonym_if_user(pseudonyms, job->account)), cell_text(gres_kind_name(holding->kind)),
                      cell_text(holding->type), cell_int(holding->count), cell_int(holding->bounds.min),
                      cell_int(holding->bounds.max), cell_text(holding->indexes), cell_amount(line->cpus.cpus),
                      cell_text(line->cpus.cpu_ids), cell_amount(line->cpus.memory_mb));
    }
}

static bool fill(Table *table, void *context, GError **error)
{
    const OccupancyRows *rows = context;
    return moments_visit(rows->selection, rows->request, rows->request->by_job ? add_jobs : add_groups,
                         &(Filling){rows, table}, rows->not_covered, error);
}

Table *occupancy_table_new(OccupancyRows *rows)
{
    const Selection *selection = rows->selection;
    const OccupancyRequest *request = rows->request;
    bool shows_time = request->every != 0 || (request->at == NULL && selection_has_format(selection, "html"));
    const Column cluster = {"cluster", "Cluster", .formats = selection->clusters->len > 1 ? 0 : FORMATS_FOR_PROGRAMS};
    const Column at = {"at", "At", COLUMN_TIME, .formats = shows_time ? 0 : FORMATS_FOR_PROGRAMS};
    const Column gres = {.name = "gres", .heading = "GRES"};
    const Column held = {.name = "held", .heading = "Held", .kind = COLUMN_INTEGER};
    const Column held_min = {.name = "held_min", .heading = "Min", .kind = COLUMN_INTEGER};
    const Column held_max = {.name = "held_max", .heading = "Max", .kind = COLUMN_INTEGER};
    const Column of_groups[] = {
        cluster,
        at,
        occupancy_key_column(request->key),
        gres,
        held,
        held_min,
        held_max,
        {.name = "down", .heading = "Down", .kind = COLUMN_INTEGER},
        {.name = "free", .heading = "Free", .kind = COLUMN_INTEGER, .if_null = "?"},
        {.name = "usable", .heading = "Usable", .kind = COLUMN_INTEGER, .if_null = "?"},
        {.name = "capacity", .heading = "Capacity", .kind = COLUMN_INTEGER, .if_null = "?"},
        {.name = "gpu_equivalents", .heading = "GPU equivalents", .kind = COLUMN_REAL, .places = 3, .if_null = "?"},
    };
    const Column of_jobs[] = {
        cluster,
        at,
        occupancy_key_column(OCCUPANCY_BY_NODE),
        {.name = "job", .heading = "Job id", .kind = COLUMN_ID, .formats = FORMATS_FOR_PROGRAMS},
        {.name = "job_label", .heading = "Job"},
        {.name = "user", .heading = "User"},
        {.name = "account", .heading = "Account"},
        gres,
        {.name = "type", .heading = "Type"},
        held,
        held_min,
        held_max,
        {.name = "indexes", .heading = "Indexes", .if_null = "?"},
        {.name = "cpus", .heading = "CPUs", .kind = COLUMN_INTEGER, .if_null = "?"},
        {.name = "cpu_ids", .heading = "CPU ids", .if_null = "?"},
        {.name = "memory_mb", .heading = "Memory MB", .kind = COLUMN_INTEGER, .if_null = "?"},
    };
    Table *table =
        table_new("Occupancy", request->by_job ? of_jobs : of_groups,
                  request->by_job ? G_N_ELEMENTS(of_jobs) : G_N_ELEMENTS(of_groups), selection->settings->calendar);
    table_set_source(table, fill, rows);
    return table;
}
