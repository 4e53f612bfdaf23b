/* findings.h: the stored findings that a command shows, and how it shows those that recur. */
#pragma once

#include "ledger/audit/findings.h"
#include "report/selection.h"

/* As ledger_findings(), but only of the chosen clusters, and with the severities that today's tolerance gives. */
GArray *findings_select(Ledger *ledger, const ReportSettings *settings, FindingFilter filter);
/* The same, one at a time. */
void findings_visit(Ledger *ledger, const ReportSettings *settings, FindingFilter filter, FindingVisitor visit,
                    void *context);

/* Findings that differ only in their time, as those of a cause that lasts do. An error is always on its own. */
typedef struct {
    const StoredFinding *first;
    size_t count;
    Window window;
    int64_t size; /* the amounts, added up without their signs */
} FindingSeries;

/* The FindingSeries of StoredFinding elements, in the order of their first ones. Borrows `findings`. */
GArray *finding_series(const GArray *findings);
/* The steps of that, for findings that come one at a time. `places` tells where each series is in `all`. */
GHashTable *series_places_new(void);
/* False if the finding belongs to none of them. */
bool series_join(GArray *all, GHashTable *places, const StoredFinding *stored);
void series_begin(GArray *all, GHashTable *places, const StoredFinding *first);
/* "3 times from 2026-03-28 to 2026-03-31, 80.00 GPU-hours in all". The caller frees it. */
char *finding_series_text(const FindingSeries *series, const Calendar *calendar);

/* Whether it is open and at least as grave as `fail_on`. */
bool finding_needs_attention(const StoredFinding *stored, const ReportSettings *settings);
/* How many of the StoredFinding elements do. */
size_t findings_needing_attention(const GArray *findings, const ReportSettings *settings);
/* A table of StoredFinding elements. The caller owns it. */
Table *findings_table(const GArray *findings, const Calendar *calendar);
/* Writes what `gpuledger findings` shows, and says whether any of it needs attention. */
bool findings_save(const Selection *selection, FindingFilter filter, bool *needs_attention,
                   GError **error) G_GNUC_WARN_UNUSED_RESULT;
