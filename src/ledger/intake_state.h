/* intake_state.h: what the intake_*.c files share. */
#pragma once

#include "ledger/intake.h"
#include "ledger/query.h"
#include "model/finding.h"

/* The oldest values among the rows of one table that a read delivered. A purge removes only older rows. */
typedef struct {
    int64_t start, end;
} OldestRow;

typedef struct {
    int64_t key, id;
} JobId;

struct Intake {
    Ledger *ledger;
    Cluster cluster;
    int64_t run, now;
    int64_t known_to; /* the end of what earlier runs covered */
    IntakeCounts counts;

    GArray *stale, *stale_placement, *stale_if_irregular; /* sets of windows */
    GPtrArray *findings, *bad_rows;
    int64_t unlisted_revisions;
    bool read_everything;

    int64_t last_earlier_id; /* larger job ids are this run's */
    int64_t largest_key;     /* as SQLite compares them, signed */
    guint8 *delivered;       /* a bit for each earlier job id */
    GArray *batch_jobs;      /* JobId of the last batch's jobs, as they came */
    GHashTable *sightings;
    int64_t same_jobs, foreign_jobs, reopened_jobs, vanished_jobs;

    OldestRow oldest_event, oldest_reservation;
    OldestRow oldest_usage[GRAIN_COUNT]; /* `end` is the mod_time */
    GArray *account_usage;               /* waiting to be written in the table's order */
};

/* Adds to one of the three sets what the last run could have counted of `window`, and always its start. */
void intake_mark(Intake *intake, GArray *set, Window window);
/* Keeps a row's earlier values. Returns whether there is still room to list it as a finding of its own. */
bool intake_keep_revision(Intake *intake, const char *subject, const char *earlier_values);

void intake_jobs_begin(Intake *intake);
void intake_add_jobs(Intake *intake, const GArray *jobs);
void intake_find_missing_jobs(Intake *intake, const FinishedRead *read);

void intake_add_steps(Intake *intake, const GArray *steps);
void intake_add_suspensions(Intake *intake, const GArray *suspensions);

void intake_add_events(Intake *intake, const GArray *events);
void intake_add_reservations(Intake *intake, const GArray *reservations);
void intake_find_missing_events(Intake *intake, const FinishedRead *read);

void intake_add_associations(Intake *intake, const GArray *associations);
void intake_add_qos(Intake *intake, const GArray *qos);

void intake_add_usage(Intake *intake, const FactBatch *batch);
void intake_flush_account_usage(Intake *intake);
void intake_find_missing_usage(Intake *intake, const FinishedRead *read);
