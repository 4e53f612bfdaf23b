/* import.h: brings one cluster's facts in the ledger up to date with the source, and marks the days that change as
 * stale. Rows that leave the source stay in the ledger, as do the earlier values of rows that change. */
#pragma once

#include "engine/run.h"
#include "ledger/facts/clusters.h"
#include "model/finding.h"
#include "source/source.h"

/* The earliest times among the rows of one table that a read delivered. A purge removes only rows older than that. */
typedef struct {
    int64_t start, end;
} OldestRow;

typedef struct {
    const EngineSettings *settings;
    Ledger *ledger;
    int64_t run;
    const SourceCluster *in_source;
    Cluster cluster; /* as the last run left it */
    Bookmark bookmark;
    int64_t covered_to; /* the end of what earlier runs read; 0 if they read nothing */
    ImportCounts counts;

    /* For reads.c: */
    bool backfilling; /* this run completes the first read of all history */
    bool resumed;     /* it goes on from a backfill that was interrupted */
    GArray *keys;     /* uint64_t: the rows that are read whatever their times */

    /* Held in memory until import_flush(). The first three are sets of windows. */
    GArray *stale, *stale_placement;
    GArray *stale_if_differing; /* matters only to a day whose stored hours differ from the replay */
    GPtrArray *findings, *bad_rows;
    GHashTable *single_node_jobs; /* see observed_capacity.c */
    GArray *account_usage;
    int64_t unlisted_revisions;
    bool read_everything;

    /* For telling which of the ledger's rows the source no longer has: */
    int64_t last_earlier_id; /* jobs with a larger ledger id were added by this run */
    guint8 *delivered;       /* a bit for each earlier id */
    int64_t same_jobs, other_jobs, reopened_jobs, vanished_jobs;
    OldestRow oldest_event, oldest_reservation;
    OldestRow oldest_usage[GRAIN_COUNT]; /* `end` is the mod_time */

    /* For finding a step's job quickly: */
    int64_t largest_key; /* in the ledger */
    GArray *batch_jobs;  /* KeyedJobId of the last batch's jobs, in the order in which they came */
} Import;

Import *import_new(const EngineSettings *settings, Ledger *ledger, int64_t run, const SourceCluster *in_source);
void import_free(Import *import);

/* Reads from `source` what `options` ask for, for each Import of `imports`. A first backfill commits as it goes. */
bool imports_read(const GPtrArray *imports, Source *source, const RunOptions *options, GError **error);
/* After a migration that added job columns, reads all job rows once more for those columns alone. */
bool imports_fill_new_columns(const GPtrArray *imports, Source *source, GError **error);
/* Writes all that is held in memory. Call it before each commit. */
void import_flush(Import *import);
/* Refuses a source that is not the one that the ledger was built from. */
bool refuse_source(const EngineSettings *settings, const Source *source, const char *cluster, const char *reason,
                   GError **error);

/* The rest is for the files of this folder. */

/* A read that has ended, and the windows of which it delivered every row. */
typedef struct {
    Window jobs, history;
} FinishedRead;

void import_add(Import *import, const FactBatch *batch);
/* Deals with the ledger's rows that the read should have delivered and did not. */
void import_find_missing(Import *import, FinishedRead read);
/* Adds `window` to `stale`, `stale_placement` or `stale_if_differing`. It is cut at the last horizon, but its start is
 * always marked. */
void import_mark(Import *import, GArray *set, Window window);
/* Keeps a row's earlier values. Returns whether there is still room to list it as a finding of its own. */
bool import_keep_revision(Import *import, const char *subject, const char *earlier_values);

void import_jobs(Import *import, const GArray *jobs);
void import_find_missing_jobs(Import *import, Window window);
void import_steps(Import *import, const GArray *steps);
void import_suspensions(Import *import, const GArray *suspensions);
void import_events(Import *import, const GArray *events);
void import_reservations(Import *import, const GArray *reservations);
void import_find_missing_events(Import *import, Window window);
void import_associations(Import *import, const GArray *associations);
void import_usage(Import *import, const FactBatch *batch);
void import_flush_account_usage(Import *import);
void import_find_missing_usage(Import *import, Window window);

GHashTable *single_node_jobs_new(void);
void import_observe_capacity(Import *import, const JobRow *row);
void import_flush_observed_capacity(Import *import);
