/* lost_time.h: finds the hours whose jobs left slurmdbd before any run had read them.
 *
 * A purge leaves a stretch in which no job ends or, if it goes by submit time, none begins. So does a quiet weekend.
 * slurmdbd's sums tell the two apart: after a purge they show jobs that the ledger lacks, or they are gone as well.
 * Sums that exceed the jobs anywhere else are left to the reconciliation, which reports them as an error. */
#pragma once

#include "model/balance.h"

typedef struct {
    const Calendar *calendar;
    /* Sets of windows. A purge or a restore may have reached the first two before any run did. */
    const GArray *purge_reached, *restore_reached;
    const GArray *edited;       /* here an edit of a job accounts for a difference */
    const GArray *read_nightly; /* here no purge can have taken a job unread */
    int64_t first_record;
    bool start_is_purged; /* that record is not the cluster's first registration, which must have been purged */
    int64_t sums_end;     /* of the newest usage row; a later hour is not expected to have one */
    bool purges_by_submit;
} LostTimeFacts;

/* Adds those of `hours`, the HourEvidence of consecutive hours, to `lost`, a set as in windows.h. */
void lost_time_find(const LostTimeFacts *facts, const GArray *hours, GArray *lost);
