/* xdmod.h: job rows as the 26 fields of `sacct --parsable2` that Open XDMoD's Slurm shredder reads. */
#pragma once

#include "report/selection.h"

/* Writes the GPU jobs that ended in the window, in such a way that XDMoD loads every row. */
bool xdmod_save(const Selection *selection, GError **error) G_GNUC_WARN_UNUSED_RESULT;
