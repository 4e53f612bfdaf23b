/* job_rows.h: single rows of the job table, as a run adds and changes them. ledger/jobs.h reads whole jobs. */
#pragma once

#include "ledger/ledger.h"
#include "model/job.h"

typedef struct {
    int64_t id; /* the ledger's own; a job that is added later gets a larger one */
    Presence presence;
    JobRow row;
    /* Set when the row is written: */
    int64_t cluster, began, relevant_until;
    int32_t checksum, checksum_version;
} StoredJob;

/* These give false if there is no such row. The row's text lasts until the same function is called again. */
bool ledger_job_by_id(Ledger *ledger, int64_t id, StoredJob *job);
/* Only a row that is in the source has a key. */
bool ledger_job_by_key(Ledger *ledger, const Cluster *cluster, uint64_t key, StoredJob *job);
/* The row with the same job id and submit time. */
bool ledger_job_like(Ledger *ledger, const Cluster *cluster, const JobRow *row, StoredJob *job);

/* Returns the row's id. */
int64_t ledger_add_job(Ledger *ledger, const Cluster *cluster, const JobRow *row, Presence presence);
void ledger_replace_job(Ledger *ledger, const StoredJob *job);
void ledger_set_job_presence(Ledger *ledger, int64_t id, Presence presence);
/* Also removes its steps, suspensions and holdings. */
void ledger_remove_job(Ledger *ledger, int64_t id);

void ledger_remove_steps(Ledger *ledger, int64_t id);

/* The ids, as int64_t, of the rows of the same job or task as `row`, or of earlier ones with its id. */
GArray *ledger_namesake_ids(Ledger *ledger, const Cluster *cluster, const JobRow *row, bool lacks_raw_id);
/* Likewise of the rows without an end. */
GArray *ledger_open_job_ids(Ledger *ledger, const Cluster *cluster);

/* Likewise of the rows from sacct whose association or reservation is `first` or more. */
GArray *ledger_job_ids_with_made_up_ids(Ledger *ledger, const Cluster *cluster, uint32_t first);

/* The rows that only sacct has shown, of those that ran in some window. */
typedef struct {
    int64_t last_end;       /* of those that ended within it; 0 if there are none */
    int64_t unpurged_count; /* how many of those are too new to have been purged */
    int64_t later_count;    /* how many went on past it */
} ListedRemainder;

ListedRemainder ledger_listed_remainder(Ledger *ledger, const Cluster *cluster, Window window, int64_t oldest_end,
                                        int64_t oldest_submit);

/* Whether any row of the one has the job id, submit time and start of a row of the other. */
bool ledger_clusters_share_jobs(Ledger *ledger, const Cluster *one, const Cluster *other);

/* 0 if the ledger has no job. */
int64_t ledger_last_job_id(Ledger *ledger);
/* Keys are compared as signed numbers here, as SQLite does. INT64_MIN if the cluster has no job. */
int64_t ledger_largest_job_key(Ledger *ledger, const Cluster *cluster);
/* The ids, as int64_t, of the rows that are relevant to `window`, and of some that ended before it. */
GArray *ledger_job_ids_in(Ledger *ledger, const Cluster *cluster, Window window);
/* Likewise of the rows with those keys, whose top bits must agree, and of the rows that have vanished. */
GArray *ledger_job_ids_in_range(Ledger *ledger, const Cluster *cluster, uint64_t first, uint64_t last);
GArray *ledger_vanished_job_ids(Ledger *ledger, const Cluster *cluster);

typedef struct {
    int64_t id, began, submit, end, modified;
    uint32_t job_id;
    Presence presence;
} JobTimes;

/* Visits the rows that began before `time`, have ended, and lasted some time. */
void ledger_visit_job_times(Ledger *ledger, const Cluster *cluster, int64_t time,
                            void (*visit)(const JobTimes *job, void *context), void *context);
/* JobTimes of the last few hundred rows that began by `time`. The caller owns the array. */
GArray *ledger_newest_jobs(Ledger *ledger, const Cluster *cluster, int64_t time);
/* Likewise of a few of the source's rows that began, ended or were changed after `time`. */
GArray *ledger_jobs_after(Ledger *ledger, const Cluster *cluster, int64_t time);

typedef struct {
    int64_t key, id;
} KeyedJobId;

/* KeyedJobId of the next few hundred rows from `key` on, by key. The caller owns the array. */
GArray *ledger_job_ids_from_key(Ledger *ledger, const Cluster *cluster, int64_t key);

/* Open keys are those of the source's rows that had no end at the last run, with GPUs or not. */
void ledger_add_open_key(Ledger *ledger, const Cluster *cluster, uint64_t key);
/* uint64_t, sorted. The caller owns the array. */
GArray *ledger_open_keys(Ledger *ledger, const Cluster *cluster);
void ledger_clear_open_keys(Ledger *ledger, const Cluster *cluster);
/* The keys, as uint64_t, of the open rows, of the earlier rows of open jobs that were resized, and of the `newest` jobs
 * that began last. The caller owns the array. */
GArray *ledger_unsettled_keys(Ledger *ledger, const Cluster *cluster, int newest);

/* Whether the row still agrees with its checksum, in whichever version that was written. */
bool stored_job_is_intact(const StoredJob *job);
/* The ids, as text, of the jobs whose row or steps do not. The caller owns the array. */
GPtrArray *ledger_edited_jobs(Ledger *ledger, const Cluster *cluster);

/* In rising order of importance. */
typedef enum {
    ROW_SAME,
    ROW_COMPLETED,  /* it has values that were unknown before */
    ROW_TOUCHED,    /* it differs, but in nothing that a figure depends on */
    ROW_RELABELLED, /* its wckey, comment, billing or request differs, which charges may come to depend on */
    ROW_ENDED,      /* its end differs too */
    ROW_REVISED,
} RowChange;

RowChange job_row_compare(const JobRow *before, const JobRow *after);
/* Appends " column=value" for each column of `row`. Given `other`, only for those that differ and change a figure. */
void job_row_describe(const JobRow *row, const JobRow *other, GString *text);
