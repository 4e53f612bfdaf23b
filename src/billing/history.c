#include "billing/history.h"

typedef struct {
    Window period;
    Billing *billing;
} ClosedBilling;

struct BillingHistory {
    const Billing *configured;
    GArray *closed; /* ClosedBilling */
    unsigned references;
};

static void closed_billing_clear(void *closed)
{
    billing_free(((ClosedBilling *)closed)->billing);
}

BillingHistory *billing_history_new(const Billing *configured)
{
    BillingHistory *history = g_new(BillingHistory, 1);
    *history = (BillingHistory){configured, g_array_new(FALSE, FALSE, sizeof(ClosedBilling)), 1};
    g_array_set_clear_func(history->closed, closed_billing_clear);
    return history;
}

BillingHistory *billing_history_ref(BillingHistory *history)
{
    history->references++;
    return history;
}

void billing_history_free(BillingHistory *history)
{
    if (history == NULL || --history->references > 0)
        return;
    g_array_unref(history->closed);
    g_free(history);
}

void billing_history_add_closed(BillingHistory *history, Window period, Billing *billing)
{
    ClosedBilling closed = {period, billing};
    g_array_append_val(history->closed, closed);
}

const Billing *billing_history_at(const BillingHistory *history, int64_t time, int64_t *until)
{
    FOR_EACH (const ClosedBilling, closed, history->closed) {
        if (time < closed->period.from) {
            *until = MIN(*until, closed->period.from);
            break;
        }
        if (time < closed->period.to) {
            *until = MIN(*until, closed->period.to);
            return closed->billing;
        }
    }
    return history->configured;
}

bool billing_history_lacks_award(const BillingHistory *history, const char *id, Window window)
{
    for (Window part = window; part.from < window.to; part = (Window){part.to, window.to})
        if (billing_find_award(billing_history_at(history, part.from, &part.to), id) == NULL)
            return true;
    return false;
}

GArray *billing_history_rates(const BillingHistory *history, const Tres *tres)
{
    GArray *rates = g_array_new(FALSE, FALSE, sizeof(Rate));
    for (Window part = {0, INT64_MAX}; part.from < INT64_MAX; part = (Window){part.to, INT64_MAX}) {
        const Rate *given =
            billing_rate_at(billing_history_at(history, part.from, &part.to), tres, part.from, &part.to);
        Rate rate = {tres, part, given != NULL ? given->weight : DECIMAL_NONE,
                     given != NULL ? given->price : DECIMAL_NONE, false};
        Rate *last = rates->len > 0 ? &g_array_index(rates, Rate, rates->len - 1) : NULL;
        if (last != NULL && last->weight == rate.weight && last->price == rate.price)
            last->window.to = part.to;
        else
            g_array_append_val(rates, rate);
    }
    return rates;
}

GPtrArray *billing_history_all(const BillingHistory *history)
{
    GPtrArray *all = g_ptr_array_new();
    g_ptr_array_add(all, (void *)history->configured);
    FOR_EACH (const ClosedBilling, closed, history->closed)
        g_ptr_array_add(all, closed->billing);
    return all;
}

static int compare_adjustments(const void *a, const void *b)
{
    return COMPARE((*(const Adjustment *const *)a)->time, (*(const Adjustment *const *)b)->time);
}

GPtrArray *billing_history_adjustments(const BillingHistory *history, AwardScope scope, Window window)
{
    GPtrArray *found = g_ptr_array_new();
    for (Window part = window; part.from < window.to; part = (Window){part.to, window.to}) {
        const Billing *billing = billing_history_at(history, part.from, &part.to);
        FOR_EACH (Adjustment, adjustment, billing->adjustments) {
            if (window_contains(part, adjustment->time) &&
                (award_scope_is_all(scope) ||
                 award_scope_includes(scope, billing_find_award(billing, adjustment->award))))
                g_ptr_array_add(found, adjustment);
        }
    }
    g_ptr_array_sort(found, compare_adjustments);
    return found;
}

static bool has_prices(const Billing *billing)
{
    FOR_EACH (const Rate, rate, billing->rates)
        if (rate->price != DECIMAL_NONE)
            return true;
    return false;
}

Pricing billing_history_pricing(const BillingHistory *history, Window window)
{
    Pricing pricing = {0};
    for (Window part = window; part.from < window.to; part = (Window){part.to, window.to}) {
        const Billing *billing = billing_history_at(history, part.from, &part.to);
        pricing.has_rates |= billing->rates->len > 0;
        FOR_EACH (const Rate, rate, billing->rates)
            pricing.has_whole_job_rates |= !tres_is_gres(rate->tres) && window_overlap(rate->window, part) > 0;
        if (!has_prices(billing))
            continue;
        pricing.has_prices = true;
        if (pricing.currency == NULL) {
            pricing.currency = billing->currency;
        } else if (billing->currency != NULL && g_ascii_strcasecmp(billing->currency, pricing.currency) != 0) {
            pricing.other_currency = billing->currency;
            pricing.other_since = part.from;
            break;
        }
    }
    return pricing;
}

bool billing_history_mixes_budget(const BillingHistory *history, const Award *award, Window window,
                                  const char *currency)
{
    if (award->granted == DECIMAL_NONE || award->unit != UNIT_MONEY || currency == NULL)
        return false;
    window = window_intersect(window, award->window);
    for (Window part = window; part.from < window.to; part = (Window){part.to, window.to}) {
        const Billing *terms = billing_history_at(history, part.from, &part.to);
        const char *then = billing_history_pricing(history, part).currency;
        if (then != NULL && g_ascii_strcasecmp(then, currency) != 0 && billing_find_award(terms, award->id) != NULL)
            return true;
    }
    return false;
}
