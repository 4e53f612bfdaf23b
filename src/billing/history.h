/* history.h: which awards and rates apply at which time. */
#pragma once

#include "billing/billing.h"

/* A closed period keeps the awards and rates that it was closed with. The configured ones apply to all other time. */
typedef struct BillingHistory BillingHistory;

/* Borrows `configured`. */
BillingHistory *billing_history_new(const Billing *configured);
/* Each reference is freed by itself. */
BillingHistory *billing_history_ref(BillingHistory *history);
void billing_history_free(BillingHistory *history);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(BillingHistory, billing_history_free)

/* Takes `billing`. Periods are added in order of time and do not overlap. */
void billing_history_add_closed(BillingHistory *history, Window period, Billing *billing);
/* Never NULL. Lowers `*until` to the time at which other awards and rates take over. */
const Billing *billing_history_at(const BillingHistory *history, int64_t time, int64_t *until);
/* Whether the terms of some of `window` have no award with that id. */
bool billing_history_lacks_award(const BillingHistory *history, const char *id, Window window);

/* The Rate elements of `tres` for all time, in order, with a new one wherever the weight or the price changes. Where
 * it has no rate, both are DECIMAL_NONE. The caller owns the array. */
GArray *billing_history_rates(const BillingHistory *history, const Tres *tres);
/* Each Billing that applies at some time. The caller owns the array. */
GPtrArray *billing_history_all(const BillingHistory *history);
/* Pointers to the Adjustment elements that are dated within `window`, by time. The caller owns the array. */
GPtrArray *billing_history_adjustments(const BillingHistory *history, AwardScope scope, Window window);

/* What the rates in force during a window say of money. */
typedef struct {
    bool has_rates, has_prices;
    bool has_whole_job_rates;   /* for CPUs, memory or billing */
    const char *currency;       /* of the prices; NULL if not named */
    const char *other_currency; /* NULL, unless later prices are in another */
    int64_t other_since;
} Pricing;

/* Prices that were closed without a currency are taken to be in the one that the window's other prices name. */
Pricing billing_history_pricing(const BillingHistory *history, Window window);
/* Whether `award` has a budget, and the terms of some of its time in `window` are not in `currency`. Currencies are
 * never converted, so such a budget has no balance. */
bool billing_history_mixes_budget(const BillingHistory *history, const Award *award, Window window,
                                  const char *currency);
