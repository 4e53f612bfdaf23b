/* job_columns.h: a JobRow as a row of the `job` table. */
#pragma once

#include "ledger/query.h"
#include "model/job.h"

/* closed_job goes on from here with columns of its own. */
enum { JOB_COLUMN_COUNT = 37 };

typedef struct {
    int64_t id;
    JobRow row;
    Presence presence;
} StoredJob;

/* Reads the query's current row of `SELECT * FROM job`. Its text lasts until the next row. */
void stored_job_read(Query *query, StoredJob *job);
/* Whether that row's checksum and indexed columns agree with the rest of it. */
bool stored_job_is_intact(Query *query, const StoredJob *job);
/* Every job that is added later gets a larger id. */
int64_t ledger_last_job_id(Ledger *ledger);
/* Returns the id, which is a new one if job->id is 0. */
int64_t stored_job_insert(Ledger *ledger, const Cluster *cluster, const StoredJob *job);

/* The last time that the row bears on: its end, or when that was recorded, since an hour rolled in between counted
 * the job as running. TIME_MAX while it is open. */
int64_t job_row_reach(const JobRow *row);

typedef enum {
    ROW_SAME,
    ROW_TOUCHED, /* in nothing that a figure depends on */
    ROW_ENDED,   /* as above, and in its end */
    ROW_REVISED,
} RowChange;

RowChange job_row_compare(const JobRow *before, const JobRow *after);
/* Appends " column=value" for each column of `row`; given `other`, only for the counted ones that differ from it. */
void job_row_describe(const JobRow *row, const JobRow *other, GString *text);
