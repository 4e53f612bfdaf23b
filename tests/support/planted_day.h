/* planted_day.h: a small day of one cluster, for planting causes of difference in.
 * Times are seconds from the day's start. Nodes a1 and a2 have 4 a100 each, and both gres/gpu and gres/gpu:a100 are
 * tracked. slurmdbd is 22.05, and has rolled up the first `hours` hours, each 5 seconds after its end. */
#pragma once

#include "model/balance.h"

enum { PLANTED_DAY = 1775001600, STILL_OPEN = -PLANTED_DAY };

typedef struct {
    uint32_t id; /* 0 ends a list */
    int64_t start, end;
    int32_t gpus;                       /* held on a1 */
    const char *tres;                   /* NULL for the GPUs, untyped and typed */
    int64_t submit, eligible, modified; /* 0 for the start, the start and the end */
    bool held;
    uint32_t reservation, association, flags; /* association 0 stands for 2 */
    uint32_t state;
    Presence presence;
} PlantedJob;

typedef struct {
    const char *node; /* "" for the cluster; NULL ends a list */
    int64_t start, end;
    uint32_t state;
    const char *tres; /* NULL for all the GPUs of the node or cluster */
} PlantedEvent;

/* Reservation 1, named r1, on a2. */
typedef struct {
    int64_t start, end; /* an end of 0 ends a list */
    uint64_t flags;
    const char *tres, *associations;
} PlantedReservation;

typedef struct {
    int64_t allocated, down, planned_down;
    int64_t reported; /* 0 for 28800, all of both nodes */
    int64_t idle_error;
    bool absent, zero_capacity;
} PlantedRow;

typedef struct {
    uint32_t association; /* 0 ends a list */
    int64_t allocated;
    bool stale;
} PlantedAccountRow;

/* Zero is the ordinary value of every field. Associations 2 and 3 are under root. Association 4 is under it by
 * its lineage, but not by lft and rgt. */
typedef struct {
    int hours; /* 0 for 1 */
    Release release;
    PlantedJob jobs[16];
    PlantedEvent events[4]; /* without one for the cluster of state 0, it is registered all day */
    PlantedReservation reservations[3];
    PlantedRow rows[3];                /* for each hour */
    const PlantedRow *typed_row;       /* the first hour's, if it differs from the untyped one */
    const PlantedRow *older_row;       /* a second row in the first hour */
    PlantedAccountRow account_rows[4]; /* of the first hour */
    int64_t horizon, rolled_to, jobs_purged_before, usage_from, oldest_event_end;
    bool no_inventory;
} Planting;

typedef struct PlantedDay PlantedDay;

PlantedDay *planted_day_new(const Planting *planting);
void planted_day_free(PlantedDay *day);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(PlantedDay, planted_day_free)

const DayFacts *planted_day_facts(const PlantedDay *day);
