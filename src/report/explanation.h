/* explanation.h: what `gpuledger explain` writes: each row of a job with its holdings, steps and evidence. */
#pragma once

#include "model/job.h"
#include "report/selection.h"

bool explanation_save(const Selection *selection, JobId wanted, GError **error) G_GNUC_WARN_UNUSED_RESULT;
