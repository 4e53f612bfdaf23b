/* digest.h: the SHA-256 digest of a closed period. Funders keep digests, so what one version covers never changes, and
 * a new version is added beside it. docs/internals/ledger-format.md describes the input of each. */
#pragma once

#include "ledger/audit/closings.h"

/* The digest of what the ledger now holds for the period, in the period's own version, interned. NULL if this release
 * does not know that version. */
const char *closing_digest(Ledger *ledger, const Closing *closing);
