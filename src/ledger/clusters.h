/* clusters.h: what a run records about each cluster: its state, how far it was read, and the time that is covered. */
#pragma once

#include "ledger/ledger.h"

/* Where the next run goes on. */
typedef struct {
    bool backfilled;
    uint64_t backfill_key;    /* the last row that an unfinished backfill stored */
    int64_t backfill_horizon; /* the source's horizon when that backfill began */
    uint64_t newest_key;
    int64_t rollup_mark;
} Bookmark;

/* The cluster of that name as the ledger has it. One that is new to the ledger is added, with a horizon of 0. */
Cluster ledger_enrol_cluster(Ledger *ledger, const Cluster *in_source);
void ledger_update_cluster(Ledger *ledger, const Cluster *cluster);

Bookmark ledger_bookmark(Ledger *ledger, const Cluster *cluster);
void ledger_set_bookmark(Ledger *ledger, const Cluster *cluster, const Bookmark *bookmark);

/* The windows whose facts have been read, even if some of their days are stale. The caller owns the array. */
GArray *ledger_read_windows(Ledger *ledger, const Cluster *cluster);
/* Adds to those windows, and marks the days that are new to them stale. */
void ledger_cover(Ledger *ledger, const Cluster *cluster, Window window);

/* When Slurm first recorded anything about the cluster's GPUs; TIME_MAX if it never did. */
int64_t ledger_first_record(Ledger *ledger, const Cluster *cluster);
