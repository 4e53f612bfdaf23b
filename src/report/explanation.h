/* explanation.h: what `gpuledger explain` writes: each row of a job with its holdings, steps and evidence. */
#pragma once

#include "report/selection.h"

typedef struct {
    const char *text; /* as it was typed */
    uint32_t id;
    char separator; /* _ before an array task, + before a heterogeneous part, or 0 */
    uint32_t part;
} JobId;

bool explanation_save(const Selection *selection, JobId wanted, GError **error) G_GNUC_WARN_UNUSED_RESULT;
