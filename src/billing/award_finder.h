/* award_finder.h: which award an account's usage belongs to at a given time. */
#pragma once

#include "billing/history.h"
#include "model/facts.h"

/* It remembers its answers, so it is cheap to ask about each job. Only one thread may use it. */
typedef struct AwardFinder AwardFinder;

/* Borrows `history`. Copies what it needs of `cluster` and `parents`: AccountParent, by account and time. */
AwardFinder *award_finder_new(const BillingHistory *history, const Cluster *cluster, const GArray *parents);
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
