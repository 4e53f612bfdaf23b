/* run.h: what `gpuledger run` does: it imports the source's rows, and then recomputes the days that they change. */
#pragma once

#include "engine/engine.h"
#include "model/run.h"

typedef struct {
    const Window *window;   /* NULL to go on from the last run */
    bool full;              /* read every row, and work everything out, again */
    bool accept_database;   /* go on with the source even if it seems to be another site's */
    bool correct_inventory; /* the inventory's latest change mended a mistake */
} RunOptions;

/* Commits its work. The caller clears `result`, also after a failure. `error` must not be NULL. */
bool engine_run(const EngineSettings *settings, Ledger *ledger, const RunOptions *options, RunResult *result,
                GError **error) G_GNUC_WARN_UNUSED_RESULT;
