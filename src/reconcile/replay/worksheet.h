/* worksheet.h: the working state of one day's reconciliation, shared by the files that fill it in. Three things are
 * worked out independently: the ledger's figures, a replay of slurmdbd's rollup, and the entries that lead from the one
 * to the other. A mistake in any of them therefore shows as an unexplained difference. */
#pragma once

#include "model/balance.h"
#include "reconcile/causes.h"
#include "slurm/releases.h"

/* Seconds, before the rollup cuts them down to the capacity. Idle is what the other three leave of `capacity`. */
typedef struct {
    int64_t allocated, down, planned_down, capacity;
} Figures;

/* One TRES in one hour. */
typedef struct {
    Figures ledger;
    int64_t allocated_min, allocated_max;
    Figures replay;               /* by the hour's release, with the late records once they are found */
    int64_t registered;           /* capacity by the registration rows */
    int64_t unreserved_jobs;      /* what the rollup counts of jobs outside reservations */
    int64_t reserved_jobs;        /* the same for jobs in IGNORE_JOBS reservations, if the release counts them */
    bool listed, used;            /* a registration, or a running job's row, names the TRES */
    const UsageRow *row;          /* the newest; NULL if there is none */
    int64_t stored[COLUMN_COUNT]; /* older rows of the hour are added last */
    UsageRow prediction;          /* what `row` points to in a predicted hour */
} HourCell;

/* Whether the TRES is reconciled in that hour. */
static inline bool cell_is_tracked(const HourCell *cell)
{
    return cell->row != NULL || cell->listed || cell->used;
}

typedef enum {
    SUBJECT_NONE,
    SUBJECT_JOB,
    SUBJECT_ARRAY_TASK,
    SUBJECT_HET_PART,
    SUBJECT_NODE,
    SUBJECT_RESERVATION,
    SUBJECT_ASSOCIATION,
} SubjectKind;

/* The job, node, reservation or association that an entry is about. All rows of one job are one subject. */
typedef struct {
    SubjectKind kind;
    uint32_t number, part;
    const char *name;
} EntrySubject;

#define NO_SUBJECT ((EntrySubject){SUBJECT_NONE, 0, 0, NULL})

/* One cause of a difference: how much it changes the figures of Worksheet.tres[tres]. */
typedef struct {
    size_t tres;
    FindingCode cause;
    EntrySubject subject;
    Figures change;
} Entry;

typedef struct {
    const ReservationRow *row;
    Window window;
    GPtrArray *nodes; /* interned, each once */
    GHashTable *node_set;
} Reservation;

/* A job that was stored as started at `since` when the hour was rolled up, and whose start is now after the hour. */
typedef struct {
    const Job *job;
    int64_t since;
} BootWait;

typedef struct {
    Window window;
    Window registered; /* from the first registration's start to the last one's end; empty if there is none */
    GPtrArray *registrations, *outages, *node_events; /* EventRow, in the order of DayFacts */
    GPtrArray *reservations;                          /* Reservation, by start */
    HourCell *cells;                                  /* one for each of Worksheet.tres */
    GArray *entries;                                  /* Entry */
    GArray *late;                                     /* the Candidate elements that explain the stored rows, or NULL */
    GArray *waits;                                    /* the BootWait elements that the stored rows count */
    Release release;                                  /* whose rules wrote the rows */
    int64_t rolled_at;                                /* the newest mod_time of its usage rows */
    int64_t first_rolled_at;                          /* their oldest creation_time */
    int64_t excess;                                   /* as in HourEvidence, by the cluster's rows */
    bool has_rows;
    bool is_predicted;  /* its rows are the replay's own */
    bool agrees;        /* with the replay of today's rows */
    bool outage_counts; /* a controller outage left some time to count as down */
    bool jobs_purged;
} Hour;

/* How many of one TRES a job held by the ledger, and by its own row. */
typedef struct {
    int64_t held, recorded;
} JobCell;

/* What the replay of each hour needs of a job. The Jobs themselves lie far apart in memory, and are slow to visit. */
typedef struct {
    int64_t eligible, start, end; /* the row's; TIME_MAX for no end */
    uint32_t association;
    bool is_plain; /* it has ordinary times and was never suspended, so the rollup counts the ledger's seconds */
} JobOutline;

typedef struct {
    const DayFacts *facts;
    const Tres **tres; /* in the order of tres_compare() */
    size_t tres_count;
    Hour *hours;
    size_t hour_count;
    GPtrArray *reservations;   /* Reservation */
    GPtrArray *irregular_jobs; /* each Job that the rollup may count otherwise than the ledger */
    JobOutline *job_outlines;  /* for each of DayFacts.jobs; allocated_sum() sets these two */
    JobCell *job_cells;        /* likewise, one for each TRES */
} Worksheet;

/* Sorts the day's rows into its hours. Borrows `facts`. */
Worksheet *worksheet_new(const DayFacts *facts);
void worksheet_free(Worksheet *sheet);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Worksheet, worksheet_free)

typedef struct {
    Hour *first, *end;
} HourRange;

/* The hours that share at least a second with `window`. */
HourRange worksheet_hours(const Worksheet *sheet, Window window);
/* NULL if `time` is in none of them. */
Hour *worksheet_hour_at(const Worksheet *sheet, int64_t time);
/* tres_count if the day does not have it. */
size_t worksheet_tres_index(const Worksheet *sheet, const Tres *tres);

/* Whether the node events of `window` may have been purged before a run could read them. */
bool window_precedes_events(const DayFacts *facts, Window window);

/* Does nothing if `change` is all zero. */
void hour_enter(Hour *hour, size_t tres, FindingCode cause, EntrySubject subject, Figures change);

/* As hour_enter(), for a row that was different when the hour was rolled up: it changes the replay too. */
void hour_adjust(Hour *hour, size_t tres, FindingCode cause, EntrySubject subject, Figures change);

/* Adds an Entry that changes only Allocated, unless `amount` is 0. */
void entries_add(GArray *entries, size_t tres, FindingCode cause, EntrySubject subject, int64_t amount);
/* Orders the entries by TRES, cause and subject, and adds up those that are equal in all three. */
void entries_merge(GArray *entries);
/* Keeps the ten largest subjects of each TRES and cause, largest first, and sums the others under no subject. The
 * entries must be merged. */
void entries_keep_largest(GArray *entries);
void entries_drop_tres(GArray *entries, size_t tres);
/* The entry's change of Allocated as a HourCause, whose subject lasts as long as `text`. */
HourCause entry_to_cause(const Worksheet *sheet, const Hour *hour, const Entry *entry, GStringChunk *text);

EntrySubject job_subject(const JobRow *row);
EntrySubject node_subject(const char *node);
EntrySubject reservation_subject(const ReservationRow *row);
int subject_compare(const EntrySubject *a, const EntrySubject *b);
/* "job 17", "node a02", "reservation course" or "". It lasts as long as `text`. */
const char *subject_text(const EntrySubject *subject, GStringChunk *text);

/* Limits a stored amount, so that a damaged row cannot make a sum overflow. No real row reaches the limit. */
int64_t stored_amount(const Tres *tres, int64_t seconds);
void usage_row_columns(const UsageRow *row, int64_t columns[COLUMN_COUNT]);

static inline Figures figures_add(Figures a, Figures b, int64_t times)
{
    return (Figures){a.allocated + b.allocated * times, a.down + b.down * times,
                     a.planned_down + b.planned_down * times, a.capacity + b.capacity * times};
}

static inline Figures figures_scale(Figures figures, int64_t times)
{
    return figures_add((Figures){0}, figures, times);
}

static inline bool figures_are_zero(Figures figures)
{
    return figures.allocated == 0 && figures.down == 0 && figures.planned_down == 0 && figures.capacity == 0;
}

static inline int64_t figures_occupied(Figures figures)
{
    return figures.allocated + figures.down + figures.planned_down;
}

void figures_columns(Figures figures, int64_t columns[COLUMN_COUNT]);
