#include "report/evidence/job_lines.h"

#include "format/csv_file.h"
#include "periods/sums.h"

#include <inttypes.h>

const char *const LINE_FIELD_NAMES[LINE_FIELD_COUNT] = {
    "cluster",     "job",       "job_id", "submit", "source_row", "job_name",       "account",
    "user",        "award",     "node",   "gres",   "type",       "basis",          "count",
    "count_min",   "count_max", "month",  "from",   "to",         "gpu_seconds",    "shard_seconds",
    "mps_seconds", "weight",    "price",  "rules",  "factor",     "weighted_hours", "cost"};

typedef struct {
    const Statement *statement;
    const char *cluster;
    GString *fields[LINE_FIELD_COUNT];
    LineVisitor visit;
    void *context;
} LineMaker;

NumberText line_amount(Quantity quantity, Decimal per_hour)
{
    enum { BILLION = 1000000000 };
    NumberText amount = {""};
    if (per_hour == DECIMAL_NONE)
        return amount;
    Exact billionths = (quantity_amount(quantity, per_hour) + EXACT_ONE / BILLION / 2) / (EXACT_ONE / BILLION);
    g_snprintf(amount.text, sizeof amount.text, "%" PRId64 ".%09d", (int64_t)(billionths / BILLION),
               (int)(billionths % BILLION));
    return amount;
}

NumberText line_factor(Multiplier multiplier)
{
    int places = MULTIPLIER_PLACES;
    for (; places > 0 && multiplier % 10 == 0; places--)
        multiplier /= 10;
    return text_decimal(multiplier, places, false);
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

static void set_holding(LineMaker *maker, const UsagePart *part)
{
    const Holding *holding = part->holding;
    bool is_held = holding != NULL && !part->rate->is_blocked;
    set_text(maker, LINE_NODE, holding != NULL ? holding->node : NULL);
    set_text(maker, LINE_GRES, rate_item(part->rate));
    set_text(maker, LINE_TYPE, part->rate->tres->type);
    set_text(maker, LINE_BASIS, is_held ? basis_name(holding->basis) : NULL);
    set_number(maker, LINE_COUNT, part->count);
    set_number(maker, LINE_COUNT_MIN, is_held ? holding->bounds.min : part->count);
    set_number(maker, LINE_COUNT_MAX, is_held ? holding->bounds.max : part->count);
}

static void append_rule(LineMaker *maker, const Rule *rule)
{
    GString *numbers = maker->fields[LINE_RULES];
    g_string_append_printf(numbers, "%s%u", numbers->len > 0 ? " " : "",
                           GPOINTER_TO_UINT(g_hash_table_lookup(maker->statement->rule_numbers, rule)));
}

static void set_rules(LineMaker *maker, const UsagePart *part)
{
    const JobTerms *terms = part->terms;
    set_text(maker, LINE_RULES, NULL);
    if (part->rate->is_blocked)
        append_rule(maker, terms->bundle);
    /* A line that only has bounds is charged nothing, so the statement may not list its rules. */
    for (guint i = 0; terms->factors != NULL && part->count > 0 && i < terms->factors->len; i++)
        append_rule(maker, terms->factors->pdata[i]);
    set_text(maker, LINE_FACTOR, line_factor(part->count > 0 ? terms->multiplier : MULTIPLIER_ONE).text);
}

static void set_amounts(LineMaker *maker, const UsagePart *part)
{
    const Calendar *calendar = maker->statement->calendar;
    const Rate *rate = part->rate;
    const Quantity quantity = {rate->tres->kind, rate->is_blocked, part->count * window_seconds(part->window),
                               part->terms->multiplier};
    set_text(maker, LINE_MONTH, calendar_format_period(calendar, GRAIN_MONTH, part->window.from).text);
    set_text(maker, LINE_FROM, calendar_format(calendar, part->window.from).text);
    set_text(maker, LINE_TO, calendar_format(calendar, part->window.to).text);
    for (GresKind kind = 0; kind < GRES_KIND_COUNT; kind++)
        set_number(maker, LINE_SECONDS + kind, kind == quantity.kind && !quantity.is_blocked ? quantity.seconds : 0);
    set_text(maker, LINE_WEIGHT, rate->weight != DECIMAL_NONE ? decimal_format(rate->weight, 0).text : NULL);
    set_text(maker, LINE_PRICE, rate->price != DECIMAL_NONE ? decimal_format(rate->price, 0).text : NULL);
    set_text(maker, LINE_WEIGHTED_HOURS, line_amount(quantity, rate->weight).text);
    set_text(maker, LINE_COST, line_amount(quantity, rate->price).text);
}

static void make_line(const UsagePart *part, void *context)
{
    LineMaker *maker = context;
    set_owner(maker, part);
    set_holding(maker, part);
    set_rules(maker, part);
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
    const UsageQuery query = {.keys = {KEY_AWARD, KEY_MONTH, KEY_RATE},
                              .key_count = 3,
                              .filter = statement->filter,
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
