/* node_days.h: daily sums of the holdings, which answer reports by node and type without visiting jobs. */
#pragma once

#include "ledger/ledger.h"
#include "model/job.h"

typedef struct {
    int64_t day;
    const char *node, *type; /* as in Holding */
    GresKind kind;
    int64_t seconds, seconds_min, seconds_max;
    double gpu_share_seconds;      /* shards and MPS: the sum of count * gpu_share * seconds */
    int64_t unknown_share_seconds; /* shards and MPS: the part of `seconds` whose gpu_share is unknown */
} NodeDay;

typedef void (*NodeDayVisitor)(const NodeDay *sum, void *context);

/* Visits the sums of the whole days in `window` for which they give just what ledger_visit_jobs() would. Returns the
 * Window elements that are left, which the caller owns. */
GArray *ledger_visit_node_days(Ledger *ledger, const Cluster *cluster, Window window, bool restated,
                               NodeDayVisitor visit, void *context);

/* Replaces a day's sums by those of `jobs`. */
void ledger_store_node_day(Ledger *ledger, const Cluster *cluster, Window day, Job *const *jobs, size_t job_count);
bool ledger_node_day_equals(Ledger *ledger, const Cluster *cluster, Window day, Job *const *jobs, size_t job_count);
