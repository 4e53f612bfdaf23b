/* import.h: brings one cluster's facts in the ledger up to date with the source, and marks the days that change as
 * stale. Rows that leave the source stay in the ledger, as do the earlier values of rows that change. */
#pragma once

#include "engine/run.h"
#include "ledger/facts/clusters.h"
#include "ledger/facts/job_rows.h"
#include "model/finding.h"
#include "source/source.h"

/* A row that the ledger has, and that the source has lost or has in an earlier state. */
typedef struct {
    int64_t id, submit, end; /* for an open row, the end is when it was last seen */
    uint64_t key;
    bool was_open;
    bool is_behind; /* the source has the row, but without its end */
    Presence verdict;
} MissingJob;

typedef struct {
    const EngineSettings *settings;
    Ledger *ledger;
    int64_t run;
    const SourceCluster *in_source;
    Cluster cluster;    /* as the last run left it */
    int64_t covered_to; /* the end of what earlier runs covered; 0 if they covered nothing */
    ImportCounts counts;

    /* For cpu_jobs.c: */
    bool begins_cpu_jobs; /* this run has `cpu_jobs`, and the last one did not */
    GArray *listed_now; /* a set of windows: the time whose jobs this run has from sacct, or from archives beside it */
    int64_t cpus_read_to; /* the horizon of the last run that had it; or 0 */

    /* For reads.c and checksums.c: */
    bool was_backfilled;  /* an earlier run has read all of history */
    bool reads_history;   /* this run makes sure of all of it, and not only of a window */
    bool rereads_all;     /* it trusts no checksum */
    int64_t recent_from;  /* the source's horizon when the run began, or the ledger's if that is earlier */
    GArray *keys;         /* uint64_t: the rows that are read whatever their times */
    GArray *ranges;       /* KeyRange: those of the read that is under way */
    GArray *other_ranges; /* those whose turn has not come */
    guint bad_rows_before_range;
    int64_t rows_since_commit;

    /* Held in memory until import_flush(). The first three are sets of windows. */
    GArray *stale, *stale_placement;
    GArray *stale_if_differing; /* matters only to a day whose stored hours differ from the replay */
    GPtrArray *findings, *bad_rows;
    GHashTable *single_node_jobs; /* see observed_capacity.c */
    GArray *account_usage;
    int64_t unlisted_revisions;

    /* For telling which of the ledger's rows the source no longer has: */
    int64_t last_earlier_id;                       /* jobs with a larger ledger id were added by this run */
    guint8 *delivered;                             /* a bit for each earlier id */
    bool has_no_jobs;                              /* the ledger had none of this cluster when the read began */
    bool has_no_sums;                              /* likewise, none of slurmdbd's sums when the run began */
    GArray *missing_jobs;                          /* MissingJob */
    GArray *missing_events, *missing_reservations; /* EventRow and ReservationRow */
    GArray *earlier_open_keys;
    int64_t same_jobs, other_jobs, reused_keys, revised_jobs;
    int64_t newest_same_end; /* among the rows that have ended and are still in the source */
    int64_t purged_to;       /* the latest end of a row that this run found purged */
    /* A restored slurmdbd writes the sums since its backup anew. The hours whose rows it has, and when it last did: */
    Window recreated_hours;
    int64_t recreated_at;
    bool is_restored;

    /* For listed.h: */
    bool has_listed_jobs;  /* the ledger may have rows from sacct */
    bool involves_listing; /* this run or the last reads sacct, whose rows differ from the database's in form */
    int64_t jobs_in_same_zone, jobs_in_other_zone; /* of those that the ledger had, judged by their times */

    /* Of the archived jobs that this run read: a time that their purge had reached, and their longest run or limit. */
    int64_t archived_to, longest_archived;

    /* For finding a step's job quickly: */
    int64_t largest_key; /* in the ledger */
    GArray *batch_jobs;  /* KeyedJobId of the last batch's jobs, in the order in which they came */
} Import;

Import *import_new(const EngineSettings *settings, Ledger *ledger, int64_t run, const SourceCluster *in_source);
void import_free(Import *import);

/* Reads from `source` what `options` ask for, for each Import of `imports`. A first backfill commits as it goes. */
bool imports_read(const GPtrArray *imports, Source *source, const RunOptions *options, GError **error);
/* Afterwards, gives `cluster` its new state and stores it. `clock` is as in HorizonEvidence. */
void import_record_progress(Import *import, const RunOptions *options, int64_t clock);

/* The rest is for the files of this folder. */

/* Writes all that is held in memory. Call it before each commit. */
void import_flush(Import *import);
void import_add(Import *import, const FactBatch *batch);
void import_count_rows(Import *import, const FactBatch *batch);
/* Adds `window` to `stale`, `stale_placement` or `stale_if_differing`. It is cut at the last horizon, but its start is
 * always marked. */
void import_mark(Import *import, GArray *set, Window window);
/* Keeps a row's earlier values. Returns whether there is still room to list it as a finding of its own. */
bool import_keep_revision(Import *import, const char *subject, const char *earlier_values);

void import_jobs(Import *import, const GArray *jobs);
/* Whether a read of this run has delivered the row with that ledger id. Marking one also keeps it from being missed. */
bool import_has_delivered(const Import *import, int64_t id);
void import_mark_delivered(Import *import, int64_t id);
/* Marks every day that the row has a part in. */
void import_mark_job(Import *import, const JobRow *row);
/* Marks and reports what it means that `row` is about to replace `before`. */
void import_note_change(Import *import, const StoredJob *before, const JobRow *row);
/* Marks the days whose placement the steps of the row with that ledger id bear on, or the day that checks a sum. */
void import_mark_placement(Import *import, int64_t id);
void import_mark_usage(Import *import, Grain grain, int64_t start);
/* "job 17 (row 31)". The caller frees it. */
char *import_job_subject(const JobRow *row);
/* As import_keep_revision(). */
bool import_keep_job(Import *import, const JobRow *row);
void import_keep_job_silently(Import *import, const JobRow *row);
int64_t import_gpu_seconds(const Import *import, const JobRow *row);

/* These note rows that a read should have delivered and did not. */
void import_miss_job(Import *import, const StoredJob *job, bool is_behind);
void import_find_missing_jobs(Import *import, const GArray *ids, int64_t ended_from);
/* Whether the reads so far have found something that neither time passing nor a plain purge explains. */
bool import_is_surprised(const Import *import);
/* After the last read, decides why they are missing. */
void import_settle_missing_jobs(Import *import);
void import_settle_missing_events(Import *import);

/* Sets `ranges` to those whose turn it is tonight, and `other_ranges` to the rest. */
void import_choose_ranges(Import *import);
void import_finish_range(Import *import, const FactBatch *batch);
/* The windows whose events, reservations or sums have changed, given today's DayChecksum elements, which it stores.
 * The caller owns the result. */
GArray *import_changed_history(Import *import, const GArray *today);

void import_steps(Import *import, const GArray *steps);
void import_suspensions(Import *import, const GArray *suspensions);
void import_events(Import *import, const GArray *events);
void import_reservations(Import *import, const GArray *reservations);
void import_find_missing_events(Import *import, Window window);
void import_accounts(Import *import, const FactBatch *batch);
void import_usage(Import *import, const FactBatch *batch);
void import_flush_account_usage(Import *import);
void import_find_missing_usage(Import *import, Window window);

/* These go before the first read, into each flush, and after the run has recorded what it read. */
void import_begin_cpu_jobs(Import *import);
void import_flush_cpu_jobs(const Import *import);
void import_record_cpu_jobs(const Import *import, const GArray *read);
/* The cluster with which to look at the rows that this run asks the source for. */
Cluster import_cluster_as_read(const Import *import);

GHashTable *single_node_jobs_new(void);
void import_observe_capacity(Import *import, const JobRow *row);
void import_flush_observed_capacity(Import *import);
