/* small_site.h: a dump of slurmdbd's database written by hand, and the settings with which the engine reads it.
 * It works in the current folder. Cluster `dragon` has one node, a1, with 4 GPUs. It was registered at SITE_START, a
 * midnight in UTC, and slurmdbd has passed the two days after that. */
#pragma once

#include "engine/run.h"

enum { SITE_START = 1775001600, SITE_END = SITE_START + 2 * DAY_SECONDS };

/* Times are seconds from SITE_START. */
typedef struct {
    int id; /* 0 ends a list */
    int start, end, gpus;
} SiteJob;

typedef struct {
    EngineSettings settings;
    Ledger *ledger;
} SmallSite;

/* Starts a new ledger, and holds it open for writing. */
SmallSite small_site_new(void);
void small_site_clear(SmallSite *site);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(SmallSite, small_site_clear)

/* Writes a dump that has these jobs, and runs the engine on it. */
ImportCounts small_site_run(SmallSite *site, const SiteJob *jobs, RunOptions options);
/* The only cluster, as the ledger has it. */
Cluster small_site_cluster(const SmallSite *site);
