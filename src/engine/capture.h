/* capture.h: puts captures in the ledger, and places their jobs anew. */
#pragma once

#include "engine/capture_spool.h"
#include "engine/engine.h"

typedef struct {
    size_t added;
    size_t past;    /* of those, how many began before their cluster's horizon */
    size_t matched; /* of those, how many have a job row */
    bool deferred;  /* a run is writing, so they all wait in the spool */
} CaptureCounts;

/* Stores and commits the Capture elements, and any that were waiting. */
bool engine_capture(const EngineSettings *settings, const GArray *captures, CaptureCounts *counts,
                    GError **error) G_GNUC_WARN_UNUSED_RESULT;
/* Stores the waiting captures, and marks their days stale. Returns their files, which the caller owns and passes to
 * capture_spool_remove() after the commit. A file that cannot be read gets a note, and stays. */
GPtrArray *captures_take_spool(const EngineSettings *settings, Ledger *ledger, CaptureCounts *counts);
