/* boot_candidates.h: the jobs that may have waited for a node to boot. Most jobs that wait are only queued, so a job is
 * a candidate only if one of its nodes can have been powered down. */
#pragma once

#include "model/balance.h"

/* Slurm does not keep the moment at which it gave the job its nodes. */
typedef struct {
    const Job *job;
    int64_t earliest, likeliest; /* of that moment */
    bool follows_power_down;     /* an event shows that a node of it was powered up shortly before its start */
} BootCandidate;

/* The BootCandidate elements that can have been waiting at the end of one of the day's hours, by `likeliest`. The
 * caller owns the array. */
GArray *boot_candidates(const DayFacts *facts);
