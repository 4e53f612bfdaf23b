#include "report/job_charges.h"

#include "base/windows.h"
#include "format/text.h"
#include "ledger/audit/closings.h"
#include "periods/sums.h"
#include "usage/rule_text.h"

#include <inttypes.h>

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

static void row_charge_free(void *data)
{
    RowCharge *row = data;
    g_array_unref(row->items);
    g_hash_table_unref(row->effects);
    g_ptr_array_unref(row->rules);
    g_free(row);
}

/* The caller frees it. */
static char *row_identity(const Job *job)
{
    return g_strdup_printf("%" PRIu32 " %" PRId64, job->row.id, job->row.submit);
}

static void note_rule(RowCharge *row, const Rule *rule)
{
    if (g_hash_table_contains(row->effects, rule) && !g_ptr_array_find(row->rules, rule, NULL))
        g_ptr_array_insert(row->rules, rule_is_bundle(rule) ? 0 : -1, (void *)rule);
}

static void add_part(const UsagePart *part, void *rows)
{
    g_autofree char *identity = row_identity(part->job);
    RowCharge *row = g_hash_table_lookup(rows, identity);
    if (row == NULL || part->count == 0)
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

static json_t *row_to_json(const RowCharge *row, const char *currency)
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
        json_array_append_new(
            lines, json_pack("{s:s, s:s, s:s?, s:o, s:o, s:o}", "kind", rule_is_bundle(rule) ? "bundle" : "factor",
                             "item", describe_rule(rule, NULL, true), "reason", rule->reason, "hours",
                             amount_to_json(exact_product(effect->gpu_seconds, DECIMAL_ONE), rule_is_bundle(rule)),
                             "weighted_hours", amount_to_json(effect->weighted, true), "cost",
                             amount_to_json(effect->cost, has_cost)));
    }
    return json_pack("{s:o, s:o, s:o, s:o, s:s?}", "lines", lines, "list_cost", amount_to_json(list, has_cost),
                     "weighted_hours", amount_to_json(row->weighted.amount, true), "cost",
                     amount_to_json(row->cost.amount, has_cost), "currency", currency);
}

json_t *job_charges_explain(const Selection *selection, const BillingHistory *history, const Cluster *cluster,
                            const GPtrArray *jobs)
{
    g_autoptr(GHashTable) rows = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, row_charge_free);
    g_autoptr(GHashTable) labels = NULL;
    g_autoptr(GArray) spans = windows_new(NO_TIME);
    FOR_EACH_POINTER (const Job, job, jobs) {
        RowCharge *row = g_new(RowCharge, 1);
        *row = (RowCharge){g_array_new(FALSE, FALSE, sizeof(ItemLine)), rule_effects_new(), .rules = g_ptr_array_new()};
        g_hash_table_insert(rows, row_identity(job), row);
        name_set_add(&labels, job_row_label(&job->row).text);
        /* A close may have had the job running for longer than it turned out to. */
        g_autoptr(GArray) closings = ledger_closings(selection->ledger, (Window){job->span.to, job->span.to + 1});
        if (billing_history_pricing(history, job->span).has_rates)
            windows_add(spans,
                        (Window){job->span.from,
                                 closings->len > 0 ? g_array_index(closings, Closing, 0).window.to : job->span.to});
    }
    const UsageQuery query = {.keys = {KEY_AWARD, KEY_RATE},
                              .key_count = 2,
                              .filter = {.jobs = labels},
                              .calendar = selection->settings->calendar,
                              .billing = history,
                              .visit_part = add_part,
                              .context = rows};
    g_autoptr(GPtrArray) sums = g_ptr_array_new_with_free_func((GDestroyNotify)usage_free);
    g_ptr_array_add(sums, usage_new(&query));
    FOR_EACH (const Window, span, spans)
        sums_add_cluster(sums, selection->ledger, cluster, *span, false);
    json_t *charges = json_array();
    FOR_EACH_POINTER (const Job, job, jobs) {
        g_autofree char *identity = row_identity(job);
        Pricing pricing = billing_history_pricing(history, job->span);
        json_array_append_new(charges,
                              row_to_json(g_hash_table_lookup(rows, identity),
                                          pricing.other_currency == NULL ? pricing.currency : "mixed currencies"));
    }
    return charges;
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
