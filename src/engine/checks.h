/* checks.h: the checks of a run that are not tied to one day. Each loads what it needs and stores its findings. */
#pragma once

#include "engine/engine.h"
#include "ledger/audit/findings.h"

/* Compares a month's day rows with its hours, and its month row with its days. */
void check_usage_tables(const EngineSettings *settings, Ledger *ledger, const Cluster *cluster, Window month);
/* Looks for runaway jobs, and for GPU types that Slurm does not track. Call it once coverage is up to date. */
void check_cluster(const EngineSettings *settings, Ledger *ledger, const Cluster *cluster);
/* Reports the closed periods to which the configured awards and rates would give other figures. */
bool check_closed_terms(const EngineSettings *settings, Ledger *ledger, GError **error) G_GNUC_WARN_UNUSED_RESULT;
/* A finding belongs to a cluster, and one mention is enough for the site. */
void replace_site_findings(const EngineSettings *settings, Ledger *ledger, FindingScope scope,
                           const GPtrArray *findings);
