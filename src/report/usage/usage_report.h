/* usage_report.h: what `gpuledger report` writes. */
#pragma once

#include "report/selection.h"
#include "usage/usage.h"

typedef struct {
    UsageQuery query;                 /* only its keys and its filter */
    bool with_cost;                   /* a report on awards has the cost anyway */
    bool shows_tres[TRES_KIND_COUNT]; /* of CPUs, memory and billing; the query must count them */
} UsageRequest;

bool usage_report_save(const Selection *selection, const UsageRequest *request,
                       GError **error) G_GNUC_WARN_UNUSED_RESULT;
