/* charts.h: occupancy over time, as a chart for each group and a table of their means and extremes. */
#pragma once

#include "report/occupancy/request.h"

/* The request has `every`, and is not by job. */
bool occupancy_append_charts(GString *page, const Selection *selection, const OccupancyRequest *request,
                             GError **error) G_GNUC_WARN_UNUSED_RESULT;
