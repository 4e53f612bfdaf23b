/* rollup.h: the arithmetic of slurmdbd's hourly rollup, for GPU, shard and MPS TRES. Functions that
 * take an Hour follow the rules of its release. */
#pragma once

#include "reconcile/replay/worksheet.h"

bool event_is_maintenance(const EventRow *event);
/* One second of Down or of Planned Down, whichever `release` counts a node's event as. */
Figures event_class(const EventRow *event, Release release);
/* The same for the ledger, in which future and powered-down nodes are Planned Down whatever the release. */
Figures event_ledger_class(const EventRow *event);

/* The part of the hour for which the rollup charges the row's association. Empty if it does not select the row. */
Window rollup_job_window(const Hour *hour, const JobRow *row);
/* The seconds of `part` in the rows of the job's reservation that have the flag IGNORE_JOBS. */
int64_t rollup_ignore_jobs_seconds(const Hour *hour, const JobRow *row, Window part);
/* How many seconds of `part` reach the cluster's Allocated. */
int64_t rollup_job_seconds(const Hour *hour, const JobRow *row, Window part);
/* What each GPU of a job, or of a node's event, does to the hour's figures. */
Figures rollup_job_effect(const Hour *hour, const JobRow *row);
Figures rollup_event_effect(const Hour *hour, const EventRow *event);

/* A reservation's seconds of one TRES, less those of its down nodes. */
int64_t rollup_reservation_total(const Hour *hour, const Reservation *reservation, const Tres *tres);
/* What it adds to the cluster's figures. */
Figures rollup_reservation_effect(const Hour *hour, const Reservation *reservation, const Tres *tres);
/* The seconds of controller outages that neither jobs nor node events account for. */
int64_t rollup_outage_seconds(const Worksheet *sheet, const Hour *hour, const Tres *tres);

/* Sets hour->release, and each cell's `replay` by that release's rules. It needs allocated_sum(). */
void rollup_replay(const Worksheet *sheet, Hour *hour, Release release);
/* Cuts the figures down to the capacity, as slurmdbd does before it stores them. */
Figures rollup_clamp(Figures raw);
/* The over_secs that slurmdbd stores with them. */
int64_t rollup_overcommitted(Figures raw);
