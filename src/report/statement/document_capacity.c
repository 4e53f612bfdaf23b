/* document_capacity.c: the capacity, downtime and utilisation of the facility, or of some nodes. */
#include "base/strings.h"
#include "format/text.h"
#include "model/inventory.h"
#include "report/statement/document.h"

#include <math.h>

enum { HOURS_CAPACITY, HOURS_DOWN, HOURS_USED, HOURS_SHARED, HOURS_COUNT };

static int64_t *round_column(const Document *document, const GArray *sums, size_t column)
{
    g_autofree int64_t *seconds = g_new(int64_t, sums->len);
    for (guint i = 0; i < sums->len; i++) {
        const CapacityLine *line = &g_array_index(sums, CapacityLine, i);
        seconds[i] = (const int64_t[]){line->capacity, line->down, line->used, llround(line->shared)}[column];
    }
    return round_seconds(document, seconds, sums->len);
}

static Table *capacity_table(const Document *document, const char *title, const GArray *sums, const CapacityLine *total,
                             bool by_node)
{
    const Statement *statement = document->statement;
    unsigned node_only = by_node ? FORMATS_WITH_DETAIL : FORMATS_NONE;
    const Column columns[] = {
        {"cluster", "Cluster", COLUMN_TEXT, .formats = by_node ? shown_if(statement->clusters->len > 1) : FORMATS_NONE},
        {"node", "Node", COLUMN_TEXT, by_node ? 0 : FORMATS_NONE, .if_null = "unknown"},
        {"type", "Type", COLUMN_TEXT, .if_null = "untyped"},
        {"gpus", "GPUs", .kind = COLUMN_INTEGER},
        {"capacity_gpu_seconds", "Capacity", COLUMN_INTEGER, .formats = FORMATS_FOR_PROGRAMS},
        {"down_gpu_seconds", "Down", COLUMN_INTEGER, .formats = FORMATS_FOR_PROGRAMS},
        {"gpu_seconds", "Used", COLUMN_INTEGER, .formats = FORMATS_FOR_PROGRAMS},
        {"capacity_gpu_hours", "Capacity", COLUMN_DECIMAL, .places = 2},
        {"down_gpu_hours", "Down", COLUMN_DECIMAL, .places = 2},
        {"gpu_hours", "Used", COLUMN_DECIMAL, .places = 2},
        {"shared_gpu_hours", "Shared", COLUMN_DECIMAL, shown_if(total->shared > 0), .places = 2},
        {"availability_percent", "Availability", COLUMN_PERCENT, .places = 1},
        {"utilisation_percent", "Utilisation", COLUMN_PERCENT, .places = 1},
        {"gpu_seconds_min", "GPU-seconds used, at least", COLUMN_INTEGER, .formats = node_only},
        {"gpu_seconds_max", "GPU-seconds used, at most", COLUMN_INTEGER, .formats = node_only},
        {"estimated", "Estimated", COLUMN_BOOLEAN,
         .formats = by_node ? shown_if(total->used_min < total->used_max) : FORMATS_NONE},
        {"capacity_known", "Capacity known", COLUMN_BOOLEAN, .formats = shown_if(total->capacity_unknown)},
        {"planned_down_gpu_seconds", "Planned downtime", COLUMN_INTEGER, .formats = FORMATS_FOR_PROGRAMS},
        {"maintenance_gpu_seconds", "Maintenance", COLUMN_INTEGER, .formats = FORMATS_FOR_PROGRAMS},
        {"power_saving_gpu_seconds", "Power saving", COLUMN_INTEGER, .formats = FORMATS_FOR_PROGRAMS},
        {"unplanned_down_gpu_seconds", "Unplanned downtime", COLUMN_INTEGER, .formats = FORMATS_FOR_PROGRAMS},
        {"down_gpu_seconds_min", "Down, at least", COLUMN_INTEGER, .formats = FORMATS_FOR_PROGRAMS},
        {"down_gpu_seconds_max", "Down, at most", COLUMN_INTEGER, .formats = FORMATS_FOR_PROGRAMS},
        {"scheduled_availability_percent", "Availability as scheduled", COLUMN_PERCENT, FORMATS_WITH_DETAIL,
         .places = 1},
    };
    int64_t *hours[HOURS_COUNT];
    for (size_t i = 0; i < HOURS_COUNT; i++)
        hours[i] = round_column(document, sums, i);
    Table *table = table_new(title, columns, G_N_ELEMENTS(columns), NULL);
    for (guint row = 0; row <= sums->len; row++) {
        bool is_line = row < sums->len;
        const CapacityLine *line = is_line ? &g_array_index(sums, CapacityLine, row) : total;
        Cell cells[] = {cell_text(line->cluster),
                        cell_text(line->node),
                        cell_text(line->type),
                        cell_int(line->gpus),
                        cell_int(line->capacity),
                        cell_int(line->down),
                        cell_int(line->used),
                        cell_int(hours[HOURS_CAPACITY][row]),
                        cell_int(hours[HOURS_DOWN][row]),
                        cell_int(hours[HOURS_USED][row]),
                        cell_int(hours[HOURS_SHARED][row]),
                        cell_real(capacity_availability(line)),
                        cell_real(capacity_utilisation(line)),
                        is_line ? cell_int(line->used_min) : cell_null(),
                        is_line ? cell_int(line->used_max) : cell_null(),
                        is_line ? cell_bool(line->used_min < line->used_max) : cell_null(),
                        is_line ? cell_bool(!line->capacity_unknown) : cell_null(),
                        cell_int(line->down - line->down_for[OUTAGE_UNPLANNED]),
                        cell_int(line->down_for[OUTAGE_MAINTENANCE]),
                        cell_int(line->down_for[OUTAGE_POWER_SAVING]),
                        cell_int(line->down_for[OUTAGE_UNPLANNED]),
                        cell_int(line->down - line->down_margin.below),
                        cell_int(line->down + line->down_margin.above),
                        cell_real(capacity_scheduled_availability(line))};
        (is_line ? table_add_row : table_set_total)(table, cells, G_N_ELEMENTS(cells));
    }
    for (size_t i = 0; i < HOURS_COUNT; i++)
        g_free(hours[i]);
    return table;
}

/* Divides the line's rounded downtime among the kinds, so that they add up to it. */
static void divide_downtime(const CapacityLine *line, int64_t hundredths, int64_t *parts)
{
    Exact exact[OUTAGE_KIND_COUNT];
    for (OutageKind kind = 0; kind < OUTAGE_KIND_COUNT; kind++)
        exact[kind] = exact_product(line->down_for[kind], DECIMAL_ONE);
    exact_round_towards(exact, OUTAGE_KIND_COUNT, hundredths, parts);
}

static Table *downtime_table(const Document *document, const char *title, const GArray *sums, const CapacityLine *total)
{
    static const Column columns[] = {
        {"type", "Type", COLUMN_TEXT, .if_null = "untyped"},
        {"maintenance_gpu_hours", "Maintenance", COLUMN_DECIMAL, .places = 2},
        {"power_saving_gpu_hours", "Power saving", COLUMN_DECIMAL, .places = 2},
        {"planned_down_gpu_hours", "All planned", COLUMN_DECIMAL, .places = 2},
        {"unplanned_down_gpu_hours", "Unplanned", COLUMN_DECIMAL, .places = 2},
        {"availability_percent", "Availability", COLUMN_PERCENT, .places = 1},
        {"scheduled_availability_percent", "As scheduled", COLUMN_PERCENT, .places = 1},
    };
    g_autofree int64_t *down = round_column(document, sums, HOURS_DOWN);
    int64_t all[OUTAGE_KIND_COUNT] = {0};
    Table *table = table_new(title, columns, G_N_ELEMENTS(columns), NULL);
    for (guint row = 0; row <= sums->len; row++) {
        bool is_line = row < sums->len;
        const CapacityLine *line = is_line ? &g_array_index(sums, CapacityLine, row) : total;
        int64_t own[OUTAGE_KIND_COUNT] = {0};
        if (is_line)
            divide_downtime(line, down[row], own);
        for (OutageKind kind = 0; kind < OUTAGE_KIND_COUNT; kind++)
            all[kind] += own[kind];
        const int64_t *hours = is_line ? own : all;
        const Cell cells[] = {cell_text(line->type),
                              cell_int(hours[OUTAGE_MAINTENANCE]),
                              cell_int(hours[OUTAGE_POWER_SAVING]),
                              cell_int(hours[OUTAGE_MAINTENANCE] + hours[OUTAGE_POWER_SAVING]),
                              cell_int(hours[OUTAGE_UNPLANNED]),
                              cell_real(capacity_availability(line)),
                              cell_real(capacity_scheduled_availability(line))};
        (is_line ? table_add_row : table_set_total)(table, cells, G_N_ELEMENTS(cells));
    }
    return table;
}

static void add_downtime(Document *document, const GArray *sums, const CapacityLine *total)
{
    const char *title = "Planned and unplanned downtime";
    Section *section = document_add_section(document, "downtime", title, downtime_table(document, title, sums, total));
    section->for_people = total->down > 0;
    g_autofree char *range =
        g_strdup_printf(" Some jobs ran on nodes that were down, and their division among nodes is an estimate: the "
                        "records prove %s GPU-hours of downtime.",
                        describe_range(document, (BoundedSeconds){total->down, total->down - total->down_margin.below,
                                                                  total->down + total->down_margin.above})
                            .text);
    section->note = g_strconcat("GPU-hours. Planned downtime is a maintenance reservation, or an idle node that was "
                                "powered down. Availability as scheduled is the share of the remaining capacity that "
                                "was not down.",
                                total->down_margin.below + total->down_margin.above > 0 ? range : "", NULL);
}

/* Largest first, as in the table of usage, so that the rounding rule treats both alike. */
static int compare_sums(const void *left, const void *right)
{
    const CapacityLine *a = left, *b = right;
    return a->used != b->used ? COMPARE(b->used, a->used) : g_strcmp0(a->type, b->type);
}

void document_add_capacity(Document *document)
{
    const Statement *statement = document->statement;
    g_autoptr(GArray) sums = g_array_new(FALSE, FALSE, sizeof(CapacityLine));
    CapacityLine total = {0};
    int64_t unknown_nodes = 0;
    for (guint i = 0; i < statement->nodes->len; i++) {
        const GArray *types = ((const NodeLine *)statement->nodes->pdata[i])->types;
        bool unknown = false;
        FOR_EACH (const CapacityLine, line, types) {
            capacity_line_add(array_element_for(sums, line->type), line);
            capacity_line_add(&total, line);
            unknown |= line->capacity_unknown;
        }
        unknown_nodes += unknown;
    }
    g_array_sort(sums, compare_sums);
    if (unknown_nodes > 0)
        strings_add(document->cautions,
                    "No inventory describes %s of the nodes. Their capacity is a lower bound, and "
                    "no availability or utilisation is given for what includes them.",
                    text_thousands(unknown_nodes).text);

    const char *title = "Capacity by GPU type";
    document_add_section(document, "capacity_by_type", title, capacity_table(document, title, sums, &total, false))
        ->note = g_strconcat(
        "GPU-hours. Availability is the share of capacity that was not down, and utilisation the "
        "share of that which jobs held, in whole cards.",
        total.shared > 0 ? " Shared is the use of GPUs that jobs shared, as fractions of a GPU." : "", NULL);
    add_downtime(document, sums, &total);
    if (statement->unknown_nodes != NULL)
        strings_add(document->cautions,
                    "The ledger knows no GPUs on %s in this period, so the figures have none there.",
                    statement->unknown_nodes);
    if (statement->node_list != NULL &&
        billing_history_pricing(statement->billing, statement->window).has_whole_job_rates)
        strings_add(
            document->cautions,
            "The charges leave out CPUs, memory and billing units, which the scheduler does not record by node.");
}

void document_add_nodes(Document *document)
{
    const Statement *statement = document->statement;
    g_autoptr(GArray) sums = g_array_new(FALSE, FALSE, sizeof(CapacityLine));
    CapacityLine total = {0};
    for (guint i = 0; i < statement->nodes->len; i++) {
        const GArray *types = ((const NodeLine *)statement->nodes->pdata[i])->types;
        FOR_EACH (const CapacityLine, line, types) {
            capacity_line_add(&total, line);
            g_array_append_val(sums, *line);
        }
    }
    const char *title = "Capacity by node";
    document_add_section(document, "capacity_by_node", title, capacity_table(document, title, sums, &total, true))
        ->note = g_strconcat("GPU-hours.",
                             total.used_min < total.used_max
                                 ? " An estimated line includes jobs whose division among nodes is not proved."
                                 : "",
                             NULL);
}
