/* freeze.h: makes the copy from which a closed period is read. None of these commits. */
#pragma once

#include "billing/billing.h"
#include "ledger/audit/closings.h"

/* What a close keeps of the configuration. Everything is borrowed. */
typedef struct {
    const Billing *billing;
    const char *facility;   /* may be NULL */
    GHashTable *mig_shares; /* as in UsageQuery */
} FrozenSettings;

/* Closes the window of `closing`, which must be open, for every cluster. Set its window, label, time, `who` and reason
 * first. */
bool freeze_period(Ledger *ledger, Closing *closing, const FrozenSettings *settings,
                   GError **error) G_GNUC_WARN_UNUSED_RESULT;

/* Format 1 froze only a period's jobs and terms. Right after such a ledger is opened, this freezes the rest as it
 * stands. It does nothing to any other ledger. */
bool freeze_old_periods(Ledger *ledger, const FrozenSettings *settings, GError **error) G_GNUC_WARN_UNUSED_RESULT;
/* Adds a link to the chain that covers that. It must follow before the first commit. */
void seal_old_periods(Ledger *ledger, int64_t now);
