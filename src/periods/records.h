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

/* What lies outside a window can bear on its jobs. These give the cluster's whole history, as the window's first part
 * has it for the time before, and its last part for the time after. */
GArray *period_parts_for_all_time(Ledger *ledger, const Cluster *cluster, Window window, bool restated);
Inventory *period_inventory_history(Ledger *ledger, const Cluster *cluster, Window window, bool restated);
/* AccountParent; each account's are in order of time. */
GArray *period_account_history(Ledger *ledger, const Cluster *cluster, Window window, bool restated);

/* The interned names of every cluster's users, some of them twice: those known at the window's closes, and today's
 * unless all of it is closed. */
GPtrArray *period_users(Ledger *ledger, Window window, bool restated);
