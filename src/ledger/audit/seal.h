/* seal.h: version 2 of the digest. It finds what a close froze from the schema, so a new column or table is covered
 * without any change here. docs/internals/ledger-format.md describes its input, which must never change. */
#pragma once

#include "ledger/audit/closings.h"

enum { SEAL_VERSION = 2 };

/* The digest of what the ledger now holds for a link of the chain, interned. */
const char *ledger_seal_digest(Ledger *ledger, const Closing *link);
