/* intake.h: merges one cluster's rows from the source into the ledger, and marks the days that they bear on stale.
 * What has left the source stays in the ledger, and a row that changes after its end keeps its earlier values. */
#pragma once

#include "ledger/ledger.h"
#include "model/batch.h"

typedef struct Intake Intake;

typedef struct {
    int64_t jobs_read, jobs_added, jobs_updated, steps_read, events_read, usage_read;
} IntakeCounts;

/* `cluster` is as the last run left it. */
Intake *intake_new(Ledger *ledger, const Cluster *cluster, int64_t run, int64_t now);
void intake_free(Intake *intake);

/* The keys, sorted, of the rows that can change without falling into a recent window. The caller owns the array. */
GArray *intake_keys_to_reread(Intake *intake);
/* Call before a read that delivers every open key anew. */
void intake_forget_open_keys(Intake *intake);

void intake_add(Intake *intake, const FactBatch *batch);

/* A read that has ended, with what is needed to tell a purged row from one that vanished. */
typedef struct {
    Window jobs, history; /* all rows of these windows were delivered */
    int64_t horizon;
    int64_t oldest_end, oldest_submit;
} FinishedRead;

/* Deals with the ledger's rows that the read should have delivered and did not. */
void intake_find_missing(Intake *intake, const FinishedRead *read);

typedef enum { SOURCE_IS_SAME, SOURCE_IS_OTHER, SOURCE_IS_OLDER } SourceLikeness;

/* What the rows so far say about the database that they came from, whose horizon is given. */
SourceLikeness intake_likeness(const Intake *intake, int64_t horizon);

/* Writes all that is held in memory. Call before each commit. */
void intake_flush(Intake *intake);
IntakeCounts intake_counts(const Intake *intake);
