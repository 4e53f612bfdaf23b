/* clusters.h: each cluster's state, how far it has been read, and the time that its figures cover. */
#pragma once

#include "ledger/ledger.h"

/* Cluster, by name. The caller owns the array. */
GArray *ledger_clusters(Ledger *ledger);
/* The cluster of that name as the ledger has it. One that is new to the ledger is added, with a horizon of 0. */
Cluster ledger_add_cluster(Ledger *ledger, const Cluster *in_source);
void ledger_update_cluster(Ledger *ledger, const Cluster *cluster);

/* Where the next run goes on. */
typedef struct {
    bool backfilled;          /* all of history has been read once */
    uint64_t backfill_key;    /* the last row that an unfinished backfill stored */
    int64_t backfill_horizon; /* the source's horizon when that backfill began */
    uint64_t newest_key;      /* the largest job_db_inx that the source has shown */
    int64_t rollup_mark;      /* the newest mod_time of an hour row */
    bool jobs_lack_columns;   /* a migration added job columns, and no run has filled them in yet */
} Bookmark;

Bookmark ledger_bookmark(Ledger *ledger, const Cluster *cluster);
void ledger_set_bookmark(Ledger *ledger, const Cluster *cluster, const Bookmark *bookmark);

/* The time whose facts have been read, as in windows.h. The caller owns the array. */
GArray *ledger_read_windows(Ledger *ledger, const Cluster *cluster);
void ledger_set_read_windows(Ledger *ledger, const Cluster *cluster, const GArray *windows);
/* The same without the stale days, which leaves the time for which the figures are complete. */
GArray *ledger_coverage(Ledger *ledger, const Cluster *cluster, Window within);

/* When Slurm first recorded anything about the cluster's GPUs; TIME_MAX if it never did. */
int64_t ledger_first_record(Ledger *ledger, const Cluster *cluster);
