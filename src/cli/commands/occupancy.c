#include "usage/occupancy.h"
#include "base/windows.h"
#include "cli/command.h"
#include "ledger/history.h"
#include "ledger/jobs.h"

#include <string.h>

static char *at_text;
static char *key_text;

static const GOptionEntry entries[] = {
    {"at", 0, 0, G_OPTION_ARG_FILENAME, &at_text, "The moment (default: the newest that the ledger knows)", "TIME"},
    {"by", 0, 0, G_OPTION_ARG_FILENAME, &key_text, "Group by node (default), type or partition", "KEY"},
    {0},
};

static const Column KEY_COLUMNS[] = {
    [OCCUPANCY_BY_NODE] = {.name = "node", .heading = "Node", .if_null = "(unknown)"},
    [OCCUPANCY_BY_TYPE] = {.name = "type", .heading = "Type", .if_null = "(untyped)"},
    [OCCUPANCY_BY_PARTITION] = {.name = "partition", .heading = "Partition", .if_null = "(unknown)"},
};

static bool parse_key(OccupancyKey *key, GError **error)
{
    for (*key = 0; *key < G_N_ELEMENTS(KEY_COLUMNS); ++*key) {
        if (key_text == NULL || g_ascii_strcasecmp(key_text, KEY_COLUMNS[*key].name) == 0)
            return true;
    }
    return error_set(error, ERROR_INPUT, "--by: unknown key '%.80s'\nhint: use one of node, type and partition",
                     key_text);
}

static Table *occupancy_table_new(const Invocation *call, OccupancyKey key, bool several_clusters)
{
    const Column columns[] = {
        {.name = "cluster", .heading = "Cluster", .formats = several_clusters ? 0 : FORMATS_FOR_PROGRAMS},
        {.name = "at", .heading = "At", .kind = COLUMN_TIME, .formats = FORMATS_FOR_PROGRAMS},
        KEY_COLUMNS[key],
        {.name = "gres", .heading = "GRES"},
        {.name = "held", .heading = "Held", .kind = COLUMN_INTEGER},
        {.name = "held_min", .heading = "Min", .kind = COLUMN_INTEGER},
        {.name = "held_max", .heading = "Max", .kind = COLUMN_INTEGER},
        {.name = "down", .heading = "Down", .kind = COLUMN_INTEGER},
        {.name = "free", .heading = "Free", .kind = COLUMN_INTEGER, .if_null = "?"},
        {.name = "usable", .heading = "Usable", .kind = COLUMN_INTEGER, .if_null = "?"},
        {.name = "capacity", .heading = "Capacity", .kind = COLUMN_INTEGER, .if_null = "?"},
        {.name = "gpu_equivalents", .heading = "GPU equivalents", .kind = COLUMN_REAL, .places = 3, .if_null = "?"},
    };
    return table_new("Occupancy", columns, G_N_ELEMENTS(columns), call->calendar);
}

static void visit_job(const Job *job, Window counted, void *occupancy)
{
    (void)counted;
    occupancy_add_job(occupancy, job);
}

static void add_cluster(const Invocation *call, Ledger *ledger, const Cluster *cluster, int64_t time, OccupancyKey key,
                        Table *table)
{
    g_autoptr(Inventory) inventory = ledger_inventory(ledger, cluster);
    g_autoptr(Occupancy) occupancy = occupancy_new(inventory, time, key, call->config->mig_shares);
    ledger_visit_jobs_at(ledger, cluster, time, visit_job, occupancy);
    g_autoptr(FactBatch) facts = ledger_events(ledger, cluster, (Window){time, time + 1});
    for (guint i = 0; i < facts->events->len; i++)
        occupancy_add_event(occupancy, &g_array_index(facts->events, EventRow, i));

    const GPtrArray *rows = occupancy_finish(occupancy);
    for (guint i = 0; i < rows->len; i++) {
        const OccupancyRow *row = rows->pdata[i];
        TABLE_ADD_ROW(table, cell_text(cluster->name), cell_int(time), cell_text(row->name),
                      cell_text(gres_kind_name(row->kind)), cell_int(row->held), cell_int(row->held_min),
                      cell_int(row->held_max), cell_int(row->down),
                      row->capacity_unknown ? cell_null() : cell_int(row->free),
                      row->capacity_unknown ? cell_null() : cell_int(row->usable),
                      row->capacity_unknown ? cell_null() : cell_int(row->capacity),
                      row->share_unknown ? cell_null() : cell_real(row->gpu_equivalents));
    }
}

/* Settles the cluster's moment. The very end of coverage counts as covered, so that the horizon can be shown. */
static bool is_covered(const Invocation *call, Ledger *ledger, const Cluster *cluster, int64_t *time)
{
    g_autoptr(GArray) covered = ledger_coverage(ledger, cluster);
    Window extent = windows_extent(covered);
    if (at_text == NULL)
        *time = extent.to;
    if (covered->len > 0 && (*time == extent.to || windows_overlap(covered, (Window){*time, *time + 1})))
        return true;
    if (covered->len == 0)
        cli_note("not covered: the ledger has no figures for %s", cluster->name);
    else
        cli_note("not covered: the ledger has no figures for %s at %s; its figures run from %s to %s", cluster->name,
                 calendar_format(call->calendar, *time).text, calendar_format(call->calendar, extent.from).text,
                 calendar_format(call->calendar, extent.to).text);
    return false;
}

static ExitCode run(const Invocation *call, GError **error)
{
    OccupancyKey key;
    int64_t time = 0;
    if (!parse_key(&key, error))
        return EXIT_WITH_ERROR;
    if (at_text != NULL && !calendar_parse_time(call->calendar, at_text, &time, error)) {
        g_prefix_error(error, "--at: ");
        return EXIT_WITH_ERROR;
    }
    g_autoptr(Books) books = books_open(call, error);
    if (books == NULL)
        return EXIT_WITH_ERROR;

    g_autoptr(Table) table = occupancy_table_new(call, key, books->clusters->len > 1);
    json_t *uncovered = json_array();
    for (guint i = 0; i < books->clusters->len; i++) {
        const Cluster *cluster = &g_array_index(books->clusters, Cluster, i);
        if (!is_covered(call, books->ledger, cluster, &time)) {
            json_array_append_new(uncovered, json_pack("{s:s}", "cluster", cluster->name));
            continue;
        }
        add_cluster(call, books->ledger, cluster, time, key, table);
        if (at_text == NULL && strcmp(call->format, "table") == 0)
            cli_note("%s at %s", cluster->name, calendar_format(call->calendar, time).text);
    }
    json_t *extra = json_pack("{s:o}", "not_covered", uncovered);
    bool done = ledger_check(books->ledger, error) &&
                table_save(table, extra, (TableTarget){call->format, call->output, call->now}, error);
    json_decref(extra);
    return done ? EXIT_DONE : EXIT_WITH_ERROR;
}

const Command command_occupancy = {
    .name = "occupancy",
    .summary = "Show what was held, down and free at one moment",
    .examples = "  gpuledger occupancy\n"
                "  gpuledger occupancy --at 2026-03-27T14:00:00 --by type",
    .common = TAKES_CLUSTER | TAKES_OUTPUT,
    .formats = "table,csv,json",
    .options = entries,
    .run = run,
};
