/* balance.h: one day's reconciliation, hour by hour. For every hour, TRES and column,
 *     stored usage rows - ledger = sum of causes + unexplained */
#pragma once

#include "model/inventory.h"
#include "model/job.h"
#include "model/outage.h"

typedef enum {
    COLUMN_ALLOCATED,
    COLUMN_DOWN,
    COLUMN_PLANNED_DOWN,
    COLUMN_IDLE,
    COLUMN_REPORTED,
    COLUMN_COUNT
} UsageColumn;

/* Slurm waits for a node to boot for at most ResumeTimeout, which cannot be more than about 18 hours. */
enum { BOOT_LOOKAHEAD_DAYS = 1, LONGEST_BOOT_SECONDS = 22 * HOUR_SECONDS };

/* How to work out the sums of hours for which the ledger has none. */
typedef struct {
    const GArray *hours; /* as in windows.h */
    Release release;     /* whose rules to follow */
    bool has_boot_waits; /* each job counts from the first moment at which it can have waited for a boot */
} Prediction;

/* Everything that one local day of one cluster is reconciled from. Borrows everything. */
typedef struct {
    const Cluster *cluster;
    const Calendar *calendar;
    const Inventory *inventory;
    Window day; /* whole, even where the horizon falls inside it */
    /* Placed jobs, by start, that began before the day's end and ended in or after it, or whose end was recorded in
     * or after it. Jobs without GPUs are among them only if slurmdbd is older than 20.11. */
    Job *const *jobs;
    size_t job_count;
    size_t later_job_count; /* `jobs` goes on with these, which began soon after the day and may not be placed yet */
    const GArray *events;   /* EventRow that touch the day, cluster rows first, then by node and start */
    const GArray *reservations;   /* ReservationRow that touch the day, by start */
    GHashTable *outages;          /* from those two: see usage/outages.h */
    const GArray *usage;          /* UsageRow of the hour table that start in the day, by start */
    Window usage_extent;          /* from the oldest hour row of the cluster to the end of the newest */
    int64_t oldest_event_end;     /* of all the cluster's node events; 0 if none has ended */
    const GArray *power_downs;    /* EventRow: each node's first power-down, from any day */
    const GArray *lost;           /* the cluster's time that lacks jobs, as in windows.h */
    const GArray *account_usage;  /* AccountUsageRow of the hour table, by start; NULL unless asked for */
    const GArray *associations;   /* AssociationRow, by id */
    const GArray *listed;         /* the cluster's time that was read from sacct, as in windows.h; may be NULL */
    const Prediction *prediction; /* may be NULL */
} DayFacts;

/* A purge by submit time also takes jobs that ran on past its cutoff, but hardly for longer than this. */
enum { PURGE_REACH_SECONDS = 31 * DAY_SECONDS };

static inline bool purge_may_reach(const Cluster *cluster, int64_t time)
{
    return cluster->jobs_purged_before != 0 && time < cluster->jobs_purged_before + PURGE_REACH_SECONDS;
}

/* A usage row is a witness of what the job table held when the row was written. */
typedef enum { SUMS_NONE, SUMS_ON_TIME, SUMS_REWRITTEN, SUMS_LATE } HourSums;

/* What an hour shows of whether its jobs are all there. */
typedef struct {
    int64_t hour;
    HourSums sums;
    int64_t excess;        /* the most seconds of any TRES in its sums that nothing in the ledger accounts for */
    int64_t longest_ended; /* the longest time from submit to end of a job that ended in it; 0 if none did */
    bool job_began, job_ran;
    bool end_is_unknown; /* a job that was purged before its end was read may have run in it */
} HourEvidence;

typedef struct {
    int64_t hour;
    const Tres *tres;
    int64_t ledger[COLUMN_COUNT];
    int64_t stored[COLUMN_COUNT];
    int64_t allocated_min, allocated_max; /* of ledger[COLUMN_ALLOCATED], which can be an estimate */
} HourBalance;

typedef struct {
    int64_t hour;
    const Tres *tres;
    UsageColumn column;
    const char *cause;   /* interned id, such as held-job */
    const char *subject; /* "job 17", "reservation course", "node a02"; "" for the rest when there are many */
    int64_t amount;
} HourCause;

typedef struct {
    GArray *hours;    /* HourBalance */
    GArray *causes;   /* HourCause; (hour, tres, column, cause, subject) is unique */
    GArray *evidence; /* HourEvidence of each hour; not part of what is read back from the ledger */
    GStringChunk *text;
    bool differs_from_replay; /* some stored hour does, so a later change of a job's mod_time can alter the causes */
} DayBalance;

/* slurmdbd's sums for some window, at all three grains. */
typedef struct {
    const Cluster *cluster;
    const Calendar *calendar;
    GArray *rows[GRAIN_COUNT]; /* UsageRow, by start, of whole periods */
    Window extent;             /* of all the cluster's hour rows */
    GArray *coverage;          /* Window */
} UsageTables;

DayBalance *day_balance_new(void);
void day_balance_free(DayBalance *balance);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(DayBalance, day_balance_free)

/* By hour, TRES, cause and subject, whatever the column. */
int hour_cause_compare(const HourCause *a, const HourCause *b);
/* Puts the hours and causes in that order, and drops the causes whose amount is 0. */
void day_balance_sort(DayBalance *balance);
/* Whether both have the same hours and causes. It sorts them. */
bool day_balances_equal(DayBalance *a, DayBalance *b);

/* allocated, down, planned_down, idle or reported */
const char *usage_column_name(UsageColumn column);
/* As sreport heads it: Planned Down. */
const char *usage_column_heading(UsageColumn column);
