/* coverage.h: the time that a run adds to what the ledger covers. */
#pragma once

#include "engine/import/import.h"

/* Covers the time that the run has read, apart from any whose jobs slurmdbd had already purged. `window` is the one
 * that was asked for, or NULL. It may raise the cluster's jobs_purged_before. */
void coverage_extend(Import *import, bool has_read_everything, const Window *window);
