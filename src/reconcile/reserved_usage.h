/* reserved_usage.h: the cluster's rows leave out most jobs in reservations, so only the association rows can show that
 * such a job's row is lost. */
#pragma once

#include "reconcile/replay/worksheet.h"

/* Adds a finding for each kind of GRES of which, in hours with a reservation, associations were charged more than any
 * job accounts for. Does nothing if the facts have no account usage. */
void reserved_usage_check(const Worksheet *sheet, int64_t tolerance, GPtrArray *findings);
