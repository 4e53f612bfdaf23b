/* closings.h: closed periods, whose figures are frozen under a chain of digests, and later corrections to them. */
#pragma once

#include "ledger/ledger.h"
#include "model/job.h"

/* All text is interned. */
typedef struct {
    int64_t id;
    Window window; /* closed periods never overlap */
    const char *label;
    int64_t closed_at;
    const char *reason; /* why it was closed though incomplete or in error; or NULL */
    const char *version;
    const char *billing; /* the awards and rates that it was closed with: see billing_to_text() */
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

/* The Closing elements that overlap `window`, by start. The caller owns the array. */
GArray *ledger_closings(Ledger *ledger, Window window);
/* All of them in the order in which they were closed, which is the order of the chain. */
GArray *ledger_closing_chain(Ledger *ledger);
void ledger_add_closing(Ledger *ledger, const Closing *closing);
/* Copies the job's row and holdings into a closed period, with its owner's names and with `span_to` as its end. */
void ledger_copy_job(Ledger *ledger, int64_t closing, const Job *job, int64_t span_to);
/* Gives the cluster's copied jobs the columns that they were closed without, from today's rows. */
void ledger_fill_closed_jobs(Ledger *ledger, const Cluster *cluster);

/* The Correction elements whose window overlaps `window`, oldest first. The caller owns the array. */
GArray *ledger_corrections(Ledger *ledger, Window window);
/* Those of one closed period and cluster that start in `day`, as they were added and without `cluster`. */
GArray *ledger_corrections_of_day(Ledger *ledger, int64_t closing, const Cluster *cluster, Window day);
void ledger_add_correction(Ledger *ledger, const Cluster *cluster, const Correction *correction);
