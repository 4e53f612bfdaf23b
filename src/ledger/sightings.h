/* sightings.h: what single-node jobs show about their nodes. */
#pragma once

#include "ledger/ledger.h"

/* Sightings in memory. The caller owns the table. */
GHashTable *sightings_new(void);
void sightings_add(GHashTable *sightings, const JobRow *row);
/* Merges into the ledger's those that are new since the last call. */
void ledger_store_sightings(Ledger *ledger, const Cluster *cluster, GHashTable *sightings);
/* NodeSighting, by node and TRES. The caller owns the array. */
GArray *ledger_sightings(Ledger *ledger, const Cluster *cluster);
