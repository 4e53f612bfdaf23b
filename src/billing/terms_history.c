#include "billing/terms_history.h"

typedef struct {
    Window period;
    Terms *terms;
} ClosedTerms;

struct TermsHistory {
    const Terms *configured;
    GArray *closed; /* ClosedTerms */
};

static void closed_terms_clear(void *closed)
{
    terms_free(((ClosedTerms *)closed)->terms);
}

TermsHistory *terms_history_new(const Terms *configured)
{
    TermsHistory *history = g_new(TermsHistory, 1);
    *history = (TermsHistory){configured, g_array_new(FALSE, FALSE, sizeof(ClosedTerms))};
    g_array_set_clear_func(history->closed, closed_terms_clear);
    return history;
}

void terms_history_free(TermsHistory *history)
{
    if (history == NULL)
        return;
    g_array_unref(history->closed);
    g_free(history);
}

void terms_history_add_closed(TermsHistory *history, Window period, Terms *terms)
{
    ClosedTerms closed = {period, terms};
    g_array_append_val(history->closed, closed);
}

const Terms *terms_history_at(const TermsHistory *history, int64_t time, int64_t *until)
{
    FOR_EACH (const ClosedTerms, closed, history->closed) {
        if (time < closed->period.from) {
            *until = MIN(*until, closed->period.from);
            break;
        }
        if (time < closed->period.to) {
            *until = MIN(*until, closed->period.to);
            return closed->terms;
        }
    }
    return history->configured;
}

GArray *terms_history_rates(const TermsHistory *history, const Tres *tres)
{
    GArray *rates = g_array_new(FALSE, FALSE, sizeof(Rate));
    for (Window part = {0, INT64_MAX}; part.from < INT64_MAX; part = (Window){part.to, INT64_MAX}) {
        const Rate *given = terms_rate_at(terms_history_at(history, part.from, &part.to), tres, part.from, &part.to);
        Rate rate = {tres, part, given != NULL ? given->weight : DECIMAL_NONE,
                     given != NULL ? given->price : DECIMAL_NONE};
        Rate *last = rates->len > 0 ? &g_array_index(rates, Rate, rates->len - 1) : NULL;
        if (last != NULL && last->weight == rate.weight && last->price == rate.price)
            last->window.to = part.to;
        else
            g_array_append_val(rates, rate);
    }
    return rates;
}

static bool has_prices(const Terms *terms)
{
    FOR_EACH (const Rate, rate, terms->rates)
        if (rate->price != DECIMAL_NONE)
            return true;
    return false;
}

Pricing terms_history_pricing(const TermsHistory *history, Window window)
{
    Pricing pricing = {0};
    for (Window part = window; part.from < window.to; part = (Window){part.to, window.to}) {
        const Terms *terms = terms_history_at(history, part.from, &part.to);
        pricing.has_rates |= terms->rates->len > 0;
        if (!has_prices(terms))
            continue;
        pricing.has_prices = true;
        if (pricing.currency == NULL) {
            pricing.currency = terms->currency;
        } else if (terms->currency != NULL && g_ascii_strcasecmp(terms->currency, pricing.currency) != 0) {
            pricing.other_currency = terms->currency;
            pricing.other_since = part.from;
            break;
        }
    }
    return pricing;
}
