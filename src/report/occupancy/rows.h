/* rows.h: the table of `gpuledger occupancy`. */
#pragma once

#include "report/occupancy/moments.h"

/* The column of a key. Its name is as --by takes it. */
Column occupancy_key_column(OccupancyKey key);

typedef struct {
    const Selection *selection;
    const OccupancyRequest *request;
    json_t *not_covered; /* as for moments_visit() */
} OccupancyRows;

/* A table that streams its rows, and borrows `rows`. The caller owns it. */
Table *occupancy_table_new(OccupancyRows *rows);
