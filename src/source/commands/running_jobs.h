/* running_jobs.h: captures from scontrol itself. */
#pragma once

#include "slurm/scontrol_jobs.h"

/* `scontrol` is the argv to which `-d show job` is added. `origin` gives the calendar and the cluster. The caller owns
 * the result. Failures are ERROR_SOURCE. */
JobText *running_jobs_read(const char *const *scontrol, unsigned timeout_seconds, JobTextOrigin origin,
                           GError **error) G_GNUC_WARN_UNUSED_RESULT;
