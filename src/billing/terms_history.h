/* terms_history.h: which terms apply when, and which award an account's usage belongs to. */
#pragma once

#include "billing/terms.h"
#include "model/facts.h"

/* A closed period keeps the terms that it was closed with. The configured ones apply to all other time. */
typedef struct TermsHistory TermsHistory;

/* Borrows `configured`. ledger_terms() builds one from a ledger's closings. */
TermsHistory *terms_history_new(const Terms *configured);
void terms_history_free(TermsHistory *history);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(TermsHistory, terms_history_free)

/* Takes `terms`. Periods are added in order of time and do not overlap. */
void terms_history_add_closed(TermsHistory *history, Window period, Terms *terms);
/* Never NULL. Lowers `*until` to the time at which other terms take over. */
const Terms *terms_history_at(const TermsHistory *history, int64_t time, int64_t *until);

/* The rate of `tres` from `time` until it may change. Without one, both weight and price are DECIMAL_NONE. */
Rate terms_history_rate_from(const TermsHistory *history, const Tres *tres, int64_t time);

/* What the terms in force during a window say of money. */
typedef struct {
    bool has_rates, has_prices;
    const char *currency;       /* of the prices; NULL if not named */
    const char *other_currency; /* NULL, unless later prices are in another */
    int64_t other_since;
} Pricing;

/* Prices that were closed without a currency are taken to be in the one that the window's other prices name. */
Pricing terms_history_pricing(const TermsHistory *history, Window window);

/* Remembers its answers, so it is cheap to ask for each job, and is for one thread. */
typedef struct AwardFinder AwardFinder;

/* Borrows `history`. `cluster` is interned. Copies what it needs of `parents`: AccountParent, by account and time. */
AwardFinder *award_finder_new(const TermsHistory *history, const char *cluster, const GArray *parents);
void award_finder_free(AwardFinder *finder);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(AwardFinder, award_finder_free)

/* The award that claims `account`, or else its nearest ancestor, at `time`; NULL if none does. `account` is interned
 * or NULL. Lowers `*until` to the next time at which the answer may change, so a job is split like this:
 *
 *     for (Window part = counted; part.from < counted.to; part = (Window){part.to, counted.to}) {
 *         const Award *award = award_finder_at(finder, job->account, part.from, &part.to);
 *         add(award, part);
 *     }
 *
 * One award can be several Award values, one for each closed period: compare their ids. */
const Award *award_finder_at(AwardFinder *finder, const char *account, int64_t time, int64_t *until);
