/* listing.h: what is particular to facts that come from the output of sacct and sacctmgr, which this code calls
 * listings. Unlike the database, a listing has names in place of ids, may lack any column, and shows nothing by leaving
 * a row out. */
#pragma once

#include "model/facts.h"

/* What a listing may be unable to show. The values are stored. */
typedef enum {
    DOUBT_PARTIAL,       /* it may be of some users, partitions or days only */
    DOUBT_PRIVATE,       /* PrivateData hid other users' jobs */
    DOUBT_REQUEUED,      /* without -D it lacks the earlier runs of requeued jobs */
    DOUBT_HELD,          /* a plain query lacks the jobs that were held while they ran */
    DOUBT_TIMES,         /* a time in the repeated autumn hour could not be settled */
    DOUBT_EVENTS,        /* there are no registrations and outages */
    DOUBT_RESERVATIONS,  /* there are no reservations */
    DOUBT_ROLLUP_FIELDS, /* it lacks Eligible or Reservation, which decide whether sreport counts a job */
    DOUBT_TREE,          /* there is no account tree */
    DOUBT_FORGED,        /* a job's name could pass for further rows; no other listing settles this */
    DOUBT_SUSPENSIONS,   /* it lacks Suspended, and so the time in which jobs held no CPUs */
    DOUBT_ELIGIBLE,      /* it lacks Eligible, so its jobs are stored as eligible when they began */
    DOUBT_STATES,        /* it lacks State, so its jobs are stored as completed or running */
    DOUBT_COUNT
} Doubt;

/* A set, with the bit 1 << doubt for each. */
typedef unsigned Doubts;

/* Those that bear on the GPU-seconds of jobs. */
enum {
    DOUBTS_OF_USAGE = 1U << DOUBT_PARTIAL | 1U << DOUBT_PRIVATE | 1U << DOUBT_REQUEUED | 1U << DOUBT_HELD |
                      1U << DOUBT_TIMES | 1U << DOUBT_FORGED,
};

static inline Doubts doubt_bit(Doubt doubt)
{
    return 1U << doubt;
}

/* Time that a listing covers. */
typedef struct {
    Window window;
    bool has_jobs;     /* if not, it only settles doubts about time that others cover */
    Doubts settled;    /* those that do not apply to it */
    Window queried;    /* the time that sacct was asked for, which may include purged time; empty for a saved file */
    bool is_forgeable; /* see DOUBT_FORGED */
} ListedTime;

/* What goes with a JobRow from sacct. In the row, `submit` and `eligible` may be AMOUNT_UNKNOWN. While it has no end,
 * `modified` is the last moment at which it is known to have run. */
typedef struct {
    const char *user, *qos, *reservation; /* interned; NULL if none is named */
    bool lacks_raw_id;                    /* it is a task of an array, and `id` is only the array's */
    bool user_is_uid;
    bool has_guessed_time; /* one lies in a repeated hour, and nothing showed which */
    int64_t suspended;     /* the seconds in all; may be AMOUNT_UNKNOWN */
    uint32_t step_count;   /* its steps follow those of the job before */
} ListedJob;
