#include "report/usage/usage_table.h"

#include "base/line_rounding.h"
#include "report/usage/cpus.h"
#include "usage/sorted_groups.h"

#include <string.h>

static const Column key_columns[REPORT_KEY_COUNT] = {
    [KEY_CLUSTER] = {.name = "cluster", .heading = "Cluster"},
    [KEY_NODE] = {.name = "node", .heading = "Node", .if_null = "(unknown)"},
    [KEY_TYPE] = {.name = "type", .heading = "Type", .if_null = "(" FILTER_UNTYPED ")"},
    [KEY_ACCOUNT] = {.name = "account", .heading = "Account"},
    [KEY_USER] = {.name = "user", .heading = "User"},
    [KEY_PARTITION] = {.name = "partition", .heading = "Partition"},
    [KEY_QOS] = {.name = "qos", .heading = "QOS"},
    [KEY_JOB] = {.name = "job", .heading = "Job id", .kind = COLUMN_ID, .formats = FORMATS_FOR_PROGRAMS | FORMAT_XLSX},
    [KEY_STEP] = {.name = "step", .heading = "Step"},
    [KEY_AWARD] = {.name = "award", .heading = "Award", .if_null = "(" FILTER_UNASSIGNED ")"},
    [KEY_HOUR] = {.name = "hour", .heading = "Hour", .kind = COLUMN_TIME},
    [KEY_DAY] = {.name = "day", .heading = "Day", .kind = COLUMN_DAY},
    [KEY_MONTH] = {.name = "month", .heading = "Month", .kind = COLUMN_MONTH},
    [KEY_BASIS] = {.name = "basis", .heading = "Basis"},
    [KEY_STATE] = {.name = "state", .heading = "State"},
    [KEY_WCKEY] = {.name = "wckey", .heading = "Wckey"},
    [KEY_FUNDER] = {.name = "funder", .heading = "Funder"},
    [KEY_PI] = {.name = "pi", .heading = "PI"},
};

static const struct {
    const char *name, *heading, *min_name, *max_name;
} gres_columns[GRES_KIND_COUNT] = {
    {"gpu_seconds", "GPU-hours", "gpu_seconds_min", "gpu_seconds_max"},
    {"shard_seconds", "Shard-hours", "shard_seconds_min", "shard_seconds_max"},
    {"mps_seconds", "MPS-hours", "mps_seconds_min", "mps_seconds_max"},
};

typedef enum {
    FIELD_KEY,
    FIELD_JOB_LABEL,
    FIELD_JOB_NAME,
    FIELD_UTC_OFFSET,
    FIELD_HELD,
    FIELD_ESTIMATE_MARK,
    FIELD_MIN,
    FIELD_MAX,
    FIELD_EQUIVALENT_SECONDS,
    FIELD_EQUIVALENT_HOURS,
    FIELD_UNKNOWN_SHARE,
    FIELD_WEIGHTED,
    FIELD_UNRATED,
    FIELD_COST,
    FIELD_UNPRICED,
    FIELD_MEASURED,
    FIELD_BUSY_SECONDS,
    FIELD_BUSY_HOURS,
    FIELD_BUSY_PERCENT,
    FIELD_CPUS,
} FieldKind;

typedef struct {
    FieldKind kind;
    size_t index; /* a key's position, a GresKind, or an index of CPU_COLUMNS */
} Field;

/* Hundredths of weighted hours and of cost. */
typedef struct {
    int64_t weighted, cost;
} Charged;

struct UsageTable {
    const UsageQuery *query;
    SortedGroups *groups;
    BoundedSeconds total_held[GRES_KIND_COUNT];
    bool estimated[GRES_KIND_COUNT];
    bool has_rounding_row, rounds_hours;
    GArray *columns, *fields;
    Table *table;
    /* While the rows are written: */
    LineRounding *weighted, *cost; /* NULL if each line is rounded by itself */
    UsageGroup *sum;               /* of the rows so far */
    Charged charged;               /* likewise, as they were rounded */
    int64_t hundredths[GRES_KIND_COUNT];
    Cell *cells;
    /* What the cells of the current row point to: */
    JobLabel step;
    TimeText hour;
};

const char *usage_key_name(UsageKey key)
{
    return key_columns[key].name;
}

static void add(UsageTable *view, FieldKind kind, size_t index, Column column)
{
    Field field = {kind, index};
    g_array_append_val(view->fields, field);
    g_array_append_val(view->columns, column);
}

static Column seconds_column(const char *name, const char *heading, bool for_people)
{
    return (Column){
        .name = name, .heading = heading, .kind = COLUMN_SECONDS, .formats = for_people ? 0 : FORMATS_FOR_PROGRAMS};
}

static Column key_column(const UsageQuery *query, UsageKey key)
{
    if (key < REPORT_KEY_COUNT)
        return key_columns[key];
    const char *label = query->labels[key - KEY_LABEL];
    g_autofree char *name = g_strconcat(LABEL_KEY_PREFIX, label, NULL);
    return (Column){.name = g_intern_string(name), .heading = label};
}

static void add_keys(UsageTable *view)
{
    for (size_t i = 0; i < view->query->key_count; i++) {
        UsageKey key = view->query->keys[i];
        add(view, FIELD_KEY, i, key_column(view->query, key));
        if (key == KEY_JOB) {
            add(view, FIELD_JOB_LABEL, i, (Column){.name = "job_label", .heading = "Job"});
            unsigned formats = view->query->pseudonyms != NULL ? FORMATS_FOR_PROGRAMS : 0;
            add(view, FIELD_JOB_NAME, i, (Column){.name = "job_name", .heading = "Name", .formats = formats});
        }
        /* A workbook's dates have no zone, and an autumn night has one hour twice. */
        if (key == KEY_HOUR)
            add(view, FIELD_UTC_OFFSET, i, (Column){.name = "offset", .heading = "UTC offset", .formats = FORMAT_XLSX});
    }
}

static void add_amounts(UsageTable *view, const UsageGroup *total)
{
    for (GresKind kind = 0; kind < GRES_KIND_COUNT; kind++) {
        bool estimated = view->estimated[kind];
        bool used = kind == GRES_GPU || total->held[kind].seconds > 0 || estimated;
        add(view, FIELD_HELD, kind, seconds_column(gres_columns[kind].name, gres_columns[kind].heading, used));
        if (estimated)
            add(view, FIELD_ESTIMATE_MARK, kind, (Column){.name = "estimate", .heading = " ", .formats = FORMAT_TABLE});
        add(view, FIELD_MIN, kind, seconds_column(gres_columns[kind].min_name, "At least", estimated));
        add(view, FIELD_MAX, kind, seconds_column(gres_columns[kind].max_name, "At most", estimated));
    }
    add(view, FIELD_EQUIVALENT_SECONDS, 0,
        (Column){.name = "gpu_equivalent_seconds", .kind = COLUMN_REAL, .formats = FORMATS_FOR_PROGRAMS, .places = 3});
    if (total->gpu_equivalent_seconds != (double)total->held[GRES_GPU].seconds || total->unknown_share_seconds > 0)
        add(view, FIELD_EQUIVALENT_HOURS, 0,
            (Column){"gpu_equivalent_hours", "GPU-equivalent", COLUMN_REAL, FORMATS_FOR_PEOPLE, 2, "unknown"});
    add(view, FIELD_UNKNOWN_SHARE, 0, seconds_column("unknown_share_seconds", NULL, false));
}

static void add_measurements(UsageTable *view, const UsageGroup *total)
{
    bool any = total->measured_gpu_seconds > 0;
    add(view, FIELD_MEASURED, 0, seconds_column("measured_gpu_seconds", "Measured", any));
    add(view, FIELD_BUSY_SECONDS, 0,
        (Column){.name = "busy_gpu_seconds", .kind = COLUMN_REAL, .formats = FORMATS_FOR_PROGRAMS, .places = 3});
    if (!any)
        return;
    add(view, FIELD_BUSY_HOURS, 0, (Column){"busy_gpu_hours", "Busy", COLUMN_REAL, FORMATS_FOR_PEOPLE, 2, "unknown"});
    add(view, FIELD_BUSY_PERCENT, 0, (Column){"busy_percent", "Busy %", COLUMN_REAL, FORMATS_FOR_PEOPLE, 1, "unknown"});
}

/* Each award is then rounded by itself, so that its row agrees with its own statement. */
static bool rows_are_awards(const UsageTable *view)
{
    return view->query->key_count == 1 && view->query->keys[0] == KEY_AWARD;
}

static void add_charges(UsageTable *view, const UsageGroup *total, bool with_cost, const char *currency)
{
    int64_t unrated = total->weighted.left_out_gpu_seconds;
    add(view, FIELD_WEIGHTED, 0, (Column){"weighted_hours", "Weighted hours", COLUMN_DECIMAL, 0, 2, "no rate"});
    add(view, FIELD_UNRATED, 0, seconds_column("unrated_gpu_seconds", "Unrated GPU-hours", unrated > 0));
    if (!with_cost)
        return;
    g_autofree char *heading = currency != NULL ? g_strdup_printf("Cost (%s)", currency) : g_strdup("Cost");
    add(view, FIELD_COST, 0, (Column){"cost", g_intern_string(heading), COLUMN_DECIMAL, 0, 2, "no price"});
    add(view, FIELD_UNPRICED, 0,
        seconds_column("unpriced_gpu_seconds", "Unpriced GPU-hours", total->cost.left_out_gpu_seconds > unrated));
}

static Cell key_cell(UsageTable *view, UsageKey key, UsageValue value)
{
    switch (key) {
    case KEY_JOB:
        return cell_int(value.job->id);
    case KEY_STEP:
        view->step = step_row_label(&(StepRow){.id = value.step.id, .het_component = value.step.het_component});
        return cell_text(view->step.text);
    case KEY_HOUR:
    case KEY_DAY:
    case KEY_MONTH:
        return cell_int(value.time);
    case KEY_BASIS:
        return cell_text(basis_name(value.basis));
    default:
        return cell_text(value.name);
    }
}

/* A figure that leaves out all of the group's usage is unknown, not zero. */
static Cell unless_all_left_out(const UsageGroup *group, bool takes_any, Cell cell)
{
    int64_t seconds = group->held[GRES_GPU].seconds + group->held[GRES_SHARD].seconds + group->held[GRES_MPS].seconds;
    return takes_any || seconds == 0 ? cell : cell_null();
}

static Cell busy_cell(const UsageGroup *group, double unit)
{
    return group->measured_gpu_seconds > 0 ? cell_real(group->busy_gpu_seconds / unit) : cell_null();
}

/* The fields that also have a total. */
static Cell sum_cell(const UsageGroup *group, Field field, Charged charged)
{
    switch (field.kind) {
    case FIELD_HELD:
        return cell_int(group->held[field.index].seconds);
    case FIELD_EQUIVALENT_SECONDS:
        return unless_all_left_out(group, group->gpu_equivalent_seconds > 0, cell_real(group->gpu_equivalent_seconds));
    case FIELD_EQUIVALENT_HOURS:
        return unless_all_left_out(group, group->gpu_equivalent_seconds > 0,
                                   cell_real(group->gpu_equivalent_seconds / HOUR_SECONDS));
    case FIELD_UNKNOWN_SHARE:
        return cell_int(group->unknown_share_seconds);
    case FIELD_WEIGHTED:
        return unless_all_left_out(group, charge_applies(group->weighted), cell_int(charged.weighted));
    case FIELD_UNRATED:
        return cell_int(group->weighted.left_out_gpu_seconds);
    case FIELD_COST:
        return unless_all_left_out(group, charge_applies(group->cost), cell_int(charged.cost));
    case FIELD_UNPRICED:
        return cell_int(group->cost.left_out_gpu_seconds);
    case FIELD_MEASURED:
        return cell_int(group->measured_gpu_seconds);
    case FIELD_CPUS:
        return cpu_cell(&CPU_COLUMNS[field.index], &group->cpus);
    case FIELD_BUSY_SECONDS:
        return busy_cell(group, 1);
    case FIELD_BUSY_HOURS:
        return busy_cell(group, HOUR_SECONDS);
    case FIELD_BUSY_PERCENT:
        return busy_cell(group, (double)group->measured_gpu_seconds / 100);
    default:
        return cell_null();
    }
}

static Cell bounds_cell(BoundedSeconds held, FieldKind kind)
{
    if (kind == FIELD_ESTIMATE_MARK)
        return cell_text(held.min != held.max ? "~" : "");
    return cell_int(kind == FIELD_MIN ? held.min : held.max);
}

static Cell row_cell(UsageTable *view, const UsageGroup *group, Field field, Charged charged)
{
    switch (field.kind) {
    case FIELD_KEY:
        return key_cell(view, view->query->keys[field.index], group->values[field.index]);
    case FIELD_JOB_LABEL:
        return cell_text(group->values[field.index].job->label);
    case FIELD_JOB_NAME:
        return cell_text(view->query->pseudonyms == NULL ? group->values[field.index].job->name : NULL);
    case FIELD_UTC_OFFSET:
        view->hour = calendar_format(view->query->calendar, group->values[field.index].time);
        return cell_text(view->hour.text + strlen("2026-03-27T14:00:00"));
    case FIELD_ESTIMATE_MARK:
    case FIELD_MIN:
    case FIELD_MAX:
        return bounds_cell(group->held[field.index], field.kind);
    default:
        return sum_cell(group, field, charged);
    }
}

static Charged round_charges(const UsageGroup *group)
{
    return (Charged){exact_round(group->weighted.amount), exact_round(group->cost.amount)};
}

static int64_t round_hours(const UsageGroup *group, size_t kind)
{
    return exact_round(exact_product(group->held[kind].seconds, DECIMAL_ONE));
}

static Charged round_line(UsageTable *view, const UsageGroup *group)
{
    if (view->weighted != NULL)
        return (Charged){line_rounding_next(view->weighted, group->weighted.amount),
                         line_rounding_next(view->cost, group->cost.amount)};
    if (!rows_are_awards(view))
        return (Charged){0, 0};
    Charged charged = round_charges(group);
    view->charged = (Charged){view->charged.weighted + charged.weighted, view->charged.cost + charged.cost};
    for (GresKind kind = 0; kind < GRES_KIND_COUNT; kind++)
        view->hundredths[kind] += round_hours(group, kind);
    return charged;
}

static void add_row(const UsageGroup *group, void *context)
{
    UsageTable *view = context;
    Charged charged = round_line(view, group);
    for (guint i = 0; i < view->fields->len; i++)
        view->cells[i] = row_cell(view, group, g_array_index(view->fields, Field, i), charged);
    table_add_row(view->table, view->cells, view->fields->len);
    usage_group_add(view->sum, group);
}

/* The sum of the rows has looser bounds than the total, but the same rounding errors whatever the order of the jobs. */
static void set_total(UsageTable *view)
{
    const BoundedSeconds *held = view->total_held;
    for (guint i = 0; i < view->fields->len; i++) {
        Field field = g_array_index(view->fields, Field, i);
        bool is_bound = field.kind == FIELD_ESTIMATE_MARK || field.kind == FIELD_MIN || field.kind == FIELD_MAX;
        view->cells[i] = is_bound && held[field.index].min != held[field.index].max
                             ? bounds_cell(held[field.index], field.kind)
                             : sum_cell(view->sum, field, round_charges(view->sum));
    }
    table_set_total(view->table, view->cells, view->fields->len);
}

/* The row that makes the awards add up to the total, unless they do. A workbook's hours are not rounded. */
static void add_rounding_row(UsageTable *view)
{
    Charged total = round_charges(view->sum);
    Charged difference = {total.weighted - view->charged.weighted, total.cost - view->charged.cost};
    bool needed = false;
    for (guint i = 0; i < view->fields->len; i++) {
        Field field = g_array_index(view->fields, Field, i);
        view->cells[i] = sum_cell(&(UsageGroup){0}, field, difference);
        if (field.kind == FIELD_HELD && view->rounds_hours)
            view->cells[i] =
                cell_int((round_hours(view->sum, field.index) - view->hundredths[field.index]) * (HOUR_SECONDS / 100));
        needed |= view->cells[i].integer != 0;
    }
    view->cells[0] = cell_text("(rounding)");
    if (needed)
        table_add_row(view->table, view->cells, view->fields->len);
}

static void note_charges(const UsageGroup *group, void *context)
{
    const UsageTable *view = context;
    line_rounding_add(view->weighted, group->weighted.amount);
    line_rounding_add(view->cost, group->cost.amount);
}

/* Which lines are rounded up depends on all the others, so that takes a pass of its own. */
static bool prepare_rounding(UsageTable *view, GError **error)
{
    if (!view->query->priced || rows_are_awards(view))
        return true;
    view->weighted = line_rounding_new();
    view->cost = line_rounding_new();
    return sorted_groups_visit(view->groups, note_charges, view, error) &&
           line_rounding_finish(view->weighted, error) && line_rounding_finish(view->cost, error);
}

static bool add_rows(Table *table, void *context, GError **error)
{
    UsageTable *view = context;
    if (!prepare_rounding(view, error) || !sorted_groups_visit(view->groups, add_row, view, error))
        return false;
    /* Steps overlap, so their sum would mean nothing. */
    if (table_row_count(table) > 1 && !usage_query_has(view->query, KEY_STEP))
        set_total(view);
    if (view->has_rounding_row)
        add_rounding_row(view);
    return true;
}

UsageTable *usage_table_new(Usage *usage, const char *format, bool with_cost, const char *currency,
                            const bool shows_tres[TRES_KIND_COUNT])
{
    UsageTable *view = g_new0(UsageTable, 1);
    view->query = usage_query(usage);
    view->groups = usage_sorted_groups(usage);
    view->columns = g_array_new(FALSE, FALSE, sizeof(Column));
    view->fields = g_array_new(FALSE, FALSE, sizeof(Field));
    for (GresKind kind = 0; kind < GRES_KIND_COUNT; kind++)
        view->estimated[kind] = sorted_groups_have_estimates(view->groups, kind);

    UsageGroup total = usage_total(usage);
    memcpy(view->total_held, total.held, sizeof total.held);
    add_keys(view);
    add_amounts(view, &total);
    for (size_t i = 0; i < CPU_COLUMN_COUNT; i++) {
        if (shows_tres[CPU_COLUMNS[i].kind])
            add(view, FIELD_CPUS, i, CPU_COLUMNS[i].column);
    }
    if (view->query->priced)
        add_charges(view, &total, with_cost, currency);
    add_measurements(view, &total);
    view->table =
        table_new("Usage", &g_array_index(view->columns, Column, 0), view->columns->len, view->query->calendar);
    view->rounds_hours = strcmp(format, "table") == 0 || strcmp(format, "html") == 0;
    view->has_rounding_row = rows_are_awards(view) && (view->rounds_hours || strcmp(format, "xlsx") == 0);
    view->sum = g_new0(UsageGroup, 1);
    view->cells = g_new(Cell, view->fields->len);
    table_set_source(view->table, add_rows, view);
    return view;
}

void usage_table_free(UsageTable *view)
{
    table_free(view->table);
    g_array_unref(view->columns);
    g_array_unref(view->fields);
    g_clear_pointer(&view->weighted, line_rounding_free);
    g_clear_pointer(&view->cost, line_rounding_free);
    g_free(view->sum);
    g_free(view->cells);
    g_free(view);
}

Table *usage_table_get(const UsageTable *view)
{
    return view->table;
}

bool usage_table_has_estimates(const UsageTable *view)
{
    return view->estimated[GRES_GPU] || view->estimated[GRES_SHARD] || view->estimated[GRES_MPS];
}
