/* outages.h: the one place that says when a node was down. It was down while it had an event in slurmdbd, such as DOWN,
 * DRAIN or POWERED_DOWN, or was in a maintenance reservation. GPUs that jobs held there all the same count as held. */
#pragma once

#include "model/outage.h"

/* A table from each node that was ever down to its Outage elements, which are in order and do not overlap. It borrows
 * `events` and `reservations`, of EventRow and ReservationRow. The caller owns the result. */
GHashTable *outages_by_node(const GArray *events, const GArray *reservations);

/* A maintenance reservation decides, whatever else befell the node in it. Outside one, a node that is powered down is
 * saving power only if it could be started: that is, unless it is also down, drained or failing. */
OutageKind outage_kind(const Outage *outage);

typedef struct {
    const Outage *first, *end;
} OutageRange;

/* Those of the node's outages that share at least a second with `window`. */
OutageRange outages_in(GHashTable *outages, const char *node, Window window);
