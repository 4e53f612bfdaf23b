/* report.h: what `gpuledger occupancy` writes. */
#pragma once

#include "report/occupancy/request.h"

bool occupancy_report_save(const Selection *selection, const OccupancyRequest *request,
                           GError **error) G_GNUC_WARN_UNUSED_RESULT;
