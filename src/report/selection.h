/* selection.h: what every report starts from: an open ledger, and the clusters and time that were asked for. */
#pragma once

#include "base/error.h"
#include "billing/history.h"
#include "format/pdf.h"
#include "format/table.h"
#include "ledger/ledger.h"
#include "model/finding.h"
#include "model/inventory.h"
#include "periods/job_cache.h"
#include "usage/pseudonyms.h"

/* What all reports share. Everything is borrowed. */
typedef struct {
    const char *ledger_path;
    const Calendar *calendar;
    int64_t now;
    const GPtrArray *clusters; /* see model/cluster_choice.h */
    bool has_window;
    Window window;                     /* an end that was not given is 0 or TIME_MAX */
    const char *period;                /* the window's name as it was typed, or NULL */
    const char *typed_from, *typed_to; /* likewise its ends */
    FiscalStart fiscal_start;
    bool restated; /* today's records even for closed periods, though at their own awards and rates */

    const char *facility; /* may be NULL */
    const Billing *billing;
    GHashTable *mig_shares; /* as in UsageQuery */
    int64_t tolerance;      /* the unexplained GPU-seconds that are let pass */
    Severity fail_on;       /* the least severity of a finding that needs attention */

    bool pseudonyms;
    const char *pseudonym_key_file; /* NULL for the ledger's own key */

    TableTarget target;
    PdfConverter pdf;
    /* Tells the person something that has no place in the output. */
    void (*note)(const char *format, ...) G_GNUC_PRINTF(1, 2);
} ReportSettings;

/* The last line of every document. The caller frees it. */
char *report_footer(const ReportSettings *settings);

typedef struct {
    const char *cluster;
    Window window;
} CoverageGap;

typedef struct {
    const ReportSettings *settings;
    Ledger *ledger;
    GArray *clusters;        /* Cluster */
    Window window;           /* as asked for; an end that was not given is that of the clusters' coverage */
    GArray *gaps;            /* CoverageGap: the parts of `window` without figures */
    GArray *all_clusters;    /* `clusters`, and those that were not chosen */
    GArray *todays_clusters; /* the chosen ones as they are now, which can be more, or have other names */
    ReportSettings own_settings;
    Calendar *closed_calendar; /* these two are NULL unless the window is closed */
    GHashTable *closed_mig_shares;
    Pseudonyms *pseudonyms;  /* NULL to show names */
    GHashTable *inventories; /* for selection_inventory() */
    JobCache *job_cache;     /* borrowed; NULL unless many statements are being made */
} Selection;

/* Refuses a ledger that has no figures yet, or whose days are those of another time zone.
 * If all of the window is closed, the selection has the clusters and settings of the close, and dates are read in its
 * time zone. So go on with the selection's `settings`. */
Selection *selection_open(const ReportSettings *settings, LedgerAccess access,
                          GError **error) G_GNUC_WARN_UNUSED_RESULT;
/* The same for commands that always show today's records. */
Selection *selection_open_today(const ReportSettings *settings, LedgerAccess access,
                                GError **error) G_GNUC_WARN_UNUSED_RESULT;
void selection_close(Selection *selection);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Selection, selection_close)

static inline bool selection_has_format(const Selection *selection, const char *format)
{
    return g_str_equal(selection->settings->target.format, format);
}

/* The part of `window` that the cluster has figures for, as in windows.h. The caller owns it. */
GArray *selection_coverage(const Selection *selection, const Cluster *cluster, Window window);
/* Appends the cluster's CoverageGap elements in `window`. */
void coverage_gaps_add(GArray *gaps, const Selection *selection, const Cluster *cluster, Window window);
/* Appends a CoverageGap for each stretch that was closed as covered, and has since been found to lack jobs. */
void selection_add_lost_since_closing(const Selection *selection, const GArray *clusters, Window window, GArray *gaps);
/* The cluster's nodes in the selection's window. They are read once, and stay the selection's. */
const Inventory *selection_inventory(const Selection *selection, const Cluster *cluster);
/* Names each gap in a note. */
void selection_note_gaps(const Selection *selection);
/* The awards and rates that each closed period was closed with, and the configured ones for all other time. */
BillingHistory *selection_billing(const Selection *selection, GError **error) G_GNUC_WARN_UNUSED_RESULT;
