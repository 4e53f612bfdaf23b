/* stored.h: explains stored hours that a rollup of today's rows would not give. */
#pragma once

#include "reconcile/replay/worksheet.h"

/* Replays every hour, settles which release's rules wrote it, and enters the late and purged records that evidence
 * shows. The cells must have their job sums. */
void stored_explain(Worksheet *sheet);

/* Why the hour has no row for `tres`. CAUSE_COUNT if nothing explains it. */
FindingCode stored_absence_cause(const Worksheet *sheet, const Hour *hour, size_t tres);
