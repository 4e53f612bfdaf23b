/* day.h: reconciles one day's hours with slurmdbd's hour table. No I/O and no clock. */
#pragma once

#include "model/balance.h"
#include "model/finding.h"

/* Covers the day's hours that start before the horizon. Adds a finding for each cause, and one for each stretch of
 * hours with an unexplained remainder beyond `tolerance` seconds. The caller owns the result. */
DayBalance *reconcile_day(const DayFacts *facts, int64_t tolerance, GPtrArray *findings);
