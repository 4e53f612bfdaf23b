/* xdmod.h: job rows as the 26 fields of `sacct --parsable2` that Open XDMoD's Slurm shredder reads. */
#pragma once

#include "report/selection.h"

/* Writes the GPU jobs that ended in the window. With `final_states`, a state that the shredder would pass over is
 * replaced by one that it counts. */
bool xdmod_save(const Selection *selection, bool final_states, GError **error) G_GNUC_WARN_UNUSED_RESULT;
