/* lost_time.h: finds the hours whose jobs left slurmdbd before any run had read them.
 *
 * A purge leaves a stretch in which no job ends or, if it goes by submit time, none begins. So does a quiet weekend.
 * slurmdbd's sums tell the two apart: after a purge they show jobs that the ledger lacks, or they are gone as well.
 * Sums that exceed the jobs anywhere else are left to the reconciliation, which reports them as an error. */
#pragma once

#include "model/balance.h"

typedef struct {
    const Calendar *calendar;
    const GArray *hours;     /* HourEvidence of consecutive hours */
    const GArray *read_late; /* the windows that a purge or a restore may have reached before any run did */
    const GArray *edited; /* those in which an edit of a job accounts for a difference */
    int64_t sums_end;        /* of the cluster's newest usage row; a later hour is not expected to have one */
    bool is_first;           /* the hours start with the cluster's first record */
    bool start_is_purged;    /* that record is not its first registration, which must have been purged */
    bool purges_by_submit;
} LostTimeFacts;

/* Adds those hours to `lost`, a set as in windows.h. */
void lost_time_find(const LostTimeFacts *facts, GArray *lost);
