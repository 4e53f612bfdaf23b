/* reconciliation.h: all that `reconcile` works out, and its forms of output. */
#pragma once

#include "ledger/audit/frozen.h"
#include "model/printed_report.h"
#include "reconcile/summary/summary.h"
#include "report/selection.h"

typedef enum { FIGURES_FROM_TABLES, FIGURES_FROM_COMMAND, FIGURES_FROM_FILE } FigureSource;

typedef struct {
    FigureSource source;
    const char *file;      /* for FIGURES_FROM_FILE */
    bool accounts;         /* the account report, in place of the utilization report */
    Grain by;              /* GRAIN_HOUR, GRAIN_DAY or WHOLE_WINDOW; the first two only from the tables */
    const GPtrArray *tres; /* the Tres to keep; empty for all */
    bool show_all;         /* in a terminal, the figures that agree as well */
    /* For FIGURES_FROM_COMMAND. The caller of this function owns its result. */
    PrintedReport *(*ask_sreport)(const SreportQuestion *question, const void *context, GError **error);
    const void *context;
} ReconcileRequest;

typedef struct {
    ReconcileRequest request;
    const ReportSettings *settings;
    GPtrArray *summaries; /* ClusterSummary */
    GArray *findings;     /* StoredFinding: see verdict.h */
    GPtrArray *notes;     /* text: what was rounded, is not covered or was left out */
} Reconciliation;

/* Borrows its arguments. The caller owns the result. */
Reconciliation *reconciliation_new(const Selection *selection, const ReconcileRequest *request,
                                   GError **error) G_GNUC_WARN_UNUSED_RESULT;
void reconciliation_free(Reconciliation *reconciliation);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Reconciliation, reconciliation_free)

/* Writes it in the format of its settings. */
bool reconciliation_save(const Reconciliation *reconciliation, GError **error) G_GNUC_WARN_UNUSED_RESULT;

/* The utilization report of one cluster, from that part's copy of slurmdbd's sums, and from no coarser table than
 * `coarsest`. The caller owns the result. */
ClusterSummary *reconcile_part(const Selection *selection, const LedgerPart *part, Window asked, Grain coarsest);

/* The rest is for the files of this folder. */

/* Where sreport's figures are from, as a phrase. The caller frees it. */
char *reconciliation_source_text(const Reconciliation *reconciliation, const ClusterSummary *summary);

/* "job 17 (-600), job 18 (-60) and 3 more"; a lone subject has no amount. The caller frees it. */
char *cause_subjects_text(const CauseTotal *cause, guint most);

/* Whether the line is worth a reader's time. */
bool reconciliation_shows(const Reconciliation *reconciliation, const BalanceLine *line);
/* One row for each period or account. The caller owns the table. */
Table *reconciliation_list(const Reconciliation *reconciliation, const ClusterSummary *summary);
/* Widens the span of each cause that the BalanceLine elements have. */
void lines_widen_cause_spans(const GPtrArray *lines, Window spans[CAUSE_COUNT]);

bool reconciliation_save_html(const Reconciliation *reconciliation, GError **error) G_GNUC_WARN_UNUSED_RESULT;
/* As CSV or JSON. */
bool reconciliation_save_data(const Reconciliation *reconciliation, GError **error) G_GNUC_WARN_UNUSED_RESULT;
/* For a terminal. */
bool reconciliation_save_text(const Reconciliation *reconciliation, GError **error) G_GNUC_WARN_UNUSED_RESULT;
