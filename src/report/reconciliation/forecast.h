/* forecast.h: what sreport should print for time that was read from sacct, and which of its figures the facts decide.
 * The facts leave a few rules of the rollup open, so there can be several forecasts, of which the closest is kept. */
#pragma once

#include "ledger/day_walk.h"
#include "model/listing.h"
#include "model/printed_report.h"
#include "reconcile/summary/summary.h"

enum { RESERVATIONS_TOLD_APART = 3 };

typedef struct {
    Prediction prediction;
    /* The first few reservations that only jobs name, or 0; and a bit for each, and one for all others, that says
     * whether to take it as having the flag IGNORE_JOBS. */
    uint32_t reservations[RESERVATIONS_TOLD_APART];
    unsigned ignores_jobs;
    bool has_power_downs;
} Forecast;

/* The Forecast elements to try, the likeliest first. `hours` is the time without sums, which this widens a little and
 * they borrow. The caller owns the array. */
GArray *forecasts_new(Ledger *ledger, const ClusterSummary *summary, GArray *hours, Doubts doubts);

/* Calls `visit` with the facts of each day of the summary's window that the ledger covers. `forecast` may be NULL. */
void days_visit(Ledger *ledger, const ClusterSummary *summary, const Forecast *forecast,
                void (*visit)(const DayFacts *facts, void *context), void *context);
/* Reconciles those days, and adds the hours that it forecasts to `tables`. `forecast` may be NULL. The caller
 * owns the result. */
DayBalance *forecast_balance(Ledger *ledger, const ClusterSummary *summary, const Forecast *forecast,
                             UsageTables *tables);

/* Nothing shows how long a job waited for a boot. So an excess in sreport's figure is put down to that if it is no more
 * than the waits of `with_waits`, a forecast with the longest that the facts allow. `unit` is that of the figures. */
void summary_allow_for_waits(ClusterSummary *summary, const ClusterSummary *with_waits, int64_t unit);

bool column_can_be_checked(UsageColumn column, Doubts doubts);
/* Removes the lines that cannot. */
void summary_drop_unchecked(ClusterSummary *summary, Doubts doubts);
/* Appends text that says which those are, and why. */
void notes_add_unchecked(GPtrArray *notes, const ClusterSummary *summary, ReportKind kind, Doubts doubts);
/* The sum of the sizes of its remainders. */
int64_t summary_unexplained_size(const ClusterSummary *summary);
