/* down_hours.h: which nodes were down at the start of each hour. Only the view occupancy_hourly reads it. */
#pragma once

#include "ledger/ledger.h"

/* Replaces the day's. `outages` is a table from a node to its Outage elements. */
void ledger_store_down_hours(Ledger *ledger, const Cluster *cluster, Window day, GHashTable *outages);
/* Whether it has just what that would store. */
bool ledger_down_hours_match(Ledger *ledger, const Cluster *cluster, Window day, GHashTable *outages);
