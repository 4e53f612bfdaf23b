/* runs.h: the record of each run. One that was interrupted has no rows for its clusters. */
#pragma once

#include "ledger/intake.h"

typedef struct {
    int64_t started_at;
    const char *source, *config_digest;
    const Window *window; /* NULL if none was asked for */
} RunRecord;

/* Returns the run's number. */
int64_t ledger_record_run(Ledger *ledger, const RunRecord *record);
void ledger_record_run_cluster(Ledger *ledger, int64_t run, const Cluster *cluster, const IntakeCounts *counts);
