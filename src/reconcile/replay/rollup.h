/* rollup.h: the arithmetic of slurmdbd's hourly rollup, for GPU, shard and MPS TRES. */
#pragma once

#include "reconcile/replay/worksheet.h"

/* The releases that changed it. */
enum {
    RELEASE_OLDEST = 1905,
    RELEASE_COUNTS_IGNORED_JOBS = 2002,
    RELEASE_MATCHES_EVENTS_TO_RESERVATIONS = 2011,
    RELEASE_CLOUD_IS_PLANNED = 2205,
    RELEASE_POWERED_DOWN_IS_PLANNED = 2311,
};

bool reservation_is_maintenance(const Reservation *reservation);
bool event_is_maintenance(const EventRow *event);
/* One second of Down or of Planned Down, as `release` sorts a node's event by its state. */
Figures event_class(const EventRow *event, Release release);

/* The part of the hour for which the rollup charges the row's association. Empty if it does not select the row. */
Window rollup_job_window(const Hour *hour, const JobRow *row);
/* How many seconds of `part` reach the cluster's Allocated. */
int64_t rollup_job_seconds(const Hour *hour, Release release, const JobRow *row, Window part);
/* What each GPU of a job, or of a node's event, does to the hour's figures. */
Figures rollup_job_effect(const Hour *hour, const JobRow *row);
Figures rollup_event_effect(const Hour *hour, Release release, const EventRow *event);

/* A reservation's seconds of one TRES, less those of its down nodes. */
int64_t rollup_reservation_total(const Hour *hour, Release release, const Reservation *reservation, const Tres *tres);
/* What it adds to the cluster's figures. */
Figures rollup_reservation_effect(const Hour *hour, Release release, const Reservation *reservation, const Tres *tres);
/* The seconds of controller outages that neither jobs nor node events account for. */
int64_t rollup_outage_seconds(const Worksheet *sheet, const Hour *hour, const Tres *tres);

/* Sets each Cell.replay, and Hour.release. The cells must have their job sums. */
void rollup_replay(const Worksheet *sheet, Hour *hour, Release release);
/* The figures as slurmdbd stores them. */
Figures rollup_clamp(Figures raw);
/* The over_secs that goes with them. */
int64_t rollup_overcommitted(Figures raw);
