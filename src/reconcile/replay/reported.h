/* reported.h: the Reported column: the GPUs of the registered nodes. */
#pragma once

#include "reconcile/replay/worksheet.h"

/* A node's count under one TRES, where the untyped one stands for every type. 0 for a NULL `period`. */
int64_t node_period_count(const NodePeriod *period, const Tres *tres);

/* Sets the ledger's capacity in each cell, and enters what leads from it to the registered one. The cells must have
 * the ledger's other figures. */
void reported_account(Worksheet *sheet);
