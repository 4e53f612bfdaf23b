/* batch.h: some of one cluster's rows on their way from the source to the ledger, or out of the ledger. */
#pragma once

#include "model/facts.h"

enum { BATCH_ROW_LIMIT = 20000 };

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
    GPtrArray *findings;   /* Finding: malformed rows */
    GStringChunk *text;    /* the rows' text that is not interned */

    /* Over all job rows that were looked at, with GPUs or not: */
    uint64_t newest_key;
    int64_t newest_change; /* mod_time */

    /* In a sliced read: every job row up to this key has now been delivered with its steps. Else 0. */
    uint64_t complete_to_key;
    double progress; /* of the whole read, from 0 to 1 */
} FactBatch;

FactBatch *fact_batch_new(const char *cluster);
void fact_batch_free(FactBatch *batch);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(FactBatch, fact_batch_free)
