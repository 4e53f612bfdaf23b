/* verdict.h: the findings that go with a reconciliation, and whether a person should look. */
#pragma once

#include "cli/command.h"
#include "ledger/findings.h"

/* The unresolved StoredFinding elements of the summaries' clusters and windows, followed by some with the number 0
 * for what only the summaries show. The caller owns the array. */
GArray *verdict_findings(Ledger *ledger, const GPtrArray *summaries, const Invocation *call);
/* How many of the StoredFinding elements are open and at least as grave as fail_on. */
size_t verdict_failures(const GArray *findings, const Config *config);

/* A table of StoredFinding elements. The caller owns it. */
Table *findings_table(const GArray *findings, const Calendar *calendar);
