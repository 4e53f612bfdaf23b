#include "billing/billing.h"

#include "base/strings.h"

const char *grant_key(GrantUnit unit)
{
    return unit == UNIT_MONEY ? "budget" : adjustment_key(unit);
}

const char *adjustment_key(GrantUnit unit)
{
    static const char *const keys[GRANT_UNIT_COUNT] = {"gpu_hours", "weighted_hours", "cost", "gpu_hours"};
    return keys[unit];
}

const char *rate_item(const Rate *rate)
{
    return rate->is_blocked ? BLOCKED_GPU : gres_kind_name(rate->tres->kind);
}

int rate_compare(const Rate *a, const Rate *b)
{
    if (a->is_blocked != b->is_blocked)
        return COMPARE(a->is_blocked, b->is_blocked);
    return a->tres != b->tres ? tres_compare(a->tres, b->tres) : COMPARE(a->window.from, b->window.from);
}

const char *label_name(const char *written)
{
    g_autofree char *name = g_strdup(written);
    return intern_lower(g_strstrip(g_strdelimit(name, "_", ' ')));
}

const char *award_label(const Award *award, const char *name)
{
    for (guint i = 0; award != NULL && i < award->labels->len; i++) {
        if (g_array_index(award->labels, Label, i).name == name)
            return g_array_index(award->labels, Label, i).value;
    }
    return NULL;
}

bool award_scope_includes(AwardScope scope, const Award *award)
{
    if (scope.award != NULL)
        return award != NULL && g_str_equal(award->id, scope.award);
    return scope.funder == NULL ||
           (award != NULL && award->funder != NULL && g_ascii_strcasecmp(award->funder, scope.funder) == 0);
}

static void award_clear(void *data)
{
    Award *award = data;
    g_ptr_array_unref(award->accounts);
    job_match_clear(&award->narrowing);
    g_array_unref(award->labels);
}

static void rule_clear(void *rule)
{
    job_match_clear(&((Rule *)rule)->match);
}

Billing *billing_new(void)
{
    Billing *billing = g_new0(Billing, 1);
    billing->awards = g_array_new(FALSE, FALSE, sizeof(Award));
    g_array_set_clear_func(billing->awards, award_clear);
    billing->rates = g_array_new(FALSE, FALSE, sizeof(Rate));
    billing->rules = g_array_new(FALSE, FALSE, sizeof(Rule));
    g_array_set_clear_func(billing->rules, rule_clear);
    billing->adjustments = g_array_new(FALSE, FALSE, sizeof(Adjustment));
    return billing;
}

void billing_free(Billing *billing)
{
    if (billing == NULL)
        return;
    g_array_unref(billing->awards);
    g_array_unref(billing->rates);
    g_array_unref(billing->rules);
    g_array_unref(billing->adjustments);
    g_free(billing);
}

Award *billing_add_award(Billing *billing, const char *id)
{
    Award award = {.id = g_intern_string(id),
                   .accounts = g_ptr_array_new(),
                   .window = ALL_TIME,
                   .granted = DECIMAL_NONE,
                   .labels = g_array_new(FALSE, FALSE, sizeof(Label))};
    g_array_append_val(billing->awards, award);
    return &g_array_index(billing->awards, Award, billing->awards->len - 1);
}

const Award *billing_find_award(const Billing *billing, const char *id)
{
    FOR_EACH (const Award, award, billing->awards) {
        if (g_str_equal(award->id, id))
            return award;
    }
    return NULL;
}

Rule *billing_add_rule(Billing *billing)
{
    Rule rule = {.window = ALL_TIME, .factor = DECIMAL_NONE};
    g_array_append_val(billing->rules, rule);
    return &g_array_index(billing->rules, Rule, billing->rules->len - 1);
}

bool term_in_force(Window window, int64_t time, int64_t *until)
{
    if (time < window.to)
        *until = MIN(*until, time < window.from ? window.from : window.to);
    return window_contains(window, time);
}

const Rate *billing_rate_at(const Billing *billing, const Tres *tres, int64_t time, int64_t *until)
{
    const Rate *of_any_type = NULL;
    FOR_EACH (const Rate, rate, billing->rates) {
        if (rate->tres == tres) {
            if (term_in_force(rate->window, time, until))
                return rate;
        } else if (tres->kind != GRES_GPU && rate->tres->kind == tres->kind && rate->tres->type == NULL &&
                   term_in_force(rate->window, time, until)) {
            of_any_type = rate;
        }
    }
    return of_any_type;
}
