/* preload.h: reads the jobs that a run will place again on another thread, while the run waits for the source. */
#pragma once

#include "ledger/jobs.h"

typedef struct Preload Preload;

/* Starts on the jobs that began in `window`, with their holdings and their own steps. No job may have been written
 * since the last commit, and a ledger has one Preload at a time. NULL if it cannot be done. */
Preload *preload_start(Ledger *ledger, const Cluster *cluster, Window window);
/* Accepts NULL. */
void preload_free(Preload *preload);

Window preload_window(const Preload *preload);
/* Hands over a job, with the span and the owner's names that it had at the start. NULL if it was not read, if its row
 * or its steps have been written since, or if it has been taken. */
Job *preload_take(Preload *preload, int64_t ledger_id);
