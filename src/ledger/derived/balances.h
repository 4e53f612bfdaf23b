/* balances.h: the stored reconciliation of each hour. */
#pragma once

#include "ledger/ledger.h"
#include "model/balance.h"

/* Replaces the day's hours and causes. It sorts `balance`. */
void ledger_store_balance(Ledger *ledger, const Cluster *cluster, Window day, DayBalance *balance);
/* The hours that start in `window` and their causes, by hour and without the flags. The caller owns the result. */
DayBalance *ledger_balance(Ledger *ledger, const Cluster *cluster, Window window);
/* HourEvidence of the hours that `window` touches, in order. The caller owns the array. */
GArray *ledger_hour_evidence(Ledger *ledger, const Cluster *cluster, Window window);
