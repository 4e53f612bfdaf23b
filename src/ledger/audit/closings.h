/* closings.h: closed periods, whose figures are frozen under a chain of digests, and later corrections to them. */
#pragma once

#include "ledger/ledger.h"
#include "model/job.h"

/* The values are stored. */
typedef enum { LINK_CLOSE, LINK_REOPENING, LINK_SEAL } LinkKind;

/* A close, or another link of the chain. Such a link has its close's window and label. All text is interned. */
typedef struct {
    int64_t id;
    LinkKind kind;
    int64_t target; /* the close that it reopens or seals; else 0 */
    Window window;  /* closed periods never overlap */
    const char *label;
    int64_t closed_at;
    const char *who;    /* NULL for a seal, and for a close of format 1 */
    const char *reason; /* why it was closed though incomplete or in error, or why it was reopened; or NULL */
    const char *version;
    const char *billing;                          /* the awards and rates of a close: see billing_to_text() */
    const char *timezone, *facility, *mig_shares; /* its other settings; the last is JSON */
    const char *previous_digest, *digest;
    int32_t digest_version; /* says what the digest covers: see engine/digest.h */
} Closing;

/* A change to a job's figures in a closed period. All text is interned. */
typedef struct {
    int64_t closing;
    int64_t found_at;
    const char *cluster;
    uint64_t job_key;
    const char *job; /* as sacct prints it */
    const char *account, *user, *node, *type;
    GresKind kind;
    Window window;   /* the days of the period that it falls in */
    int64_t seconds; /* signed */
} Correction;

/* The Closing elements of the closes that overlap `window` and have not been reopened, by start. The caller owns the
 * array. */
GArray *ledger_closings(Ledger *ledger, Window window);
/* The same with only `id`, `window` and `timezone`, which spares reading the terms. */
GArray *ledger_closed_windows(Ledger *ledger, Window window);
/* Makes ledger_closings(), and so all that reads closed periods, ignore the closes and reopenings after that link.
 * 0 undoes it. */
void ledger_rewind_chain(Ledger *ledger, int64_t last_link);
/* Whether those elements leave nothing of `window` open. */
bool closings_cover(const GArray *closings, Window window);
/* The reopenings of the closes that overlap `window`, oldest first. The caller owns the array. */
GArray *ledger_reopenings(Ledger *ledger, Window window);
/* Every link, oldest first. */
GArray *ledger_closing_chain(Ledger *ledger);
/* The link with that id, or NULL. */
const Closing *chain_link(const GArray *chain, int64_t id);
/* The reopening or the seal of `close`, or NULL. */
const Closing *chain_link_for(const GArray *chain, const Closing *close, LinkKind kind);
/* The id that the next link will get. */
int64_t ledger_next_link_id(Ledger *ledger);
/* Stores `link` at the end of the chain, and sets its id, versions and digests. All that it covers must be in place. */
void ledger_append_link(Ledger *ledger, Closing *link);
/* Stores the settings that a close of format 1 lacks. */
void ledger_set_closing_settings(Ledger *ledger, const Closing *closing);
/* Copies the job's row and holdings into a closed period, with its owner's names and with `span_to` as its end. */
void ledger_copy_job(Ledger *ledger, int64_t closing, const Job *job, int64_t span_to);
/* Gives the cluster's copied jobs the columns that they were closed without, from today's rows, unless they are sealed.
 */
void ledger_fill_closed_jobs(Ledger *ledger, const Cluster *cluster);

/* The Correction elements whose window overlaps `window`, oldest first. The caller owns the array. */
GArray *ledger_corrections(Ledger *ledger, Window window);
/* Those of one closed period and cluster that start in `day`, as they were added and without `cluster`. */
GArray *ledger_corrections_of_day(Ledger *ledger, int64_t closing, const Cluster *cluster, Window day);
void ledger_add_correction(Ledger *ledger, const Cluster *cluster, const Correction *correction);

/* Remembers the checksum of the configured terms that closed periods were last compared with. Returns whether it is
 * another than before. */
bool ledger_swap_checked_terms(Ledger *ledger, const char *checksum);
