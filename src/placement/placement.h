/* placement.h: facts to holdings, one day at a time. No I/O and no clock. */
#pragma once

#include "model/inventory.h"
#include "model/job.h"

/* How many days ahead the placement of a day looks at other jobs. A fixed limit keeps a night's work constant, and
 * makes the result independent of how time was split between runs. */
enum { PLACEMENT_LOOKAHEAD_DAYS = 7 };

/* Sets the holdings of the jobs that began in `day`, replacing any that they have.
 *
 * `jobs` is ordered by span.from and then by key. It has the earlier jobs that may reach into the day, whose holdings
 * are final, and the jobs that began in the next PLACEMENT_LOOKAHEAD_DAYS days, whose holdings are not looked at. It
 * may have more, which change nothing. Each has been through job_apply_release_rules(). Conflicts are added to
 * `findings`. */
void placement_solve(const Inventory *inventory, Job *const *jobs, size_t job_count, Window day, GPtrArray *findings);

/* Works out each node's GPUs over time. Appends Disagreement elements to `disagreements`, by time, unless that is NULL.
 * The caller owns the result. */
Inventory *placement_inventory(const NodeFacts *facts, GArray *disagreements);
