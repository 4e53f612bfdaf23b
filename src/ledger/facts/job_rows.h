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
bool ledger_job_by_key(Ledger *ledger, const Cluster *cluster, uint64_t key, StoredJob *job);
bool ledger_job_by_id(Ledger *ledger, int64_t id, StoredJob *job);

/* Returns the row's id. */
int64_t ledger_add_job(Ledger *ledger, const Cluster *cluster, const JobRow *row);
void ledger_replace_job(Ledger *ledger, const StoredJob *job);
/* Also removes its steps, suspensions and holdings. */
void ledger_remove_job(Ledger *ledger, int64_t id);

/* 0 if the ledger has no job. */
int64_t ledger_last_job_id(Ledger *ledger);
/* Keys are compared as signed numbers here, as SQLite does. INT64_MIN if the cluster has no job. */
int64_t ledger_largest_job_key(Ledger *ledger, const Cluster *cluster);
/* The ids, as int64_t, of the rows that are relevant to `window`, and of some that ended before it. */
GArray *ledger_job_ids_in(Ledger *ledger, const Cluster *cluster, Window window);
/* Whether a row with an id above `after` has the same job id and submit time as `row`. */
bool ledger_has_later_row(Ledger *ledger, const Cluster *cluster, const JobRow *row, int64_t after);

typedef struct {
    int64_t key, id;
} KeyedJobId;

/* KeyedJobId of the next few hundred rows from `key` on, by key. The caller owns the array. */
GArray *ledger_job_ids_from_key(Ledger *ledger, const Cluster *cluster, int64_t key);

/* Open keys are those of the source's rows that had no end at the last run, with GPUs or not. */
void ledger_add_open_key(Ledger *ledger, const Cluster *cluster, uint64_t key);
bool ledger_is_open_key(Ledger *ledger, const Cluster *cluster, uint64_t key);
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
