/* occupancy_report.h: what `gpuledger occupancy` writes. */
#pragma once

#include "report/selection.h"
#include "usage/occupancy.h"

/* As --by takes it. */
const char *occupancy_key_name(OccupancyKey key);
/* `at` is the moment to show, or NULL for each cluster's newest. */
bool occupancy_report_save(const Selection *selection, const int64_t *at, OccupancyKey key,
                           GError **error) G_GNUC_WARN_UNUSED_RESULT;
