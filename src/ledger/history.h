/* history.h: reads a cluster's facts other than jobs. The caller owns every result. */
#pragma once

#include "ledger/ledger.h"
#include "model/balance.h"
#include "model/batch.h"

/* A batch with the events and reservations that touch `window`, ordered as in DayFacts. */
FactBatch *ledger_events(Ledger *ledger, const Cluster *cluster, Window window);
/* UsageRow and AccountUsageRow of one table that start in `window`, by start. Rows that slurmdbd purged stay. */
GArray *ledger_usage(Ledger *ledger, const Cluster *cluster, Grain grain, Window window);
GArray *ledger_account_usage(Ledger *ledger, const Cluster *cluster, Grain grain, Window window);
/* From the start of the oldest hour row to the end of the newest. */
Window ledger_usage_extent(Ledger *ledger, const Cluster *cluster);
/* The earliest end of a node event; 0 if none has ended. */
int64_t ledger_oldest_event_end(Ledger *ledger, const Cluster *cluster);
/* AssociationRow, by id. */
GArray *ledger_associations(Ledger *ledger, const Cluster *cluster);
/* The history of the nodes, as the last run worked it out. */
Inventory *ledger_inventory(Ledger *ledger, const Cluster *cluster);
/* AccountParent, by account and time. */
GArray *ledger_account_parents(Ledger *ledger, const Cluster *cluster);

typedef void (*DayVisitor)(const DayFacts *facts, void *context);

/* Visits each covered day that `window` touches, in order, with today's figures and with its account usage. */
void ledger_visit_days(Ledger *ledger, const Cluster *cluster, const Calendar *calendar, Window window,
                       DayVisitor visit, void *context);
