#include "report/evidence/terms.h"

#include "base/strings.h"
#include "report/statement/document.h"
#include "usage/rule_text.h"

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

/* Sorted as they are shown, since a pseudonym's place among the names would hint at its own. */
static json_t *names_as_shown(const Statement *statement, Trait trait, const GPtrArray *names)
{
    g_autoptr(GPtrArray) shown = g_ptr_array_new();
    FOR_EACH_POINTER (const char, name, names)
        g_ptr_array_add(shown, (void *)shown_trait(statement->pseudonyms, trait, name));
    g_ptr_array_sort(shown, strings_compare);
    json_t *list = json_array();
    FOR_EACH_POINTER (const char, name, shown)
        json_array_append_new(list, json_string(name));
    return list;
}

static void set_match(json_t *object, const Statement *statement, const JobMatch *match, const char *(*key)(Trait))
{
    for (Trait trait = 0; trait < TRAIT_COUNT; trait++) {
        if (match->names[trait] != NULL)
            json_object_set_new(object, key(trait), names_as_shown(statement, trait, match->names[trait]));
    }
}

json_t *award_as_configured(const Statement *statement, const Award *award)
{
    json_t *object =
        json_pack("{s:s, s:o}", "id", award->id, "accounts", names_as_shown(statement, TRAIT_ACCOUNT, award->accounts));
    set_match(object, statement, &award->narrowing, trait_plural);
    set_text(object, "title", award->title);
    set_text(object, "funder", award->funder);
    set_text(object, "pi", shown_pi(statement, award));
    set_text(object, "cluster", award->cluster);
    json_set_window(object, statement->calendar, award->window);
    if (!statement_divides_awards(statement))
        set_decimal(object, grant_key(award->unit), award->granted);
    /* Labels can be the facility's own notes, so only its own folder has them. */
    if (award->labels->len == 0 || !statement_is_for_facility(statement))
        return object;
    json_object_set_new(object, "labels", json_object());
    FOR_EACH (const Label, label, award->labels)
        set_text(json_object_get(object, "labels"), label->name,
                 pseudonym_of_text_if_user(statement->pseudonyms, label->value));
    return object;
}

/* As the statement's charges name it. */
static json_t *rate_as_charged(const Statement *statement, const Rate *rate)
{
    json_t *object = json_pack("{s:s, s:s}", "gres", rate_item(rate), "type",
                               rate->tres->type != NULL ? rate->tres->type : "untyped");
    json_set_window(object, statement->calendar, rate->window);
    set_decimal(object, "weight", rate->weight);
    set_decimal(object, "price", rate->price);
    return object;
}

json_t *rate_as_configured(const Statement *statement, const Rate *rate)
{
    json_t *object = rate_as_charged(statement, rate);
    if (!tres_is_gres(rate->tres)) {
        json_object_del(object, "gres");
        json_object_del(object, "type");
        set_text(object, "tres", rate_item(rate));
    }
    return object;
}

json_t *rule_as_configured(const Statement *statement, const Rule *rule)
{
    json_t *object = json_object();
    set_match(object, statement, &rule->match, trait_name);
    set_text(object, "cluster", rule->cluster);
    json_set_window(object, statement->calendar, rule->window);
    set_decimal(object, "factor", rule->factor);
    if (rule->cpus_per_gpu > 0)
        json_object_set_new(object, "cpus_per_gpu", json_integer(rule->cpus_per_gpu));
    if (rule->memory_mb_per_gpu > 0)
        json_object_set_new(object, "memory_per_gpu", json_integer(rule->memory_mb_per_gpu));
    set_text(object, "reason", statement->pseudonyms == NULL ? rule->reason : NULL);
    return object;
}

json_t *adjustment_as_configured(const Statement *statement, const Adjustment *adjustment)
{
    json_t *object = json_pack("{s:s, s:s}", "award", adjustment->award, "date",
                               calendar_format(statement->calendar, adjustment->time).text);
    for (GrantUnit unit = 0; unit < CONFIGURED_UNIT_COUNT; unit++)
        set_text(object, adjustment_key(unit), decimal_format_signed(adjustment->amounts[unit]).text);
    set_text(object, "reason", statement->pseudonyms == NULL ? adjustment->reason : NULL);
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
    FOR_EACH_POINTER (const ChargeLine, charge, statement->charges)
        json_array_append_new(rates, rate_as_charged(statement, &charge->rate));
    json_t *rules = json_array();
    FOR_EACH (const RuleLine, rule, statement->rules) {
        json_t *object = json_pack("{s:I, s:s}", "rule", (json_int_t)json_array_size(rules) + 1, "text", rule->text);
        set_decimal(object, "factor", rule->factor);
        set_text(object, "reason", rule->reason);
        json_array_append_new(rules, object);
    }
    json_t *adjustments = json_array();
    FOR_EACH_POINTER (const Adjustment, adjustment, statement->adjustments)
        json_array_append_new(adjustments, adjustment_as_configured(statement, adjustment));
    return json_pack("{s:o, s:o, s:o, s:o, s:s?, s:b}", "awards", awards_of(statement), "rates", rates, "rules", rules,
                     "adjustments", adjustments, "currency", statement->currency, "pseudonyms",
                     statement->pseudonyms != NULL);
}
