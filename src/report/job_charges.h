/* job_charges.h: what `gpuledger explain` says of a job's charge. */
#pragma once

#include "model/job.h"
#include "report/selection.h"

typedef struct JobCharges JobCharges;

/* Borrows its arguments. */
JobCharges *job_charges_new(const Selection *selection, const BillingHistory *history, const Cluster *cluster);
void job_charges_free(JobCharges *charges);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(JobCharges, job_charges_free)

/* An object with the charge of one of the cluster's rows, or null if no rate applies to any of it. Closed periods give
 * the job as it was closed, as statements do. The caller owns the result. */
json_t *job_charges_explain(JobCharges *charges, const Job *job);
/* Appends one such object as text. */
void job_charge_print(const json_t *charge, GString *out);
