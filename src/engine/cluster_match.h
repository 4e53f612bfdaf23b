/* cluster_match.h: finds the ledger's clusters in the source, also after a rename or a rebuild of the database. */
#pragma once

#include "engine/run.h"
#include "source/source.h"

/* Gives a renamed cluster its new name in the ledger. Fails if the source is another site's database. */
bool clusters_match(const EngineSettings *settings, Ledger *ledger, Source *source, const RunOptions *options,
                    GError **error);
/* Sets that error. */
bool refuse_source(const EngineSettings *settings, const Source *source, const char *cluster, const char *reason,
                   GError **error);
