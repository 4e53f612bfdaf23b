/* gather.h: decides what a run reads from the source, and brings the ledger's facts up to date with it. */
#pragma once

#include "cli/command.h"
#include "ledger/clusters.h"
#include "ledger/intake.h"
#include "ledger/preload.h"
#include "source/source.h"

typedef struct {
    bool full;              /* read every row again */
    bool correct_inventory; /* today's inventory replaces the latest stored one */
} GatherOptions;

/* One cluster's part in a run. */
typedef struct {
    const SourceCluster *in_source;
    Cluster cluster; /* as the last run left it, until gather_finish() */
    Bookmark bookmark;
    bool backfilling;    /* this run completes the first read of all history */
    bool resumed;        /* from a backfill that was interrupted */
    bool has_stale_days; /* likewise, but later on */
    int64_t covered_to;  /* before this run; 0 if nothing was covered */
    GArray *nodes;       /* NodeDescription of today's inventory */
    GArray *keys;
    Intake *intake;
    Preload *preload; /* or NULL */
} Gathering;

typedef struct {
    const Invocation *call;
    GatherOptions options;
    Ledger *ledger;
    Source *source;
    int64_t run;
    GArray *clusters;     /* Gathering */
    GArray *scopes;       /* SourceScope of the read under way */
    GPtrArray *untracked; /* the names of the clusters that were passed over, since they track no GPUs */
} Gather;

/* Opens the source, checks it against the call and the ledger, and records the run. The caller owns the result. */
Gather *gather_begin(const Invocation *call, GatherOptions options, Ledger *ledger, GError **error);
/* Reads the rows. A first backfill from a server commits as it goes. */
bool gather_read(Gather *gather, GError **error);
/* Moves each cluster's horizon, coverage and inventory, and marks the days that this makes stale. */
bool gather_finish(Gather *gather, GError **error);
/* Part of gather_finish(): covers the time that the run has read, unless slurmdbd had purged its jobs. */
void gather_cover(const Gather *gather, Gathering *gathering);
void gather_free(Gather *gather);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Gather, gather_free)

/* Refuses a source that is not the one that the ledger was built from. */
bool gather_refuse_source(const Gather *gather, const char *cluster, const char *reason, GError **error);
