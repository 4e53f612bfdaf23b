/* captured.h: a capture of `scontrol -d show job` as evidence. */
#pragma once

#include "placement/allocation.h"

typedef struct {
    CapturedGres gres;
    uint32_t position; /* of its node in the job's list */
} CapturedItem;

/* The allocation's CapturedItem elements by position, which the caller owns. Where the capture shows no type, device
 * indexes give it. NULL if there are none, or if they do not fit the row's nodes and total, which is a conflict. */
GArray *captured_items(Solver *solver, const Allocation *allocation);

/* States `items`, without committing them. False if one has a type for which its node has no cell. */
bool captured_apply(Solver *solver, Allocation *allocation, const GArray *items);
