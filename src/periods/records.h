/* records.h: a cluster's records for a window, taken from what was frozen for its closed periods and from today's for
 * the rest. With `restated`, all are today's. Each is cut to the window, and the caller owns it.
 *
 * Whatever a report or statement shows must come from here, from sums.h or from ledger_parts(). The ledger's other
 * functions give today's records, unless they are handed a frozen cluster. */
#pragma once

#include "ledger/audit/frozen.h"
#include "model/inventory.h"

/* As in windows.h. */
GArray *period_coverage(Ledger *ledger, const Cluster *cluster, Window window, bool restated);
Inventory *period_inventory(Ledger *ledger, const Cluster *cluster, Window window, bool restated);
/* The nodes' EventRow elements. One that crosses the edge of a closed period comes in two pieces. */
GArray *period_events(Ledger *ledger, const Cluster *cluster, Window window, bool restated);
/* ReservationRow, likewise. */
GArray *period_reservations(Ledger *ledger, const Cluster *cluster, Window window, bool restated);
