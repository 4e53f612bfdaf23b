/* document_bill.c: from the list price, through each rule and adjustment, to what is due. */
#include "base/strings.h"
#include "format/text.h"
#include "report/statement/document.h"

static Charge charge_in(const Statement *statement, GrantUnit unit)
{
    return unit == UNIT_MONEY ? statement->total.cost : statement->total.weighted;
}

static Exact effect_in(const RuleLine *rule, GrantUnit unit)
{
    return unit == UNIT_MONEY ? rule->cost : rule->weighted;
}

static int64_t adjustment_in(const Adjustment *adjustment, GrantUnit unit)
{
    return exact_round(exact_product(HOUR_SECONDS, adjustment->amounts[unit]));
}

Bill bill_of(const Statement *statement, GrantUnit unit)
{
    Exact list = charge_in(statement, unit).amount;
    FOR_EACH (const RuleLine, rule, statement->rules)
        list -= effect_in(rule, unit);
    int64_t adjustments = 0;
    FOR_EACH_POINTER (const Adjustment, adjustment, statement->adjustments)
        adjustments += adjustment_in(adjustment, unit);
    return (Bill){exact_round(list), adjustments, exact_round(charge_in(statement, unit).amount) + adjustments};
}

bool statement_has_bill(const Statement *statement, GrantUnit unit)
{
    bool has_any = charge_applies(charge_in(statement, unit));
    FOR_EACH_POINTER (const Adjustment, adjustment, statement->adjustments)
        has_any |= adjustment->amounts[unit] != 0;
    return has_any;
}

/* One row of the table. Amounts are hundredths. */
typedef struct {
    const char *kind, *item, *reason, *award;
    Cell rule, date, gpu_hours;
    int64_t weighted, cost;
} Step;

static void add_step(Table *table, Step step, bool is_total)
{
    const Cell cells[] = {cell_text(step.item),
                          cell_text(step.kind),
                          step.rule,
                          cell_text(step.award),
                          step.date,
                          cell_text(step.reason),
                          step.gpu_hours,
                          cell_int(step.weighted),
                          cell_int(step.cost)};
    (is_total ? table_set_total : table_add_row)(table, cells, G_N_ELEMENTS(cells));
}

static Cell hours_cell(int64_t seconds)
{
    return cell_int(exact_round(exact_product(seconds, DECIMAL_ONE)));
}

/* Returns what the rows so far lack of the usage's own total, since each is rounded by itself. */
static Step add_rules(Table *table, const Statement *statement, Bill weighted, Bill cost)
{
    Step rest = {"rounding", "(rounding)", .weighted = weighted.due - weighted.adjustments - weighted.list,
                 .cost = cost.due - cost.adjustments - cost.list};
    for (guint i = 0; i < statement->rules->len; i++) {
        const RuleLine *rule = &g_array_index(statement->rules, RuleLine, i);
        Step step = {rule->factor == DECIMAL_NONE ? "bundle" : "factor",
                     rule->text,
                     rule->reason,
                     .rule = cell_int(i + 1),
                     .gpu_hours = hours_cell(rule->gpu_seconds),
                     .weighted = exact_round(rule->weighted),
                     .cost = exact_round(rule->cost)};
        if (rule->has_matched)
            add_step(table, step, false);
        rest.weighted -= step.weighted;
        rest.cost -= step.cost;
    }
    return rest;
}

static void add_adjustments(Table *table, const Statement *statement)
{
    FOR_EACH_POINTER (const Adjustment, adjustment, statement->adjustments) {
        g_autofree char *item =
            g_strdup_printf("Adjustment to %s on %s", adjustment->award,
                            calendar_format_period(statement->calendar, GRAIN_DAY, adjustment->time).text);
        int64_t hours = adjustment_in(adjustment, UNIT_CARD_HOURS);
        add_step(table,
                 (Step){"adjustment", item, statement->pseudonyms == NULL ? adjustment->reason : NULL,
                        adjustment->award, .date = cell_int(adjustment->time),
                        .gpu_hours = hours != 0 ? cell_int(hours) : cell_null(),
                        .weighted = adjustment_in(adjustment, UNIT_WEIGHTED_HOURS),
                        .cost = adjustment_in(adjustment, UNIT_MONEY)},
                 false);
    }
}

static void add_cautions(Document *document)
{
    const Statement *statement = document->statement;
    g_autoptr(GPtrArray) unmatched = g_ptr_array_new();
    FOR_EACH (const RuleLine, rule, statement->rules) {
        if (!rule->has_matched)
            g_ptr_array_add(unmatched, (void *)rule->text);
    }
    g_ptr_array_add(unmatched, NULL);
    g_autofree char *list = g_strjoinv("; ", (char **)unmatched->pdata);
    if (*list != '\0')
        strings_add(document->method, "These rules matched no job in this period: %s.", list);
    if (statement->omits_adjustments)
        strings_add(document->cautions, "Adjustments to awards that also apply to other clusters are left out. The "
                                        "statement of all clusters has them.");
    if (statement->uncounted_jobs > 0)
        strings_add(document->cautions,
                    "The charges are too low, since the CPUs, memory or billing units of %s are not recorded.",
                    text_count(statement->uncounted_jobs, "job").text);
    bool charges_whole_jobs = billing_history_pricing(statement->billing, statement->window).has_whole_job_rates;
    if (charges_whole_jobs && statement->cpus == NULL)
        strings_add(document->method, "CPUs, memory and billing units are charged only for the jobs that held GPUs, "
                                      "since the ledger keeps no others.");
}

void document_add_bill(Document *document)
{
    const Statement *statement = document->statement;
    bool has_cost = statement_has_bill(statement, UNIT_MONEY),
         has_weighted = statement_has_bill(statement, UNIT_WEIGHTED_HOURS);
    const Column columns[] = {
        {"item", "Item", .kind = COLUMN_TEXT},
        {"kind", "Kind", COLUMN_TEXT, .formats = FORMATS_FOR_PROGRAMS},
        {"rule", "Rule", COLUMN_ID, .formats = FORMATS_FOR_PROGRAMS},
        {"award", "Award", COLUMN_TEXT, .formats = FORMATS_FOR_PROGRAMS},
        {"date", "Date", COLUMN_DAY, .formats = FORMATS_FOR_PROGRAMS},
        {"reason", "Reason", COLUMN_TEXT, shown_if(statement->pseudonyms == NULL), .if_null = ""},
        {"gpu_hours", "GPU-hours", COLUMN_DECIMAL, .places = 2, .if_null = ""},
        {"weighted_hours", "Weighted hours", COLUMN_DECIMAL, shown_if(has_weighted), .places = 2},
        {"cost", document->cost_heading, COLUMN_DECIMAL, shown_if(has_cost), .places = 2},
    };
    const char *title = "From list price to what is due";
    Table *table = table_new(title, columns, G_N_ELEMENTS(columns), statement->calendar);
    const Bill weighted = bill_of(statement, UNIT_WEIGHTED_HOURS), cost = bill_of(statement, UNIT_MONEY);
    if (has_cost || has_weighted)
        add_step(table,
                 (Step){"list", "List price", .gpu_hours = hours_cell(statement->total.seconds[GRES_GPU]),
                        .weighted = weighted.list, .cost = cost.list},
                 false);
    Step rest = add_rules(table, statement, weighted, cost);
    if (rest.weighted != 0 || rest.cost != 0)
        add_step(table, rest, false);
    add_adjustments(table, statement);
    add_step(table, (Step){"due", "Due", .weighted = weighted.due, .cost = cost.due}, true);
    Section *section = document_add_section(document, "bill", title, table);
    section->for_people = statement->adjustments->len > 0 || ((has_cost || has_weighted) && table_row_count(table) > 1);
    section->note = g_strdup("Each factor works on what the lines above it leave. Its GPU-hours are those of the jobs "
                             "that it matched, and a bundle's are those that it added to the charge. The other tables "
                             "include the rules, but not the adjustments.");
    add_cautions(document);
}
