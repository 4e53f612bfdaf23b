/* candidates.h: records that may have been otherwise when an hour was rolled up, and the search for those that were. */
#pragma once

#include "reconcile/replay/worksheet.h"

typedef enum {
    START_MISSING, /* the job's row was last written after the rollup, which may not have seen it start */
    END_MISSING,   /* the job's end was written after the rollup */
    NOT_YET_HELD,
    JOB_GONE, /* the ledger has the job, and slurmdbd no longer has */
    EVENT_MISSING,
    EVENT_OPEN,
} CandidateKind;

typedef struct {
    CandidateKind kind;
    const Job *job;        /* NULL for an event */
    const EventRow *event; /* NULL for a job */
    Figures effect;        /* on the hour, of each of its GPUs */
} Candidate;

const TresSet *candidate_tres(const Candidate *candidate);
EntrySubject candidate_subject(const Candidate *candidate);
FindingCode candidate_cause(const Candidate *candidate);
/* The job's row as the rollup would have seen it. */
JobRow candidate_job_row(const Candidate *candidate);

/* The hour's Candidate elements that no other hour of the day clears. Every hour must have been replayed. */
GArray *candidates_collect(const Worksheet *sheet, const Hour *hour);

/* The late starts and ends of jobs in reservations that would leave no trace in the cluster's row. */
GArray *candidates_collect_reserved(const Worksheet *sheet, const Hour *hour);

/* Whether the stored row is what the rollup makes of `raw`. A row whose columns do not add up was changed afterwards,
 * and is allowed one wrong column. */
bool cell_matches(const HourCell *cell, Figures raw);

/* One second in one row is what an edit looks like, and on a busy cluster some job always fits it. */
bool hour_differs_by_one_second(const Worksheet *sheet, const Hour *hour);

/* A set of Candidate that gives every stored row of the hour to the second, or NULL. The caller owns it. */
GArray *candidates_search(const Worksheet *sheet, const Hour *hour);
