/* summaries.h: builds reconciliations from the ledger's stored rows. Check the ledger afterwards: see ledger.h. */
#pragma once

#include "cli/command.h"
#include "reconcile/summary/summary.h"

/* The utilization report of one cluster, for `asked` as sreport rounds it. The caller owns the result. */
ClusterSummary *summary_for_window(Ledger *ledger, const Cluster *cluster, const Invocation *call, Window asked);
/* A ClusterSummary for each of the books' clusters over the books' window. The caller owns the array. */
GPtrArray *summaries_for_books(const Books *books, const Invocation *call);

/* The parts of those, for callers that add to a summary before they finish it: */

/* An array that owns its ClusterSummary elements. */
GPtrArray *summaries_new(void);
/* The books' window. An end that the call leaves open is cut to a whole hour, so that nothing needs rounding. */
Window summary_asked_window(const Books *books, const Invocation *call);
/* A summary without lines. With `exact`, `asked` is a window that sreport has already rounded. */
ClusterSummary *summary_start(Ledger *ledger, const Cluster *cluster, const Invocation *call, Window asked, bool exact);

/* A cluster's usage rows and coverage, owned. */
typedef struct {
    UsageTables tables;
    GArray *arrays[GRAIN_COUNT + 1];
} LoadedTables;

LoadedTables *usage_tables_load(Ledger *ledger, const Cluster *cluster, const Calendar *calendar, Window window);
void loaded_tables_free(LoadedTables *loaded);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(LoadedTables, loaded_tables_free)
