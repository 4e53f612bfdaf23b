/* day_findings.h: puts a day's causes and remainders into words. */
#pragma once

#include "reconcile/replay/worksheet.h"

/* One finding for each cause and kind of GRES. */
void day_findings_of_causes(const Worksheet *sheet, GPtrArray *findings);
/* One for each registration and reservation whose node list is not believed. */
void day_findings_of_node_lists(const DayFacts *facts, GPtrArray *findings);
/* One for each kind of GRES and stretch of hours whose remainder exceeds `tolerance` seconds. */
void day_findings_of_remainders(const Worksheet *sheet, int64_t tolerance, GPtrArray *findings);
/* One for each kind of GRES for which associations were charged more than their jobs explain, in hours that have a
 * reservation. Adds none if the facts have no account usage. */
void day_findings_of_reserved_usage(const Worksheet *sheet, int64_t tolerance, GPtrArray *findings);
/* The most seconds of any GRES by which they were in that hour. Needs the account usage. */
int64_t hour_account_surplus(const Worksheet *sheet, const Hour *hour);
