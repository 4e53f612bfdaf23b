/* events.h: slurmdbd's events and reservations. Their text is interned, and the caller owns every array. */
#pragma once

#include "ledger/ledger.h"

/* EventRow that touch `window`, or that slurmdbd may have counted into it: the cluster's own first, and then by node
 * and start. */
GArray *ledger_events(Ledger *ledger, const Cluster *cluster, Window window);
/* All of the cluster's own, which are its registrations and outages, by start. */
GArray *ledger_cluster_events(Ledger *ledger, const Cluster *cluster);
/* The earliest end of a node event; 0 if none has ended. */
int64_t ledger_oldest_event_end(Ledger *ledger, const Cluster *cluster);
/* EventRow: the first time that each node was powered down. */
GArray *ledger_first_power_downs(Ledger *ledger, const Cluster *cluster);
/* ReservationRow that touch `window`, by start. */
GArray *ledger_reservations(Ledger *ledger, const Cluster *cluster, Window window);

/* These find the stored row with the same key as `like`. False if there is none. */
bool ledger_find_event(Ledger *ledger, const Cluster *cluster, const EventRow *like, EventRow *found);
bool ledger_find_reservation(Ledger *ledger, const Cluster *cluster, const ReservationRow *like, ReservationRow *found);
/* These add or replace a row. `run` is the run that saw it in the source, or one of these once it has left. An event
 * that left while open is not found again, since its end is only when it was last seen. */
enum { LEFT_SOURCE = 0, LEFT_SOURCE_OPEN = -1 };
void ledger_store_event(Ledger *ledger, const Cluster *cluster, const EventRow *event, int64_t run);
void ledger_store_reservation(Ledger *ledger, const Cluster *cluster, const ReservationRow *reservation, int64_t run);
/* The rows of `window` that an earlier run saw and `run` has not. */
GArray *ledger_unseen_events(Ledger *ledger, const Cluster *cluster, Window window, int64_t run);
GArray *ledger_unseen_reservations(Ledger *ledger, const Cluster *cluster, Window window, int64_t run);
/* Removes the reservations that start at `time` or later. */
void ledger_remove_reservations_from(Ledger *ledger, const Cluster *cluster, int64_t time);

/* The times of the event, or the reservation, that ended first among those that the source still has. Both are TIME_MAX
 * if there is none. */
Window ledger_first_event_in_source(Ledger *ledger, const Cluster *cluster);
Window ledger_first_reservation_in_source(Ledger *ledger, const Cluster *cluster);
