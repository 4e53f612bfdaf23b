/* engine.h: what every part of the engine is told by its caller. Everything is borrowed. */
#pragma once

#include "base/error.h"
#include "ledger/ledger.h"
#include "model/inventory_settings.h"
#include "model/source_settings.h"
#include "periods/freeze.h"

typedef struct {
    const char *ledger_path;
    const Calendar *calendar;
    int64_t now;
    const GPtrArray *clusters;    /* see model/cluster_choice.h */
    const SourceSettings *source; /* NULL if none is configured */
    const InventorySettings *inventory;
    const GArray *account_history;           /* AccountHistoryEntry; may be NULL */
    const char *config_path, *config_digest; /* for messages, and for the record of each run */
    int64_t tolerance;                       /* the unexplained GPU-seconds that are let pass */
    int64_t runaway_after;                   /* seconds until an open job without a time limit may be a runaway */
    FrozenSettings terms;

    /* The engine prints nothing itself. `fraction` runs from 0 to 1. */
    void (*progress)(const char *activity, double fraction);
    void (*note)(const char *format, ...) G_GNUC_PRINTF(1, 2);
} EngineSettings;
