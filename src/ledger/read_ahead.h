/* read_ahead.h: reads the jobs of one window on another thread and connection, while the caller works on the last. */
#pragma once

#include "ledger/jobs.h"

typedef struct ReadAhead ReadAhead;

/* It sees the ledger as last committed. NULL if it cannot be opened again, which fails `ledger`. */
ReadAhead *read_ahead_new(Ledger *ledger, const Cluster *cluster, JobParts parts);
/* Accepts NULL. */
void read_ahead_free(ReadAhead *ahead);

/* Starts on the jobs that began in `window`. Takes `dropped`, whose jobs that thread frees first. */
void read_ahead_start(ReadAhead *ahead, Window window, GPtrArray *dropped);
/* Waits for the read. Appends its jobs if they are those of `window`, else discards them and returns false. */
bool read_ahead_take(ReadAhead *ahead, Window window, GPtrArray *jobs);
