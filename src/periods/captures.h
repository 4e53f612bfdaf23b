/* captures.h: the captures that an auditor needs to place a window's jobs again. */
#pragma once

#include "ledger/audit/frozen.h"

/* Copies today's for `window` into the frozen cluster. */
void captures_freeze(Ledger *ledger, const Cluster *cluster, const Cluster *frozen, Window window);
/* Visits them as in records.h: a closed period gives those that it was closed with. */
void period_visit_captures(Ledger *ledger, const Cluster *cluster, Window window, bool restated, CaptureVisitor visit,
                           void *context);
