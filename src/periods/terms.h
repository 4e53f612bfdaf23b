/* terms.h: the awards and rates that periods were closed with, and how today's compare. */
#pragma once

#include "billing/charge.h"
#include "billing/history.h"
#include "ledger/audit/closings.h"
#include "periods/job_cache.h"

/* The awards and rates that each closed period was closed with, and `configured` for all other time. */
BillingHistory *terms_history(Ledger *ledger, const Billing *configured, GError **error) G_GNUC_WARN_UNUSED_RESULT;
/* The same as it stood when `close` was made, for the time before its period. `own` are its terms, and are borrowed. */
BillingHistory *terms_history_before(Ledger *ledger, const Closing *close, const Billing *own,
                                     GError **error) G_GNUC_WARN_UNUSED_RESULT;

/* Everything is borrowed. */
typedef struct {
    const BillingHistory *history; /* from terms_history() */
    const Billing *configured;
    const Calendar *calendar;
    const GArray *clusters; /* Cluster */
    AwardScope scope;
    const UsageFilter *part; /* NULL, or an account's or some nodes' usage, which has no grants or adjustments */
    JobCache *job_cache;     /* may be NULL */
} TermsQuestion;

/* NULL if the configured terms give the same figures for `window`, which lies within one closed period. Otherwise a
 * phrase that says what they give, such as "a cost of 2.40 in place of 24.00", which the caller frees. */
char *terms_difference(Ledger *ledger, const TermsQuestion *question, Window window);

/* The shares of MIG instances, as in UsageQuery, to and from the JSON that a close keeps. The text is interned, and
 * NULL if there are none. The caller owns the table. */
const char *mig_shares_to_text(GHashTable *shares);
GHashTable *mig_shares_from_text(const char *text);
