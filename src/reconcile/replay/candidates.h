/* candidates.h: a stored hour can differ from the replay because a job or event row was different when the hour was
 * rolled up. A candidate is one guess at such a difference. */
#pragma once

#include "reconcile/replay/worksheet.h"

typedef enum {
    START_MISSING, /* the job's row was last written after the rollup, which may not have seen it start */
    END_MISSING,   /* the job's end was written after the rollup */
    NOT_YET_HELD,  /* the job was held after the rollup, which still saw its eligible time */
    JOB_GONE,      /* the ledger has the job, and slurmdbd no longer has */
    EVENT_MISSING, /* the node's event arrived after the rollup */
    EVENT_OPEN,    /* the event's end arrived after the rollup */
} CandidateKind;

typedef struct {
    CandidateKind kind;
    const Job *job;        /* NULL for an event */
    const EventRow *event; /* NULL for a job */
    Figures effect;        /* what each of its GPUs changes in the hour's figures */
} Candidate;

const TresSet *candidate_tres(const Candidate *candidate);
EntrySubject candidate_subject(const Candidate *candidate);
FindingCode candidate_cause(const Candidate *candidate);
/* The job's row as the rollup would have seen it. */
JobRow candidate_job_row(const Candidate *candidate);

/* The hour's Candidate elements that no other hour of the day rules out. Every hour must have been replayed. */
GArray *candidates_collect(const Worksheet *sheet, const Hour *hour);
/* The jobs that may have been purged when the hour was rolled up, also those that have been loaded back since. */
GArray *candidates_collect_reloaded(const Worksheet *sheet, const Hour *hour);

/* The late starts and ends of jobs in reservations that would leave no trace in the cluster's row. */
GArray *candidates_collect_reserved(const Worksheet *sheet, const Hour *hour);

/* Whether the stored row is what the rollup makes of `raw`. A row whose columns do not add up was changed afterwards,
 * and is allowed one wrong column. */
bool cell_matches(const HourCell *cell, Figures raw);

/* Whether the stored rows differ from the replay by no more than TOO_SMALL_TO_EXPLAIN in all. */
bool hour_differs_by_one_second(const Worksheet *sheet, const Hour *hour);

/* A set of Candidate that gives every stored row of the hour to the second, or NULL. The caller owns it. */
GArray *candidates_search(const Worksheet *sheet, const Hour *hour);
