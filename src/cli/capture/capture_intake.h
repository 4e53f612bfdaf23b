/* capture_intake.h: puts captures in the ledger, and marks the days whose jobs they place anew. */
#pragma once

#include "cli/capture/capture_spool.h"
#include "cli/command.h"

typedef struct {
    size_t added;
    size_t past;    /* of those, how many began before their cluster's horizon */
    size_t matched; /* of those, how many have a job row */
} CaptureTally;

/* Adds to `tally`. Each capture that disagrees with an earlier one gets a note. */
void captures_take(const Invocation *call, Ledger *ledger, const GArray *captures, CaptureTally *tally);

/* Takes the spool's captures likewise; `tally` may be NULL. Returns their files, which the caller owns and passes to
 * capture_spool_remove() after the commit. A file that cannot be read gets a note, and stays. */
GPtrArray *captures_take_spool(const Invocation *call, Ledger *ledger, CaptureTally *tally);
