/* allocated.h: the Allocated column: what the jobs held, and why the rollup counts them otherwise. */
#pragma once

#include "reconcile/replay/worksheet.h"

typedef struct {
    int64_t best, min, max;
} HeldCount;

/* What the ledger counts for a job under one TRES: every type under the untyped one, else its holdings of the type. */
HeldCount job_held(const Job *job, const Tres *tres);
/* The part of the job's span that lies before the horizon. */
Window job_counted_span(const Worksheet *sheet, const Job *job);

/* Sums the jobs into the cells, for the ledger and for the replay, and lists the irregular ones. */
void allocated_sum(Worksheet *sheet);

typedef void (*JobCauseVisitor)(const Job *job, FindingCode cause, int64_t amount, void *context);

/* Visits what leads from a job's ledger figure to the rollup's: that for the cluster's row, or else that for the job's
 * association, where reservations make no difference. */
void job_visit_causes(const Worksheet *sheet, const Hour *hour, const Job *job, const Tres *tres, bool for_cluster,
                      JobCauseVisitor visit, void *context);

/* Enters those causes, and the reservations' own GPUs. The hours must have their release. */
void allocated_attribute(Worksheet *sheet);
