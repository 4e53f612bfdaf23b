/* findings.h: the stored findings that a command shows, and how it shows those that recur. */
#pragma once

#include "ledger/audit/findings.h"
#include "report/selection.h"

/* As ledger_findings(), but only of the chosen clusters, and with the severities that today's tolerance gives. */
GArray *findings_select(Ledger *ledger, const ReportSettings *settings, FindingFilter filter);

/* Findings that differ only in their time, as those of a cause that lasts do. An error is always on its own. */
typedef struct {
    const StoredFinding *first;
    size_t count;
    Window window;
    int64_t size; /* the amounts, added up without their signs */
} FindingSeries;

/* The FindingSeries of StoredFinding elements, in the order of their first ones. Borrows `findings`. */
GArray *finding_series(const GArray *findings);
/* "3 times from 2026-03-28 to 2026-03-31, 80.00 GPU-hours in all". The caller frees it. */
char *finding_series_text(const FindingSeries *series, const Calendar *calendar);

/* How many of the StoredFinding elements are open and at least as grave as `fail_on`. */
size_t findings_needing_attention(const GArray *findings, const ReportSettings *settings);
/* A table of StoredFinding elements. The caller owns it. */
Table *findings_table(const GArray *findings, const Calendar *calendar);
/* Writes what `gpuledger findings` shows. As text, `briefly` shows a series once. `if_none` is a whole line. */
bool findings_save(const Selection *selection, const GArray *findings, bool briefly, const char *if_none,
                   GError **error) G_GNUC_WARN_UNUSED_RESULT;
