/* downtime.h: the Down and Planned Down columns, node by node. */
#pragma once

#include "reconcile/replay/worksheet.h"

/* Sets the ledger's downtime in each cell, and enters what leads from it to the replay's. The hours must have their
 * release. */
void downtime_account(Worksheet *sheet);
