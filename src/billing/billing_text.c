/* billing_text.c: awards and rates as the JSON that a closed period keeps. It is under the period's digest, so the form
 * is fixed. */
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

static int compare_rates(const void *left, const void *right)
{
    const Rate *a = left, *b = right;
    int order = tres_compare(a->tres, b->tres);
    return order != 0 ? order : COMPARE(a->window.from, b->window.from);
}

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

static json_t *award_to_json(const Award *award)
{
    g_autoptr(GArray) names =
        sorted_copy(award->accounts->pdata, award->accounts->len, sizeof(char *), strings_compare);
    json_t *accounts = json_array();
    for (guint i = 0; i < names->len; i++)
        json_array_append_new(accounts, json_string(g_array_index(names, const char *, i)));
    return json_pack("{s:s, s:s?, s:s?, s:s?, s:s?, s:o, s:I, s:I, s:o}", "id", award->id, "title", award->title,
                     "funder", award->funder, "pi", award->pi, "cluster", award->cluster, "accounts", accounts, "from",
                     (json_int_t)award->window.from, "to", (json_int_t)award->window.to, "gpu_hours",
                     decimal_to_json(award->granted_hours));
}

static json_t *rate_to_json(const Rate *rate)
{
    return json_pack("{s:s, s:I, s:I, s:o, s:o}", "tres", rate->tres->name, "from", (json_int_t)rate->window.from, "to",
                     (json_int_t)rate->window.to, "weight", decimal_to_json(rate->weight), "price",
                     decimal_to_json(rate->price));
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
    return root;
}

bool billing_same_within(const Billing *a, const Billing *b, Window window)
{
    g_autoptr(json_t) left = terms_within(a, window);
    g_autoptr(json_t) right = terms_within(b, window);
    return json_equal(left, right);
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
    return award->id != NULL && window_from_json(object, &award->window) &&
           decimal_from_json(object, "gpu_hours", &award->granted_hours);
}

static bool add_rate(Billing *billing, const json_t *object)
{
    const char *name = name_from_json(object, "tres");
    Rate rate = {.tres = name != NULL ? tres_from_name(name) : NULL};
    if (rate.tres == NULL || !window_from_json(object, &rate.window) ||
        !decimal_from_json(object, "weight", &rate.weight) || rate.weight == DECIMAL_NONE ||
        !decimal_from_json(object, "price", &rate.price))
        return false;
    g_array_append_val(billing->rates, rate);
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
    if (add_each(billing, json_object_get(root, "awards"), add_award) &&
        add_each(billing, json_object_get(root, "rates"), add_rate))
        return g_steal_pointer(&billing);
    error_set(error, ERROR_LEDGER,
              "the awards and rates stored with a closed period are damaged\n"
              "hint: run `gpuledger verify`, and restore the ledger from a backup");
    return NULL;
}
