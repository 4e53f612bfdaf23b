/* batch.h: some of one cluster's rows on their way from the source to the ledger, or out of the ledger. */
#pragma once

#include "model/listing.h"

enum { BATCH_ROW_LIMIT = 20000 };

enum { KEY_RANGE_ROWS = 5000 };

/* The source's job rows with keys from `first` to `last`, with GPUs or not, as it last summed them up. */
typedef struct {
    uint64_t first, last;
    int64_t rows; /* at most KEY_RANGE_ROWS; AMOUNT_UNKNOWN if they have yet to be read */
    int64_t checksum;
    int64_t checked_by; /* known to the ledger only: the run that last found them unchanged, or 0 */
} KeyRange;

/* The source's events, reservations and cluster usage rows that start in one day of UTC. */
typedef struct {
    int64_t day;
    int64_t checksum;
} DayChecksum;

typedef enum { RANGE_NONE, RANGE_UNCHANGED, RANGE_READ } RangeOutcome;

typedef struct {
    const char *cluster; /* interned */

    GArray *jobs;         /* JobRow: started, not revoked, and holding GPUs, shards or MPS; before 20.11 any that ran */
    GArray *steps;        /* StepRow, a job's together, in the batch of their job or a later one */
    GArray *suspensions;  /* SuspensionRow, likewise */
    GArray *events;       /* EventRow */
    GArray *reservations; /* ReservationRow */
    GArray *associations; /* AssociationRow */
    GArray *qos;          /* QosRow */
    GArray *usage;        /* UsageRow, of GPU, shard and MPS TRES */
    GArray *account_usage; /* AccountUsageRow, likewise */
    GArray *open_keys;     /* uint64_t: every job row without an end, pending or not, with GPUs or not */
    GArray *listed_jobs;   /* from sacct: a ListedJob for each of `jobs` */
    GArray *listed_times;  /* likewise: ListedTime */
    GPtrArray *findings;   /* Finding: malformed rows */
    GStringChunk *text;    /* the rows' text that is not interned */

    int64_t newest_change; /* the newest mod_time of the job rows that were looked at, with GPUs or not */
    bool ends_file;        /* it is the last batch of an archive file */

    /* A read of key ranges ends each one with a batch that has these two: */
    RangeOutcome outcome;
    KeyRange range;
    double progress; /* of the whole read, from 0 to 1 */
} FactBatch;

FactBatch *fact_batch_new(const char *cluster);
void fact_batch_free(FactBatch *batch);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(FactBatch, fact_batch_free)
