/* run_summary.h: what a run prints when it is done. */
#pragma once

#include "model/run.h"
#include "report/selection.h"

/* Prints each cluster's figures and the findings; if `quiet`, only the findings that are new and call for action.
 * Marks the findings of the run's window and clusters as announced, which the caller commits.
 * Sets `*needs_attention` if an open finding is as grave as `fail_on`. */
bool run_summary_print(Ledger *ledger, const RunResult *result, const ReportSettings *settings, bool quiet,
                       bool *needs_attention, GError **error);
