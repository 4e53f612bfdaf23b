/* outage.h: a stretch of time in which a node could not start jobs. usage/outages.h finds them. */
#pragma once

#include "model/facts.h"

/* The same events and reservation are in force throughout. There is at least one of either. */
typedef struct {
    Window window;
    GPtrArray *events;                 /* EventRow, oldest first */
    const ReservationRow *maintenance; /* the oldest maintenance reservation, or NULL */
} Outage;

/* The last two are planned. */
typedef enum { OUTAGE_UNPLANNED, OUTAGE_MAINTENANCE, OUTAGE_POWER_SAVING, OUTAGE_KIND_COUNT } OutageKind;
