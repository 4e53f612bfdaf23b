/* horizon.h: tells how far slurmdbd has got from the newest times in its records. One wrong clock or one edit can put a
 * few of them far into the future, so no time counts unless others lie near it. */
#pragma once

#include "base/window.h"

enum {
    NEWEST_TIME_COUNT = 32,
    FAR_AHEAD_SECONDS = 7 * DAY_SECONDS,
    CLOCK_SKEW_SECONDS = HOUR_SECONDS, /* how far the clock of a Slurm host may be ahead of ours without a warning */
};

/* Distinct times, newest first. */
typedef struct {
    int64_t times[NEWEST_TIME_COUNT];
    size_t count;
} NewestTimes;

typedef struct {
    int64_t clock;      /* TIME_MAX for records that were saved at some unknown time */
    NewestTimes writes; /* when slurmdbd last rolled up, and when it changed job rows */
    NewestTimes hours;  /* the starts of usage rows, which bear those out */
    int64_t last_rollup;
    int64_t past_clock; /* the newest time that the clock ruled out, or 0 */
} HorizonEvidence;

void horizon_add_write(HorizonEvidence *evidence, int64_t time);
void horizon_add_rollup(HorizonEvidence *evidence, int64_t time);
void horizon_add_hour(HorizonEvidence *evidence, int64_t start);

typedef struct {
    int64_t horizon;
    int64_t rolled_to;   /* the last rollup; if that is in the future, the end of the newest usage row */
    int64_t future_time; /* the newest time that was ignored, or 0 */
    int64_t limit;       /* a write that turns up later can raise the horizon only if it is before this */
} Horizon;

Horizon horizon_from(const HorizonEvidence *evidence);
