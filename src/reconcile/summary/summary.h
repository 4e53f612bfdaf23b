/* summary.h: one cluster's reconciliation over a window. No I/O and no clock. */
#pragma once

#include "reconcile/summary/line.h"
#include "reconcile/summary/tables.h"

/* As a `by`: one line for all of the window. */
#define WHOLE_WINDOW GRAIN_COUNT

typedef struct {
    Cluster cluster;
    Window asked;
    Window window;  /* `asked` as sreport rounds it; the ledger's figures are for this window too */
    Grain table;    /* the usage table that gives sreport's figures */
    GArray *unread; /* Window: the parts of `window` that the ledger does not cover */
    /* BalanceLine by period, TRES and column; or by account, user and TRES. Periods that are not covered have none. */
    GPtrArray *lines;
    /* For the account report: root's Used as `sreport` against the cluster's Allocated as `ledger`, by TRES. */
    GPtrArray *root_lines;
    size_t lines_not_printed; /* lines with usage that were left out because sreport's output lacks them */
} ClusterSummary;

/* A summary without lines. `coverage` is of Window. The caller owns the result. */
ClusterSummary *cluster_summary_new(const Cluster *cluster, Window asked, Window window, Grain table,
                                    const GArray *coverage);
void cluster_summary_free(ClusterSummary *summary);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(ClusterSummary, cluster_summary_free)

/* Whether the ledger covers any of `window`, which lies within the summary's. */
bool cluster_summary_covers(const ClusterSummary *summary, Window window);
/* Adds the lines of `cluster utilization`. `tables` and `balance` hold the window's rows and hours. `by` is no finer
 * than summary->table. */
void cluster_summary_add_usage(ClusterSummary *summary, const UsageTables *tables, const DayBalance *balance, Grain by);
/* Call it once, when all is added. */
void cluster_summary_finish(ClusterSummary *summary, const Calendar *calendar);

/* The first line of that TRES and column; or NULL. */
const BalanceLine *cluster_summary_line(const ClusterSummary *summary, const Tres *tres, UsageColumn column);
