/* node_lists.h: the node lists of rows, as far as they can be believed. A few characters can name 250,000 nodes, so a
 * list is compared with its row's own counts before anything expands it. One that is far too long is taken as "";
 * any other is returned as the same pointer. */
#pragma once

#include "model/job.h"

const char *job_row_nodelist(const JobRow *row);
/* A step is measured by its job's largest size, since the steps of a resized job come from all its rows. */
const char *step_nodelist(const Job *job, const StepRow *step);
/* These rows have no count of nodes, but each node has a CPU. If their CPUs are unknown, any list is believed. */
const char *registration_nodelist(const EventRow *registration);
const char *reservation_nodelist(const ReservationRow *reservation);
