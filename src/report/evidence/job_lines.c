#include "report/evidence/job_lines.h"

#include "format/csv_file.h"
#include "periods/sums.h"

#include <inttypes.h>

const char *const LINE_FIELD_NAMES[LINE_FIELD_COUNT] = {
    "cluster",     "job",       "job_id", "submit",         "source_row", "job_name",    "account",
    "user",        "award",     "node",   "gres",           "type",       "basis",       "count",
    "count_min",   "count_max", "month",  "from",           "to",         "gpu_seconds", "shard_seconds",
    "mps_seconds", "weight",    "price",  "weighted_hours", "cost"};

typedef struct {
    const Statement *statement;
    const char *cluster;
    GString *fields[LINE_FIELD_COUNT];
    LineVisitor visit;
    void *context;
} LineMaker;

NumberText line_amount(int64_t seconds, Decimal per_hour)
{
    enum { BILLION = 1000000000 };
    NumberText amount = {""};
    if (per_hour == DECIMAL_NONE)
        return amount;
    Exact billionths = (exact_product(seconds, per_hour) * (BILLION / DECIMAL_ONE) + HOUR_SECONDS / 2) / HOUR_SECONDS;
    g_snprintf(amount.text, sizeof amount.text, "%" PRId64 ".%09d", (int64_t)(billionths / BILLION),
               (int)(billionths % BILLION));
    return amount;
}

static void set_text(LineMaker *maker, LineField field, const char *text)
{
    g_string_assign(maker->fields[field], text != NULL ? text : "");
    if (csv_looks_like_formula(maker->fields[field]->str))
        g_string_prepend_c(maker->fields[field], '\'');
}

static void set_number(LineMaker *maker, LineField field, int64_t number)
{
    set_text(maker, field, text_decimal(number, 0, false).text);
}

static void set_owner(LineMaker *maker, const UsagePart *part)
{
    const Job *job = part->job;
    Pseudonyms *pseudonyms = maker->statement->pseudonyms;
    set_text(maker, LINE_CLUSTER, maker->cluster);
    set_text(maker, LINE_JOB, job_row_label(&job->row).text);
    set_number(maker, LINE_JOB_ID, job->row.id);
    set_text(maker, LINE_SUBMIT, calendar_format(maker->statement->calendar, job->row.submit).text);
    /* Keys can have 20 digits, and a spreadsheet keeps only 15 of a number. */
    g_string_printf(maker->fields[LINE_SOURCE_ROW], "job_db_inx=%" PRIu64, job->row.key);
    set_text(maker, LINE_JOB_NAME, pseudonyms == NULL ? job->row.name : NULL);
    set_text(maker, LINE_ACCOUNT, pseudonym_if_user(pseudonyms, job->account));
    set_text(maker, LINE_USER, pseudonym_of_user(pseudonyms, job->user));
    set_text(maker, LINE_AWARD, part->award);
}

static void set_holding(LineMaker *maker, const Holding *holding)
{
    set_text(maker, LINE_NODE, holding->node);
    set_text(maker, LINE_GRES, gres_kind_name(holding->kind));
    set_text(maker, LINE_TYPE, holding->type);
    set_text(maker, LINE_BASIS, basis_name(holding->basis));
    set_number(maker, LINE_COUNT, holding->count);
    set_number(maker, LINE_COUNT_MIN, holding->bounds.min);
    set_number(maker, LINE_COUNT_MAX, holding->bounds.max);
}

static void set_amounts(LineMaker *maker, const UsagePart *part)
{
    const Calendar *calendar = maker->statement->calendar;
    const Rate *rate = part->rate;
    int64_t seconds = part->holding->count * window_seconds(part->window);
    set_text(maker, LINE_MONTH, calendar_format_period(calendar, GRAIN_MONTH, part->window.from).text);
    set_text(maker, LINE_FROM, calendar_format(calendar, part->window.from).text);
    set_text(maker, LINE_TO, calendar_format(calendar, part->window.to).text);
    for (GresKind kind = 0; kind < GRES_KIND_COUNT; kind++)
        set_number(maker, LINE_SECONDS + kind, kind == part->holding->kind ? seconds : 0);
    set_text(maker, LINE_WEIGHT, rate->weight != DECIMAL_NONE ? decimal_format(rate->weight, 0).text : NULL);
    set_text(maker, LINE_PRICE, rate->price != DECIMAL_NONE ? decimal_format(rate->price, 0).text : NULL);
    set_text(maker, LINE_WEIGHTED_HOURS, line_amount(seconds, rate->weight).text);
    set_text(maker, LINE_COST, line_amount(seconds, rate->price).text);
}

static void make_line(const UsagePart *part, void *context)
{
    LineMaker *maker = context;
    set_owner(maker, part);
    set_holding(maker, part->holding);
    set_amounts(maker, part);
    const char *fields[LINE_FIELD_COUNT];
    for (size_t i = 0; i < LINE_FIELD_COUNT; i++)
        fields[i] = maker->fields[i]->str;
    maker->visit(fields, maker->context);
}

void job_lines_visit(const Selection *selection, const Statement *statement, LineVisitor visit, void *context)
{
    LineMaker maker = {.statement = statement, .visit = visit, .context = context};
    for (size_t i = 0; i < LINE_FIELD_COUNT; i++)
        maker.fields[i] = g_string_new(NULL);
    const UsageQuery query = {.keys = {KEY_NODE, KEY_TYPE, KEY_AWARD, KEY_MONTH, KEY_RATE},
                              .key_count = 5,
                              .filter = {.scope = statement->request.scope},
                              .calendar = statement->calendar,
                              .billing = statement->billing,
                              .visit_part = make_line,
                              .context = &maker};
    g_autoptr(GPtrArray) sums = g_ptr_array_new_with_free_func((GDestroyNotify)usage_free);
    g_ptr_array_add(sums, usage_new(&query));
    FOR_EACH (const Cluster, cluster, selection->clusters) {
        maker.cluster = cluster->name;
        if (g_ptr_array_find(statement->clusters, cluster->name, NULL))
            sums_add_cluster(sums, selection->ledger, cluster, statement->window, statement->request.restated);
    }
    for (size_t i = 0; i < LINE_FIELD_COUNT; i++)
        g_string_free(maker.fields[i], TRUE);
}
