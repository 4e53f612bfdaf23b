/* balances.h: the stored reconciliation of each hour. */
#pragma once

#include "ledger/ledger.h"
#include "model/balance.h"

/* Replaces the day's hours and causes. */
void ledger_store_balance(Ledger *ledger, const Cluster *cluster, Window day, const DayBalance *balance);
/* Whether the ledger holds just these hours and causes for the day, in whatever order. */
bool ledger_balance_equals(Ledger *ledger, const Cluster *cluster, Window day, const DayBalance *balance);
/* The hours that start in `window` and their causes, both by hour, and without the flags. The caller owns the result.
 */
DayBalance *ledger_balance(Ledger *ledger, const Cluster *cluster, Window window);
