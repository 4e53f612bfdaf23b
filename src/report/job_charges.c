#include "report/job_charges.h"

#include "format/text.h"
#include "periods/job_sums.h"
#include "usage/rule_text.h"

typedef struct {
    const char *award;
    const Rate *rate;
    int64_t seconds;
} ItemLine;

typedef struct {
    GArray *items;       /* ItemLine */
    GHashTable *effects; /* as in rule_effects.h */
    GPtrArray *rules;    /* its keys, in the order in which they apply */
    Charge weighted, cost;
} RowCharge;

struct JobCharges {
    const BillingHistory *history;
    Pseudonyms *pseudonyms;
    UsageQuery query;
    Usage *usage;
    JobSums *sums;
    RowCharge row; /* of the job that is being explained */
};

static void note_rule(RowCharge *row, const Rule *rule)
{
    if (g_hash_table_contains(row->effects, rule) && !g_ptr_array_find(row->rules, rule, NULL))
        g_ptr_array_insert(row->rules, rule_is_bundle(rule) ? 0 : -1, (void *)rule);
}

static void add_part(const UsagePart *part, void *context)
{
    RowCharge *row = context;
    if (part->count == 0)
        return;
    const Rate *rate = part->rate;
    const Quantity quantity = {rate->tres->kind, rate->is_blocked, part->count * window_seconds(part->window),
                               part->terms->multiplier};
    charge_add(&row->weighted, quantity, rate->weight);
    charge_add(&row->cost, quantity, rate->price);
    rule_effects_add(row->effects, part->terms, rate, quantity.seconds);
    note_rule(row, part->terms->bundle);
    for (guint i = 0; part->terms->factors != NULL && i < part->terms->factors->len; i++)
        note_rule(row, part->terms->factors->pdata[i]);
    if (rate->is_blocked) /* the bundle's line has them */
        return;
    FOR_EACH (ItemLine, item, row->items) {
        if (item->award == part->award && item->rate == rate) {
            item->seconds += quantity.seconds;
            return;
        }
    }
    g_array_append_vals(row->items, &(ItemLine){part->award, rate, quantity.seconds}, 1);
}

/* A small job costs less than a hundredth, so these have six decimals. */
static json_t *amount_to_json(Exact amount, bool is_known)
{
    const Exact millionth = EXACT_ONE / DECIMAL_ONE;
    Exact millionths = (amount + (amount < 0 ? -millionth : millionth) / 2) / millionth;
    return is_known ? json_real((double)millionths / DECIMAL_ONE) : json_null();
}

static json_t *decimal_to_json(Decimal value)
{
    return value != DECIMAL_NONE ? json_real((double)value / DECIMAL_ONE) : json_null();
}

static json_t *row_to_json(const RowCharge *row, const char *currency, Pseudonyms *pseudonyms)
{
    if (!charge_applies(row->weighted))
        return json_null();
    bool has_cost = charge_applies(row->cost);
    json_t *lines = json_array();
    Exact list = 0;
    FOR_EACH (const ItemLine, item, row->items) {
        const Rate *rate = item->rate;
        const Quantity quantity = {rate->tres->kind, false, item->seconds, MULTIPLIER_ONE};
        g_autofree char *name = describe_item(rate);
        list += quantity_amount(quantity, rate->price);
        json_array_append_new(
            lines,
            json_pack("{s:s, s:s, s:s?, s:o, s:o, s:o, s:o, s:o}", "kind", "list", "item", name, "award", item->award,
                      "hours", amount_to_json(quantity_amount(quantity, DECIMAL_ONE), true), "weight",
                      decimal_to_json(rate->weight), "price", decimal_to_json(rate->price), "weighted_hours",
                      amount_to_json(quantity_amount(quantity, rate->weight), rate->weight != DECIMAL_NONE), "cost",
                      amount_to_json(quantity_amount(quantity, rate->price), rate->price != DECIMAL_NONE)));
    }
    FOR_EACH_POINTER (const Rule, rule, row->rules) {
        const RuleEffect *effect = g_hash_table_lookup(row->effects, rule);
        if (rule_is_bundle(rule) && effect->gpu_seconds == 0)
            continue;
        json_array_append_new(
            lines,
            json_pack("{s:s, s:s, s:s?, s:o, s:o, s:o}", "kind", rule_is_bundle(rule) ? "bundle" : "factor", "item",
                      describe_rule(rule, pseudonyms, true), "reason", pseudonyms == NULL ? rule->reason : NULL,
                      "hours", amount_to_json(exact_product(effect->gpu_seconds, DECIMAL_ONE), rule_is_bundle(rule)),
                      "weighted_hours", amount_to_json(effect->weighted, true), "cost",
                      amount_to_json(effect->cost, has_cost)));
    }
    return json_pack("{s:o, s:o, s:o, s:o, s:s?}", "lines", lines, "list_cost", amount_to_json(list, has_cost),
                     "weighted_hours", amount_to_json(row->weighted.amount, true), "cost",
                     amount_to_json(row->cost.amount, has_cost), "currency", currency);
}

JobCharges *job_charges_new(const Selection *selection, const BillingHistory *history, const Cluster *cluster)
{
    JobCharges *charges = g_new(JobCharges, 1);
    *charges = (JobCharges){.history = history,
                            .pseudonyms = selection->pseudonyms,
                            .query = {.keys = {KEY_AWARD, KEY_RATE},
                                      .key_count = 2,
                                      .calendar = selection->settings->calendar,
                                      .billing = history,
                                      .visit_part = add_part,
                                      .context = &charges->row}};
    charges->usage = usage_new(&charges->query);
    charges->sums = job_sums_new(charges->usage, selection->ledger, cluster);
    return charges;
}

void job_charges_free(JobCharges *charges)
{
    usage_free(charges->usage);
    job_sums_free(charges->sums);
    g_free(charges);
}

json_t *job_charges_explain(JobCharges *charges, const Job *job)
{
    Pricing pricing = billing_history_pricing(charges->history, job->span);
    if (!pricing.has_rates)
        return json_null();
    g_autoptr(GArray) items = g_array_new(FALSE, FALSE, sizeof(ItemLine));
    g_autoptr(GHashTable) effects = rule_effects_new();
    g_autoptr(GPtrArray) rules = g_ptr_array_new();
    charges->row = (RowCharge){items, effects, .rules = rules};
    job_sums_add(charges->sums, job);
    return row_to_json(&charges->row, pricing.other_currency == NULL ? pricing.currency : "mixed currencies",
                       charges->pseudonyms);
}

/* With two decimals, and more where it has them. */
static NumberText amount_of(const json_t *object, const char *key)
{
    const json_t *value = json_object_get(object, key);
    if (!json_is_number(value))
        return (NumberText){"-"};
    NumberText amount = text_real(json_number_value(value), DECIMAL_PLACES, true);
    size_t length = strlen(amount.text);
    for (int places = DECIMAL_PLACES; places > 2 && amount.text[length - 1] == '0'; places--)
        amount.text[--length] = '\0';
    return amount;
}

static void print_line(GString *out, const json_t *line, const char *text)
{
    text_add_line(out, "    %14s %14s  %s", amount_of(line, "weighted_hours").text, amount_of(line, "cost").text, text);
}

void job_charge_print(const json_t *charge, GString *out)
{
    const json_t *lines = json_object_get(charge, "lines");
    if (lines == NULL)
        return;
    const char *currency = json_string_value(json_object_get(charge, "currency"));
    text_add_line(out, "  Charge");
    text_add_line(out, "    %14s %14s", "Weighted hours", currency != NULL ? currency : "Cost");
    for (size_t i = 0; i < json_array_size(lines); i++) {
        const json_t *line = json_array_get(lines, i);
        const char *kind = json_string_value(json_object_get(line, "kind"));
        const char *award = json_string_value(json_object_get(line, "award"));
        const char *reason = json_string_value(json_object_get(line, "reason"));
        g_autoptr(GString) text = g_string_new(json_string_value(json_object_get(line, "item")));
        if (g_str_equal(kind, "list"))
            g_string_append_printf(text, ": %s hours at weight %s and price %s, %s%s", amount_of(line, "hours").text,
                                   amount_of(line, "weight").text, amount_of(line, "price").text,
                                   award != NULL ? "award " : "no award", award != NULL ? award : "");
        if (g_str_equal(kind, "bundle"))
            g_string_append_printf(text, ": %s blocked GPU-hours", amount_of(line, "hours").text);
        if (reason != NULL)
            g_string_append_printf(text, " (%s)", reason);
        print_line(out, line, text->str);
    }
    print_line(out, charge, "Total");
}
