/* holdings.h: writes a job's holdings. */
#pragma once

#include "placement/allocation.h"

/* Sets the holding of a plain job, and returns false for any other. A plain job has one node, one kind of GRES, a
 * certain type and no conflict, so it needs no network. `period` may be NULL. */
bool holding_of_plain_job(const Job *job, const char *node, const NodePeriod *period, Holding *holding);

/* Adds an estimated allocation to its job's holdings. `proved` is the network as it was before any estimate. */
void holdings_add(const Solver *solver, const Allocation *allocation, const BoundsAndEvidence *proved);

/* By kind, node and type, as in a Job. */
void holdings_sort(Holding *holdings, size_t count);

/* Reports the nodes on which the job holds something, and that the inventory lacks. */
void holdings_check_nodes(const Solver *solver, const Job *job);
/* Reports a step whose node list is far too long. */
void holdings_check_step_nodes(const Solver *solver, const Job *job);
