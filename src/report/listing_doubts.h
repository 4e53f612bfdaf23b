/* listing_doubts.h: what figures that rest on sacct's output may lack. */
#pragma once

#include "ledger/ledger.h"
#include "model/listing.h"

/* Those that bear on the GPU-seconds of jobs. */
enum {
    DOUBTS_OF_USAGE =
        1U << DOUBT_PARTIAL | 1U << DOUBT_PRIVATE | 1U << DOUBT_REQUEUED | 1U << DOUBT_HELD | 1U << DOUBT_TIMES,
};

/* Adds a sentence for each of the `relevant` doubts about the cluster in `window`. The sentences start in lower case
 * and have no full stop. `sentences` owns them. */
void doubts_add_about_listings(GPtrArray *sentences, Ledger *ledger, const Cluster *cluster, Window window,
                               Doubts relevant);
