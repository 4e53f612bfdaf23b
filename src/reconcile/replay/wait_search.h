/* wait_search.h: finds how long each of some jobs must have waited for their GPUs to add up to given seconds of every
 * TRES. */
#pragma once

#include "reconcile/replay/worksheet.h"

typedef struct {
    const Job *job;
    int64_t most, likeliest; /* seconds */
    bool was_waiting;        /* in the hour before, so it most likely waited for all of `most` */
    int64_t seconds;         /* the result */
} WaitLength;

/* `lengths` are WaitLength elements, of which the earlier stay nearer to their likeliest. `amounts` has one for each of
 * `tres`. Returns false, with all `seconds` 0, if it finds no lengths that give every amount to the second. */
bool wait_search(GArray *lengths, const Tres *const *tres, const int64_t *amounts, size_t tres_count);
