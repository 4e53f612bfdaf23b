/* causes.h: what the parts of the reconciliation share about causes. model/finding_kinds.h lists them. */
#pragma once

#include "model/facts.h"
#include "model/finding.h"

/* On a busy cluster some job always fits a difference of one second, so a fit alone does not explain one. */
enum { TOO_SMALL_TO_EXPLAIN = 1 };

/* The Slurm command that repairs `window`, to print and never to run. NULL if there is none, or if it would roll up
 * hours whose jobs are purged. The caller frees it. */
char *cause_repair_command(const FindingKind *cause, const Cluster *cluster, const Calendar *calendar, Window window);
/* Ends the message of a cause's finding with its advice, and then with that command if there is one. */
void cause_advise(Finding *finding, const Cluster *cluster, const Calendar *calendar);
