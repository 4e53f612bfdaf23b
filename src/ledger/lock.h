/* lock.h: who may write to a ledger. The kernel drops the locks of a process that dies. */
#pragma once

#include "ledger/ledger.h"

/* Locks the file beside the ledger. Returns a descriptor to close when done, or -1 with `error` set. */
int ledger_lock(const char *ledger_path, LedgerAccess access, GError **error);
