/* close.h: freezes a period's figures under a digest. */
#pragma once

#include "billing/billing.h"
#include "engine/engine.h"

typedef struct {
    Window window;
    const char *name;   /* what the period was called, such as 2026-Q1; or NULL */
    const char *reason; /* unless NULL, the period is closed even if it is incomplete or has open errors */
    const Billing *billing;
} CloseOptions;

/* Closes whatever part of the window is still open, for every cluster, and commits. `checked` holds the Cluster
 * elements that must be ready for it. Returns the windows that it closed, which the caller owns. */
GArray *engine_close(const EngineSettings *settings, Ledger *ledger, const GArray *checked, const CloseOptions *options,
                     GError **error) G_GNUC_WARN_UNUSED_RESULT;
