/* verdict.h: the findings that go with a reconciliation, and whether a person should look. */
#pragma once

#include "report/findings.h"

/* The unresolved StoredFinding elements of the summaries' clusters and windows, followed by some with the number 0
 * for what only the summaries show. The caller owns the array. */
GArray *verdict_findings(Ledger *ledger, const GPtrArray *summaries, const ReportSettings *settings);
