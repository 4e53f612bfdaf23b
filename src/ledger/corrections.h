/* corrections.h: keeps each closed period's figures plus its corrections equal to today's. */
#pragma once

#include "ledger/closings.h"
#include "model/balance.h"

/* The Correction elements that the day's part of a closed period still lacks. The caller owns the array. */
GArray *ledger_missing_corrections(Ledger *ledger, const Closing *closing, const DayFacts *facts);
void ledger_add_corrections(Ledger *ledger, const Cluster *cluster, const GArray *corrections, int64_t now);
