/* clusters.h: each cluster's state, what has been read of it, and the time that its figures cover. */
#pragma once

#include "ledger/ledger.h"
#include "model/listing.h"

/* Cluster, by name. The caller owns the array. */
GArray *ledger_clusters(Ledger *ledger);
/* The cluster of that name as the ledger has it. One that is new to the ledger is added, with a horizon of 0. */
Cluster ledger_add_cluster(Ledger *ledger, const Cluster *in_source);
void ledger_update_cluster(Ledger *ledger, const Cluster *cluster);
/* Its captures and findings go along. */
void ledger_rename_cluster(Ledger *ledger, const Cluster *cluster, const char *name);
/* The interned name that the cluster had at that close. */
const char *ledger_cluster_name_at(Ledger *ledger, const Cluster *cluster, int64_t closing);
/* Cluster, by name, as that close froze them. Given one of these, the functions of this folder read what it froze. */
GArray *ledger_closed_clusters(Ledger *ledger, int64_t closing);
/* Adds such a cluster, which has no rows in other tables yet. */
Cluster ledger_add_closed_cluster(Ledger *ledger, const Cluster *cluster, int64_t closing);

typedef enum {
    /* All but the last two are stored by these numbers. */
    WINDOWS_READ,                                 /* runs have looked at it; all time once a backfill has ended */
    WINDOWS_PURGE_REACHED,                        /* a purge may have reached it before any run did */
    WINDOWS_RESTORE_REACHED,                      /* it lies between a run and a restore or a rebuild */
    WINDOWS_LISTED,                               /* its jobs are known from sacct, and not from the database */
    WINDOWS_QUERIED,                              /* a run has asked sacct for it */
    WINDOWS_QUERIED_PRIVATELY,                    /* likewise, as a user from whom PrivateData hid jobs */
    WINDOWS_FORGEABLE,                            /* see DOUBT_FORGED */
    WINDOWS_SETTLED,                              /* see windows_settling() */
    WINDOWS_LOST = WINDOWS_SETTLED + DOUBT_COUNT, /* it was read, but lacks jobs */
    WINDOWS_COVERED,                              /* its facts are complete */
} WindowSet;

/* The time for which some listing is free of that doubt. */
static inline WindowSet windows_settling(Doubt doubt)
{
    return (WindowSet)(WINDOWS_SETTLED + doubt);
}

/* As in windows.h. The caller owns the array. */
GArray *ledger_windows(Ledger *ledger, const Cluster *cluster, WindowSet set);
void ledger_set_windows(Ledger *ledger, const Cluster *cluster, WindowSet set, const GArray *windows);
void ledger_add_window(Ledger *ledger, const Cluster *cluster, WindowSet set, Window window);
/* WINDOWS_COVERED without the stale days, which leaves the time for which the figures are complete. */
GArray *ledger_coverage(Ledger *ledger, const Cluster *cluster, Window within);

/* The doubts about any of the window, and a set of windows with its part that has none of slurmdbd's sums since it was
 * read from sacct, which the caller owns. */
Doubts ledger_doubts(Ledger *ledger, const Cluster *cluster, Window window);
GArray *ledger_unsummed_time(Ledger *ledger, const Cluster *cluster, Window window);

/* When Slurm first recorded anything about the cluster's GPUs; TIME_MAX if it never did. */
int64_t ledger_first_record(Ledger *ledger, const Cluster *cluster);
