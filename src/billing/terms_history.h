/* terms_history.h: which awards and rates apply at which time. */
#pragma once

#include "billing/terms.h"

/* A closed period keeps the terms that it was closed with. The configured ones apply to all other time. */
typedef struct TermsHistory TermsHistory;

/* Borrows `configured`. */
TermsHistory *terms_history_new(const Terms *configured);
void terms_history_free(TermsHistory *history);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(TermsHistory, terms_history_free)

/* Takes `terms`. Periods are added in order of time and do not overlap. */
void terms_history_add_closed(TermsHistory *history, Window period, Terms *terms);
/* Never NULL. Lowers `*until` to the time at which other terms take over. */
const Terms *terms_history_at(const TermsHistory *history, int64_t time, int64_t *until);

/* The Rate elements of `tres` for all time, in order, with a new one wherever the weight or the price changes. Where it
 * has no rate, both are DECIMAL_NONE. The caller owns the array. */
GArray *terms_history_rates(const TermsHistory *history, const Tres *tres);

/* What the terms in force during a window say of money. */
typedef struct {
    bool has_rates, has_prices;
    const char *currency;       /* of the prices; NULL if not named */
    const char *other_currency; /* NULL, unless later prices are in another */
    int64_t other_since;
} Pricing;

/* Prices that were closed without a currency are taken to be in the one that the window's other prices name. */
Pricing terms_history_pricing(const TermsHistory *history, Window window);
