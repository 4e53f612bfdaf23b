/* replay.h: fills in a day's worksheet. */
#pragma once

#include "reconcile/replay/worksheet.h"

/* Every figure and entry, with the entries of each hour merged and ordered by TRES, cause and subject. Borrows `facts`.
 * The caller owns the result. */
Worksheet *replay_day(const DayFacts *facts);
