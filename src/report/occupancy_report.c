#include "report/occupancy_report.h"

#include "base/windows.h"
#include "ledger/facts/clusters.h"
#include "ledger/facts/events.h"
#include "ledger/facts/nodes.h"
#include "ledger/jobs.h"
#include "usage/outages.h"

static const Column KEY_COLUMNS[] = {
    [OCCUPANCY_BY_NODE] = {.name = "node", .heading = "Node", .if_null = "(unknown)"},
    [OCCUPANCY_BY_TYPE] = {.name = "type", .heading = "Type", .if_null = "(untyped)"},
    [OCCUPANCY_BY_PARTITION] = {.name = "partition", .heading = "Partition", .if_null = "(unknown)"},
};

const char *occupancy_key_name(OccupancyKey key)
{
    return KEY_COLUMNS[key].name;
}

static Table *occupancy_table_new(const ReportSettings *settings, OccupancyKey key, bool several_clusters)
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
    return table_new("Occupancy", columns, G_N_ELEMENTS(columns), settings->calendar);
}

static void visit_job(const Job *job, Window counted, void *occupancy)
{
    (void)counted;
    occupancy_add_job(occupancy, job);
}

static void add_cluster(const ReportSettings *settings, Ledger *ledger, const Cluster *cluster, int64_t time,
                        OccupancyKey key, Table *table)
{
    g_autoptr(Inventory) inventory = ledger_inventory(ledger, cluster);
    g_autoptr(GArray) events = ledger_events(ledger, cluster, (Window){time, time + 1});
    g_autoptr(GArray) reservations = ledger_reservations(ledger, cluster, (Window){time, time + 1});
    g_autoptr(GHashTable) outages = outages_by_node(events, reservations);
    g_autoptr(Occupancy) occupancy = occupancy_new(inventory, outages, time, key, settings->mig_shares);
    ledger_visit_jobs_at(ledger, cluster, time, visit_job, occupancy);

    const GPtrArray *rows = occupancy_finish(occupancy);
    FOR_EACH_POINTER (const OccupancyRow, row, rows)
        TABLE_ADD_ROW(table, cell_text(cluster->name), cell_int(time), cell_text(row->name),
                      cell_text(gres_kind_name(row->kind)), cell_int(row->held), cell_int(row->held_min),
                      cell_int(row->held_max), cell_int(row->down),
                      row->capacity_unknown ? cell_null() : cell_int(row->free),
                      row->capacity_unknown ? cell_null() : cell_int(row->usable),
                      row->capacity_unknown ? cell_null() : cell_int(row->capacity),
                      row->share_unknown ? cell_null() : cell_real(row->gpu_equivalents));
}

/* Sets the cluster's moment. The very end of coverage counts as covered, so that the horizon can be shown. */
static bool is_covered(const ReportSettings *settings, Ledger *ledger, const Cluster *cluster, const int64_t *at,
                       int64_t *time)
{
    g_autoptr(GArray) covered = ledger_coverage(ledger, cluster, ALL_TIME);
    Window extent = windows_extent(covered);
    *time = at != NULL ? *at : extent.to;
    if (covered->len > 0 && (*time == extent.to || windows_overlap(covered, (Window){*time, *time + 1})))
        return true;
    if (covered->len == 0)
        settings->note("not covered: the ledger has no figures for %s", cluster->name);
    else
        settings->note("not covered: the ledger has no figures for %s at %s; its figures run from %s to %s",
                       cluster->name, calendar_format(settings->calendar, *time).text,
                       calendar_format(settings->calendar, extent.from).text,
                       calendar_format(settings->calendar, extent.to).text);
    return false;
}

bool occupancy_report_save(const Selection *selection, const int64_t *at, OccupancyKey key, GError **error)
{
    const ReportSettings *settings = selection->settings;
    g_autoptr(Table) table = occupancy_table_new(settings, key, selection->clusters->len > 1);
    json_t *uncovered = json_array();
    FOR_EACH (const Cluster, cluster, selection->clusters) {
        int64_t time = 0;
        if (!is_covered(settings, selection->ledger, cluster, at, &time)) {
            json_array_append_new(uncovered, json_pack("{s:s}", "cluster", cluster->name));
            continue;
        }
        add_cluster(settings, selection->ledger, cluster, time, key, table);
        if (at == NULL && selection_has_format(selection, "table"))
            settings->note("%s at %s", cluster->name, calendar_format(settings->calendar, time).text);
    }
    json_t *extra = json_pack("{s:o}", "not_covered", uncovered);
    bool done = ledger_check(selection->ledger, error) && table_save(table, extra, settings->target, error);
    json_decref(extra);
    return done;
}
