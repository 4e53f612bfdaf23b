/* checksums.h: what the source's rows summed up to when they were last read. The caller owns every array. */
#pragma once

#include "ledger/ledger.h"
#include "model/batch.h"

/* KeyRange, by key. Keys that none of them has were never read. */
GArray *ledger_key_ranges(Ledger *ledger, const Cluster *cluster);
/* Takes the place of the range with the same first key. */
void ledger_store_key_range(Ledger *ledger, const Cluster *cluster, const KeyRange *range);
void ledger_forget_key_ranges(Ledger *ledger, const Cluster *cluster);

/* DayChecksum, by day. */
GArray *ledger_day_checksums(Ledger *ledger, const Cluster *cluster);
void ledger_store_day_checksum(Ledger *ledger, const Cluster *cluster, const DayChecksum *day);
/* Those of the days that start in `window`. */
void ledger_forget_day_checksums(Ledger *ledger, const Cluster *cluster, Window window);
