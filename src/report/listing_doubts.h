/* listing_doubts.h: what figures that rest on sacct's output may lack. */
#pragma once

#include "ledger/ledger.h"
#include "model/listing.h"

/* Among the `relevant` doubts, this asks for sentences without the names of Slurm's commands. */
enum { DOUBTS_IN_PLAIN_WORDS = 1U << DOUBT_COUNT };

/* Adds a sentence for each of the `relevant` doubts about the cluster in `window`. The sentences start in lower case
 * and have no full stop. `sentences` owns them. Closed periods keep the doubts of their close, unless `restated`. */
void doubts_add_about_listings(GPtrArray *sentences, Ledger *ledger, const Cluster *cluster, Window window,
                               bool restated, Doubts relevant);
/* Likewise for CpuSeconds.cpu_margin, unless it is 0. */
void doubts_add_about_cpu_margin(GPtrArray *sentences, int64_t margin);
