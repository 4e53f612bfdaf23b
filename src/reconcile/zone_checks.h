/* zone_checks.h: whether slurmdbd counted its sums in the ledger's time zone. If not, all of them would differ, so the
 * caller compares none. Both checks add the same finding, which the ledger therefore holds once. */
#pragma once

#include "model/balance.h"
#include "model/finding.h"

/* False, with a finding, if one of slurmdbd's day rows, of UsageRow, does not begin at midnight. */
bool check_zone_of_days(const GArray *rows, const Calendar *calendar, GPtrArray *findings);
/* False, with a finding, if the day's hour rows begin at a quarter or half past the hour, or at a quarter to. */
bool check_zone_of_hours(const DayFacts *facts, GPtrArray *findings);
