/* printed.h: puts the figures that sreport really printed in place of those worked out from its tables. */
#pragma once

#include "model/printed_report.h"
#include "reconcile/summary/summary.h"

typedef struct {
    const PrintedReport *report;
    bool is_complete;           /* every TRES was asked for, so one without a line has no usage */
    const GArray *clusters;     /* Cluster: all that a truncated name may stand for */
    const GArray *associations; /* AssociationRow, for the account report */
    const GArray *account_rows; /* AccountUsageRow of the window in sreport's table, by start; likewise */
} Printed;

/* The banner's window. `hint` settles which of a repeated hour is meant, and may be NULL. */
bool printed_window(const PrintedReport *report, const Calendar *calendar, const Window *hint, Window *window,
                    GError **error) G_GNUC_WARN_UNUSED_RESULT;

/* Works on a summary of the whole window that is not yet finished. Lines that the report lacks are dropped, and
 * counted in summary->lines_not_printed. A cut name that fits several, or none, is an ERROR_INPUT. */
bool cluster_summary_take_printed(ClusterSummary *summary, const UsageTables *tables, const Printed *printed,
                                  GError **error) G_GNUC_WARN_UNUSED_RESULT;
