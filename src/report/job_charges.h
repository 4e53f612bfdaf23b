/* job_charges.h: what `gpuledger explain` says of a job's charge. */
#pragma once

#include "model/job.h"
#include "report/selection.h"

/* For each Job of `jobs`, an object with its charge, or null if no rate applies to any of it. Closed periods give the
 * job as it was closed, as statements do. The caller owns the array. */
json_t *job_charges_explain(const Selection *selection, const BillingHistory *history, const Cluster *cluster,
                            const GPtrArray *jobs);
/* Appends one such object as text. */
void job_charge_print(const json_t *charge, GString *out);
