/* close.h: closes and reopens periods. */
#pragma once

#include "engine/engine.h"

typedef struct {
    Window window;
    const char *name;   /* what the period was called, such as 2026-Q1; or NULL */
    const char *reason; /* a close with one goes ahead despite gaps, open errors and suspected runaways */
    const char *who;
} CloseOptions;

/* The parts of `window` that are not closed, as in windows.h. The caller owns them. */
GArray *engine_open_time(Ledger *ledger, Window window);
/* Whether engine_close() would go ahead. `checked` holds the Cluster elements that must be ready for it. */
bool engine_can_close(const EngineSettings *settings, Ledger *ledger, const GArray *checked,
                      const CloseOptions *options, GError **error) G_GNUC_WARN_UNUSED_RESULT;
/* Closes whatever part of the window is still open, for every cluster, and commits. Returns the windows that it closed,
 * which the caller owns. */
GArray *engine_close(const EngineSettings *settings, Ledger *ledger, const GArray *checked, const CloseOptions *options,
                     GError **error) G_GNUC_WARN_UNUSED_RESULT;
/* Reopens the closed periods in the window, which must hold each of them whole, and commits. Returns the Closing
 * elements of the reopenings, which the caller owns. */
GArray *engine_reopen(const EngineSettings *settings, Ledger *ledger, const CloseOptions *options,
                      GError **error) G_GNUC_WARN_UNUSED_RESULT;
