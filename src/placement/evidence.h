/* evidence.h: why a holding is what it is. The bits are stored in ledgers, so their values never change. */
#pragma once

#include <stdint.h>

/* What proves a bound on a node's count. Holding.evidence has these for the minimum, and shifted for the maximum. */
typedef enum {
    EVIDENCE_ONLY_NODE = 1 << 0,
    EVIDENCE_CAPTURE = 1 << 1,
    EVIDENCE_TOTAL = 1 << 2,      /* the job's total, less what its other nodes hold */
    EVIDENCE_TYPE_TOTAL = 1 << 3, /* the job's totals by type, against the node's types */
    EVIDENCE_BATCH = 1 << 4,      /* the batch or interactive step */
    EVIDENCE_STEP = 1 << 5,
    EVIDENCE_CAPACITY = 1 << 6,
    EVIDENCE_NEIGHBOURS = 1 << 7, /* the capacity, less what other jobs held */
    EVIDENCE_ONE_EACH = 1 << 8,
    EVIDENCE_RESIZE = 1 << 9, /* the same job's row before or after it shrank */
} Evidence;

enum { EVIDENCE_MAX_SHIFT = 10 };

/* The rest of Holding.evidence. */
enum {
    EVIDENCE_TYPE_IN_ROW = 1 << 20,
    EVIDENCE_TYPE_OF_NODE = 1 << 21, /* the inventory or a node event */
    EVIDENCE_TYPE_CAPTURED = 1 << 22,
    EVIDENCE_TYPE_OBSERVED = 1 << 23, /* other jobs had it there */
    EVIDENCE_ESTIMATE_EVEN = 1 << 24,
    EVIDENCE_ESTIMATE_FILL = 1 << 25,
    EVIDENCE_ESTIMATE_BATCH = 1 << 26, /* a batch step that may show another node's GPUs */
    EVIDENCE_JOBSTATS = 1 << 27,       /* the capture is the job's jobstats record */
};

static inline uint32_t evidence_of_bounds(uint32_t of_min, uint32_t of_max)
{
    return of_min | of_max << EVIDENCE_MAX_SHIFT;
}
