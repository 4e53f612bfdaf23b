/* hour_evidence.h: what each hour of a day shows of whether its jobs are all there. lost_time.h judges by it. */
#pragma once

#include "reconcile/replay/worksheet.h"

/* Fills the empty array `evidence` with a HourEvidence for each hour of a replayed day. */
void hour_evidence_of_day(const Worksheet *sheet, GArray *evidence);
