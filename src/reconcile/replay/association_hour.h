/* association_hour.h: replays one hour of the association usage table. */
#pragma once

#include "reconcile/replay/worksheet.h"

typedef struct {
    int64_t ledger, stored;
    int64_t jobs, idle_shares; /* the replay: of the association's jobs, and of reservations' idle time */
    int64_t written_at;        /* of the stored row */
    bool first_job_lacks_it;   /* the hour's first job lacks this TRES; in a tie, any of them does */
} AssociationCell;

typedef struct {
    uint32_t id;
    int64_t first_eligible;  /* of its jobs that ran in the hour */
    GArray *entries;         /* Entry, merged, with amounts in `allocated` */
    AssociationCell cells[]; /* one for each of Worksheet.tres */
} AssociationHour;

/* The AssociationHour of every association with a job, a reservation or a row in the hour, by id. `sheet` comes from
 * replay_day(), and its facts have account usage. The caller owns the array. */
GPtrArray *association_hour_replay(const Worksheet *sheet, const Hour *hour);
