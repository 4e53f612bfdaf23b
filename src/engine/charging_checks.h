/* charging_checks.h: findings about grants that run out, and rules that match nothing. */
#pragma once

#include "engine/engine.h"

/* A rule that earlier runs found no job for is looked for only among recent jobs, unless `is_full`. */
bool check_charging(const EngineSettings *settings, Ledger *ledger, bool is_full,
                    GError **error) G_GNUC_WARN_UNUSED_RESULT;
