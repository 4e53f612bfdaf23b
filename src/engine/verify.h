/* verify.h: works a ledger's figures out again from its facts, and checks its digests. */
#pragma once

#include "engine/engine.h"

typedef struct {
    GPtrArray *faults; /* a line of text for each, up to a limit */
    int64_t fault_count;
    int64_t jobs, days, closings;
    const char *newest_digest; /* interned; NULL if nothing is closed */
    /* Of the close whose digest was asked for: */
    Closing reopening;       /* all zero if it still stands */
    const char *seal_digest; /* NULL unless it is of format 1, and the upgrade has sealed it */
} Verification;

/* `digest`, unless NULL, must be that of one of the closed periods. The caller frees `faults`. */
Verification engine_verify(const EngineSettings *settings, Ledger *ledger, const char *digest);
