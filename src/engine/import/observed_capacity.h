/* observed_capacity.h: keeps the observed capacities what the ledger's job rows say today. */
#pragma once

#include "ledger/ledger.h"

/* An import only ever raises them. This works them out again from every job if a row that one rests on has changed
 * since, or if asked to `always`. */
void observed_capacities_repair(Ledger *ledger, const Cluster *cluster, bool always);
