/* closings.h: closed periods, whose figures are frozen under a chain of digests, and later corrections to them. */
#pragma once

#include "ledger/ledger.h"

/* All text is interned. */
typedef struct {
    int64_t id;
    Window window; /* closed periods never overlap */
    const char *label;
    int64_t closed_at;
    const char *reason; /* why it was closed though incomplete or in error; or NULL */
    const char *version;
    const char *terms; /* the awards and rates that it was closed with: see terms_to_text() */
    const char *previous_digest, *digest;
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
/* The Correction elements whose window overlaps `window`, oldest first. The caller owns the array. */
GArray *ledger_corrections(Ledger *ledger, Window window);

/* Freezes today's figures of every cluster for `closing->window`, and sets its id and digests. */
void ledger_close_period(Ledger *ledger, Closing *closing);
/* The digest of what the ledger now holds for a closed period, interned. */
const char *ledger_closing_digest(Ledger *ledger, const Closing *closing);
