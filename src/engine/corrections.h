/* corrections.h: keeps each closed period's figures plus its corrections equal to today's. */
#pragma once

#include "ledger/audit/closings.h"
#include "model/balance.h"

/* The Correction elements that the day's part of a closed period still lacks. The caller owns the array. */
GArray *corrections_missing(Ledger *ledger, const Closing *closing, const DayFacts *facts);
/* Stores those, with a finding. */
void corrections_add(Ledger *ledger, const Closing *closing, const DayFacts *facts, int64_t now);
