#include "report/usage/usage_table.h"

#include "report/usage/cpus.h"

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

/* Hundredths. The lines and the difference add up to the total. */
typedef struct {
    int64_t *lines, difference, total;
} Rounded;

struct UsageTable {
    const UsageQuery *query;
    const GPtrArray *groups;
    bool estimated[GRES_KIND_COUNT];
    Rounded weighted, cost;
    Cell *rounding; /* a last row, or NULL */
    GArray *columns, *fields;
    Table *table;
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

static Exact exact_value(const UsageGroup *group, Field field)
{
    if (field.kind == FIELD_HELD)
        return exact_product(group->held[field.index].seconds, DECIMAL_ONE);
    return field.kind == FIELD_COST ? group->cost.amount : group->weighted.amount;
}

static Rounded round_lines(const UsageTable *view, Field field)
{
    const GPtrArray *groups = view->groups;
    g_autofree Exact *exact = g_new(Exact, groups->len + 1);
    for (guint i = 0; i < groups->len; i++)
        exact[i] = exact_value(groups->pdata[i], field);
    Rounded rounded = {.lines = g_new(int64_t, groups->len + 1)};
    rounded.total = rows_are_awards(view) ? exact_round_each(exact, groups->len, rounded.lines, &rounded.difference)
                                          : exact_round_lines(exact, groups->len, rounded.lines);
    return rounded;
}

static void add_charges(UsageTable *view, const UsageGroup *total, bool with_cost, const char *currency)
{
    int64_t unrated = total->weighted.left_out_gpu_seconds;
    view->weighted = round_lines(view, (Field){FIELD_WEIGHTED, 0});
    add(view, FIELD_WEIGHTED, 0, (Column){"weighted_hours", "Weighted hours", COLUMN_DECIMAL, 0, 2, "no rate"});
    add(view, FIELD_UNRATED, 0, seconds_column("unrated_gpu_seconds", "Unrated GPU-hours", unrated > 0));
    if (!with_cost)
        return;
    view->cost = round_lines(view, (Field){FIELD_COST, 0});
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
static Cell sum_cell(const UsageGroup *group, Field field, int64_t weighted, int64_t cost)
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
        return unless_all_left_out(group, charge_applies(group->weighted), cell_int(weighted));
    case FIELD_UNRATED:
        return cell_int(group->weighted.left_out_gpu_seconds);
    case FIELD_COST:
        return unless_all_left_out(group, charge_applies(group->cost), cell_int(cost));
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

static Cell row_cell(UsageTable *view, size_t row, Field field)
{
    const UsageGroup *group = view->groups->pdata[row];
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
        return sum_cell(group, field, view->weighted.lines != NULL ? view->weighted.lines[row] : 0,
                        view->cost.lines != NULL ? view->cost.lines[row] : 0);
    }
}

static bool add_rows(Table *table, void *context, GError **error G_GNUC_UNUSED)
{
    UsageTable *view = context;
    g_autofree Cell *cells = g_new(Cell, view->fields->len);
    for (guint row = 0; row < view->groups->len; row++) {
        for (guint i = 0; i < view->fields->len; i++)
            cells[i] = row_cell(view, row, g_array_index(view->fields, Field, i));
        table_add_row(table, cells, view->fields->len);
    }
    if (view->rounding != NULL)
        table_add_row(table, view->rounding, view->fields->len);
    return true;
}

static void set_total(UsageTable *view, const UsageGroup *total)
{
    g_autofree Cell *cells = g_new(Cell, view->fields->len);
    for (guint i = 0; i < view->fields->len; i++) {
        Field field = g_array_index(view->fields, Field, i);
        bool is_bound = field.kind == FIELD_ESTIMATE_MARK || field.kind == FIELD_MIN || field.kind == FIELD_MAX;
        cells[i] = is_bound && total->held[field.index].min != total->held[field.index].max
                       ? bounds_cell(total->held[field.index], field.kind)
                       : sum_cell(total, field, view->weighted.total, view->cost.total);
    }
    table_set_total(view->table, cells, view->fields->len);
}

/* The row that makes the awards add up to the total, or NULL if they do. A workbook's hours are not rounded. */
static Cell *rounding_row(const UsageTable *view, bool rounds_hours)
{
    g_autofree Cell *cells = g_new(Cell, view->fields->len);
    bool needed = false;
    for (guint i = 0; i < view->fields->len; i++) {
        Field field = g_array_index(view->fields, Field, i);
        cells[i] = sum_cell(&(UsageGroup){0}, field, view->weighted.difference, view->cost.difference);
        if (field.kind == FIELD_HELD && rounds_hours) {
            Rounded hours = round_lines(view, field);
            cells[i] = cell_int(hours.difference * (HOUR_SECONDS / 100));
            g_free(hours.lines);
        }
        needed |= cells[i].integer != 0;
    }
    cells[0] = cell_text("(rounding)");
    return needed ? g_steal_pointer(&cells) : NULL;
}

UsageTable *usage_table_new(Usage *usage, const char *format, bool with_cost, const char *currency,
                            const bool shows_tres[TRES_KIND_COUNT])
{
    UsageTable *view = g_new0(UsageTable, 1);
    view->query = usage_query(usage);
    view->groups = usage_groups(usage);
    view->columns = g_array_new(FALSE, FALSE, sizeof(Column));
    view->fields = g_array_new(FALSE, FALSE, sizeof(Field));
    FOR_EACH_POINTER (const UsageGroup, group, view->groups) {
        for (GresKind kind = 0; kind < GRES_KIND_COUNT; kind++)
            view->estimated[kind] |= group->held[kind].min != group->held[kind].max;
    }

    UsageGroup total = usage_total(usage);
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
    bool rounds_hours = strcmp(format, "table") == 0 || strcmp(format, "html") == 0;
    if (rows_are_awards(view) && (rounds_hours || strcmp(format, "xlsx") == 0))
        view->rounding = rounding_row(view, rounds_hours);
    table_set_source(view->table, add_rows, view);
    /* Steps overlap, so their sum would mean nothing. */
    if (view->groups->len > 1 && !usage_query_has(view->query, KEY_STEP))
        set_total(view, &total);
    return view;
}

void usage_table_free(UsageTable *view)
{
    table_free(view->table);
    g_array_unref(view->columns);
    g_array_unref(view->fields);
    g_free(view->weighted.lines);
    g_free(view->cost.lines);
    g_free(view->rounding);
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
