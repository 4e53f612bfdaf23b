/* xdmod.h: job rows as the 26 fields of `sacct --parsable2` that Open XDMoD's Slurm shredder reads. */
#pragma once

#include "model/job.h"

/* Whether the shredder passes over the row because of its state. */
bool xdmod_skips(const JobRow *row);

/* Appends the line of a row that has ended. With `final_state`, a state that the shredder would pass over is replaced.
 */
void xdmod_append_job(GString *line, const char *cluster, const Job *job, bool final_state);
