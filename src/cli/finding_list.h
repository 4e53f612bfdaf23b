/* finding_list.h: the stored findings that a command shows, and how it shows those that recur. */
#pragma once

#include "cli/command.h"
#include "ledger/findings.h"

/* As ledger_findings(), but only of the call's clusters, and graded by the call's tolerance. */
GArray *findings_select(Ledger *ledger, const Invocation *call, FindingFilter filter);

/* Findings that differ only in their time, as those of a cause that lasts do. An error is always on its own. */
typedef struct {
    const StoredFinding *first;
    size_t count;
    Window window;
    int64_t amount;
} FindingSeries;

/* The FindingSeries of StoredFinding elements, in the order of their first ones. Borrows `findings`. */
GArray *finding_series(const GArray *findings);
/* "3 times from 2026-03-28 to 2026-03-31, amounts adding up to -288,000 s". The caller frees it. */
char *finding_series_text(const FindingSeries *series, const Calendar *calendar);
