/* billing_text.c: awards and rates as the JSON that a closed period keeps. It is under the period's digest, so the form
 * is fixed. What format 1 did not have is written only where it is used. */
#include "base/error.h"
#include "base/strings.h"
#include "billing/billing.h"

#include <jansson.h>
#include <string.h>

G_DEFINE_AUTOPTR_CLEANUP_FUNC(json_t, json_decref)

static int compare_awards(const void *a, const void *b)
{
    return strcmp(((const Award *)a)->id, ((const Award *)b)->id);
}

static int compare_rates(const void *a, const void *b)
{
    return rate_compare(a, b);
}

/* In format 1, `gpu_hours` were plain ones. */
static const char *const GRANT_MEMBERS[GRANT_UNIT_COUNT] = {"card_hours", "weighted_hours", "budget", "gpu_hours"};

static GArray *sorted_copy(const void *items, guint count, guint item_size, GCompareFunc compare)
{
    GArray *copy = g_array_append_vals(g_array_new(FALSE, FALSE, item_size), items, count);
    g_array_sort(copy, compare);
    return copy;
}

static json_t *decimal_to_json(Decimal value)
{
    return value == DECIMAL_NONE ? json_null() : json_string(decimal_format(value, 0).text);
}

static json_t *names_to_json(const GPtrArray *names)
{
    g_autoptr(GArray) sorted = sorted_copy(names->pdata, names->len, sizeof(char *), strings_compare);
    json_t *list = json_array();
    for (guint i = 0; i < sorted->len; i++)
        json_array_append_new(list, json_string(g_array_index(sorted, const char *, i)));
    return list;
}

static json_t *with_match(json_t *object, const JobMatch *match)
{
    for (Trait trait = 0; trait < TRAIT_COUNT; trait++) {
        if (match->names[trait] != NULL)
            json_object_set_new(object, trait_name(trait), names_to_json(match->names[trait]));
    }
    return object;
}

static json_t *award_to_json(const Award *award)
{
    json_t *object =
        json_pack("{s:s, s:s?, s:s?, s:s?, s:s?, s:o, s:I, s:I, s:n}", "id", award->id, "title", award->title, "funder",
                  award->funder, "pi", award->pi, "cluster", award->cluster, "accounts", names_to_json(award->accounts),
                  "from", (json_int_t)award->window.from, "to", (json_int_t)award->window.to, "gpu_hours");
    if (award->granted != DECIMAL_NONE)
        json_object_set_new(object, GRANT_MEMBERS[award->unit], decimal_to_json(award->granted));
    if (award->labels->len > 0)
        json_object_set_new(object, "labels", json_object());
    FOR_EACH (const Label, label, award->labels)
        json_object_set_new(json_object_get(object, "labels"), label->name, json_string(label->value));
    return with_match(object, &award->narrowing);
}

static json_t *rate_to_json(const Rate *rate)
{
    return json_pack("{s:s, s:I, s:I, s:o, s:o}", "tres", rate->tres->name, "from", (json_int_t)rate->window.from, "to",
                     (json_int_t)rate->window.to, "weight", decimal_to_json(rate->weight), "price",
                     decimal_to_json(rate->price));
}

static json_t *rule_to_json(const Rule *rule)
{
    return with_match(json_pack("{s:s?, s:I, s:I, s:s?, s:o, s:I, s:I}", "cluster", rule->cluster, "from",
                                (json_int_t)rule->window.from, "to", (json_int_t)rule->window.to, "reason",
                                rule->reason, "factor", decimal_to_json(rule->factor), "cpus_per_gpu",
                                (json_int_t)rule->cpus_per_gpu, "memory_mb_per_gpu",
                                (json_int_t)rule->memory_mb_per_gpu),
                      &rule->match);
}

/* Its time is a window of one second, so that terms_within() treats it like any dated term. */
static json_t *adjustment_to_json(const Adjustment *adjustment)
{
    json_t *object =
        json_pack("{s:s, s:I, s:I, s:s?}", "award", adjustment->award, "from", (json_int_t)adjustment->time, "to",
                  (json_int_t)adjustment->time + 1, "reason", adjustment->reason);
    for (GrantUnit unit = 0; unit < CONFIGURED_UNIT_COUNT; unit++)
        json_object_set_new(object, adjustment_key(unit),
                            json_string(decimal_format_signed(adjustment->amounts[unit]).text));
    return object;
}

static void append_to_list(json_t *root, const char *key, json_t *term)
{
    if (json_object_get(root, key) == NULL)
        json_object_set_new(root, key, json_array());
    json_array_append_new(json_object_get(root, key), term);
}

static json_t *billing_to_json(const Billing *billing)
{
    g_autoptr(GArray) awards = sorted_copy(billing->awards->data, billing->awards->len, sizeof(Award), compare_awards);
    g_autoptr(GArray) rates = sorted_copy(billing->rates->data, billing->rates->len, sizeof(Rate), compare_rates);
    json_t *root = json_pack("{s:[], s:[], s:s?}", "awards", "rates", "currency", billing->currency);
    FOR_EACH (const Award, award, awards)
        json_array_append_new(json_object_get(root, "awards"), award_to_json(award));
    FOR_EACH (const Rate, rate, rates)
        json_array_append_new(json_object_get(root, "rates"), rate_to_json(rate));
    FOR_EACH (const Rule, rule, billing->rules)
        append_to_list(root, "rules", rule_to_json(rule));
    FOR_EACH (const Adjustment, adjustment, billing->adjustments)
        append_to_list(root, "adjustments", adjustment_to_json(adjustment));
    return root;
}

char *billing_to_text(const Billing *billing)
{
    g_autoptr(json_t) root = billing_to_json(billing);
    return json_dumps(root, JSON_COMPACT | JSON_SORT_KEYS);
}

static const char *name_from_json(const json_t *object, const char *key)
{
    return g_intern_string(json_string_value(json_object_get(object, key)));
}

static bool decimal_from_json(const json_t *object, const char *key, Decimal *value)
{
    const json_t *field = json_object_get(object, key);
    *value = DECIMAL_NONE;
    return json_is_null(field) || (json_is_string(field) && decimal_parse(json_string_value(field), value));
}

static bool window_from_json(const json_t *object, Window *window)
{
    *window = (Window){json_integer_value(json_object_get(object, "from")),
                       json_integer_value(json_object_get(object, "to"))};
    return 0 <= window->from && window->from < window->to && window->to <= TIME_MAX;
}

/* Cuts every dated term, of whatever kind, down to `window`. */
static json_t *terms_within(const Billing *billing, Window window)
{
    json_t *root = billing_to_json(billing);
    for (void *at = json_object_iter(root); at != NULL; at = json_object_iter_next(root, at)) {
        json_t *list = json_object_iter_value(at);
        for (size_t i = json_array_size(list); i-- > 0;) {
            json_t *term = json_array_get(list, i);
            Window dates;
            if (!window_from_json(term, &dates))
                continue;
            dates = window_intersect(dates, window);
            json_object_set_new(term, "from", json_integer(dates.from));
            json_object_set_new(term, "to", json_integer(dates.to));
            if (window_seconds(dates) == 0)
                json_array_remove(list, i);
        }
    }
    if (json_array_size(json_object_get(root, "rules")) == 0)
        json_object_del(root, "rules");
    if (json_array_size(json_object_get(root, "adjustments")) == 0)
        json_object_del(root, "adjustments");
    return root;
}

bool billing_same_within(const Billing *a, const Billing *b, Window window)
{
    g_autoptr(json_t) left = terms_within(a, window);
    g_autoptr(json_t) right = terms_within(b, window);
    return json_equal(left, right);
}

static bool match_from_json(const json_t *object, JobMatch *match)
{
    for (Trait trait = 0; trait < TRAIT_COUNT; trait++) {
        const json_t *names = json_object_get(object, trait_name(trait));
        for (size_t i = 0; i < json_array_size(names); i++) {
            if (!json_is_string(json_array_get(names, i)))
                return false;
            job_match_add(match, trait, json_string_value(json_array_get(names, i)));
        }
    }
    return true;
}

static bool grant_from_json(const json_t *object, Award *award)
{
    for (GrantUnit unit = 0; unit < GRANT_UNIT_COUNT; unit++) {
        if (json_is_string(json_object_get(object, GRANT_MEMBERS[unit]))) {
            award->unit = unit;
            return decimal_from_json(object, GRANT_MEMBERS[unit], &award->granted);
        }
    }
    return json_is_null(json_object_get(object, "gpu_hours"));
}

static bool add_award(Billing *billing, const json_t *object)
{
    Award *award = billing_add_award(billing, name_from_json(object, "id"));
    award->title = name_from_json(object, "title");
    award->funder = name_from_json(object, "funder");
    award->pi = name_from_json(object, "pi");
    award->cluster = name_from_json(object, "cluster");
    const json_t *accounts = json_object_get(object, "accounts");
    for (size_t i = 0; i < json_array_size(accounts); i++) {
        const char *account = json_string_value(json_array_get(accounts, i));
        if (account == NULL)
            return false;
        g_ptr_array_add(award->accounts, (void *)g_intern_string(account));
    }
    json_t *labels = json_object_get(object, "labels");
    for (void *at = json_object_iter(labels); at != NULL; at = json_object_iter_next(labels, at)) {
        Label label = {g_intern_string(json_object_iter_key(at)), name_from_json(labels, json_object_iter_key(at))};
        g_array_append_val(award->labels, label);
    }
    return award->id != NULL && window_from_json(object, &award->window) && grant_from_json(object, award) &&
           match_from_json(object, &award->narrowing);
}

static bool add_rate(Billing *billing, const json_t *object)
{
    const char *name = name_from_json(object, "tres");
    Rate rate = {.tres = name != NULL ? tres_from_any_name(name) : NULL};
    if (rate.tres == NULL || !window_from_json(object, &rate.window) ||
        !decimal_from_json(object, "weight", &rate.weight) || rate.weight == DECIMAL_NONE ||
        !decimal_from_json(object, "price", &rate.price))
        return false;
    g_array_append_val(billing->rates, rate);
    return true;
}

static bool add_rule(Billing *billing, const json_t *object)
{
    Rule *rule = billing_add_rule(billing);
    rule->cluster = name_from_json(object, "cluster");
    rule->reason = name_from_json(object, "reason");
    rule->cpus_per_gpu = json_integer_value(json_object_get(object, "cpus_per_gpu"));
    rule->memory_mb_per_gpu = json_integer_value(json_object_get(object, "memory_mb_per_gpu"));
    return window_from_json(object, &rule->window) && decimal_from_json(object, "factor", &rule->factor) &&
           match_from_json(object, &rule->match);
}

static bool add_adjustment(Billing *billing, const json_t *object)
{
    Window window;
    Adjustment adjustment = {.award = name_from_json(object, "award"), .reason = name_from_json(object, "reason")};
    if (adjustment.award == NULL || !window_from_json(object, &window))
        return false;
    adjustment.time = window.from;
    for (GrantUnit unit = 0; unit < GRANT_UNIT_COUNT; unit++) {
        const char *amount = json_string_value(json_object_get(object, adjustment_key(unit)));
        if (amount == NULL || !decimal_parse_signed(amount, &adjustment.amounts[unit]))
            return false;
    }
    g_array_append_val(billing->adjustments, adjustment);
    return true;
}

static bool add_each(Billing *billing, const json_t *list, bool (*add)(Billing *, const json_t *))
{
    for (size_t i = 0; i < json_array_size(list); i++)
        if (!add(billing, json_array_get(list, i)))
            return false;
    return json_is_array(list);
}

Billing *billing_from_text(const char *text, GError **error)
{
    g_autoptr(json_t) root = json_loads(text, 0, NULL);
    g_autoptr(Billing) billing = billing_new();
    billing->currency = name_from_json(root, "currency");
    const json_t *rules = json_object_get(root, "rules"), *adjustments = json_object_get(root, "adjustments");
    if (add_each(billing, json_object_get(root, "awards"), add_award) &&
        add_each(billing, json_object_get(root, "rates"), add_rate) &&
        (rules == NULL || add_each(billing, rules, add_rule)) &&
        (adjustments == NULL || add_each(billing, adjustments, add_adjustment)))
        return g_steal_pointer(&billing);
    error_set(error, ERROR_LEDGER,
              "the awards and rates stored with a closed period are damaged\n"
              "hint: run `gpuledger verify`, and restore the ledger from a backup");
    return NULL;
}
