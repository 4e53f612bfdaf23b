/* sreport.h: reads the output of `sreport cluster utilization` and `sreport cluster AccountUtilizationByUser`. */
#pragma once

#include "model/printed_report.h"

/* Reads the one report of `kind` in `text`, which may have other lines around it. Times are taken to be in the
 * calendar's zone. The caller owns the result. Failures are ERROR_INPUT, and name `name` and the line. */
PrintedReport *sreport_parse(const char *text, const char *name, ReportKind kind, const Calendar *calendar,
                             GError **error) G_GNUC_WARN_UNUSED_RESULT;

/* sreport's name for the report: utilization or AccountUtilizationByUser. */
const char *sreport_report_name(ReportKind kind);
