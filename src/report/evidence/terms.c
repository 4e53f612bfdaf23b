#include "report/evidence/terms.h"

#include "base/strings.h"
#include "report/statement/document.h"

static void set_text(json_t *object, const char *key, const char *text)
{
    if (text != NULL)
        json_object_set_new(object, key, json_string(text));
}

static void set_decimal(json_t *object, const char *key, Decimal value)
{
    if (value != DECIMAL_NONE)
        set_text(object, key, decimal_format(value, 0).text);
}

void json_set_window(json_t *object, const Calendar *calendar, Window window)
{
    if (window.from > 0)
        set_text(object, "from", calendar_format(calendar, window.from).text);
    if (window.to < TIME_MAX)
        set_text(object, "to", calendar_format(calendar, window.to).text);
}

json_t *award_as_configured(const Statement *statement, const Award *award)
{
    /* Sorted as they are shown, since a pseudonym's place among the names would hint at its own. */
    g_autoptr(GPtrArray) names = g_ptr_array_new();
    FOR_EACH_POINTER (const char, account, award->accounts)
        g_ptr_array_add(names, (void *)pseudonym_if_user(statement->pseudonyms, account));
    g_ptr_array_sort(names, strings_compare);
    json_t *accounts = json_array();
    FOR_EACH_POINTER (const char, name, names)
        json_array_append_new(accounts, json_string(name));

    json_t *object = json_pack("{s:s, s:o}", "id", award->id, "accounts", accounts);
    set_text(object, "title", award->title);
    set_text(object, "funder", award->funder);
    set_text(object, "pi", shown_pi(statement, award));
    set_text(object, "cluster", award->cluster);
    json_set_window(object, statement->calendar, award->window);
    set_decimal(object, "gpu_hours", award->granted_hours);
    return object;
}

json_t *rate_as_configured(const Statement *statement, const Rate *rate)
{
    json_t *object = json_pack("{s:s, s:s}", "gres", gres_kind_name(rate->tres->kind), "type",
                               rate->tres->type != NULL ? rate->tres->type : "untyped");
    json_set_window(object, statement->calendar, rate->window);
    set_decimal(object, "weight", rate->weight);
    set_decimal(object, "price", rate->price);
    return object;
}

/* An award has one element for as long as its terms stay the same. A closed period can keep older ones. */
static json_t *awards_of(const Statement *statement)
{
    json_t *awards = json_array();
    FOR_EACH_POINTER (const AwardLine, line, statement->awards) {
        json_t *last = NULL;
        Window window = line->award != NULL ? statement->window : NO_TIME;
        for (Window part = window; part.from < window.to; part = (Window){part.to, window.to}) {
            const Billing *billing = billing_history_at(statement->billing, part.from, &part.to);
            const Award *award = billing_find_award(billing, line->award->id);
            g_autoptr(json_t) terms = award != NULL && award_scope_includes(statement->request.scope, award)
                                          ? award_as_configured(statement, award)
                                          : NULL;
            if (terms == NULL) {
                last = NULL;
            } else if (json_equal(json_object_get(last, "award"), terms)) {
                json_set_window(last, statement->calendar, (Window){0, part.to});
            } else {
                last = json_object();
                json_set_window(last, statement->calendar, part);
                json_object_set(last, "award", terms);
                json_array_append_new(awards, last);
            }
        }
    }
    return awards;
}

json_t *terms_of(const Statement *statement)
{
    json_t *rates = json_array();
    FOR_EACH_POINTER (const ChargeLine, charge, statement->charges) {
        Rate rate = {charge->tres, charge->window, charge->weight, charge->price};
        json_array_append_new(rates, rate_as_configured(statement, &rate));
    }
    return json_pack("{s:o, s:o, s:s?, s:b}", "awards", awards_of(statement), "rates", rates, "currency",
                     statement->currency, "pseudonyms", statement->pseudonyms != NULL);
}
