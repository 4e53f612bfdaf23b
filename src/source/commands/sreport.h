/* sreport.h: asks sreport itself for its figures. */
#pragma once

#include "model/printed_report.h"

/* `command` is the argv to which sreport's arguments are added, or NULL for `sreport`. The caller owns the result. */
PrintedReport *sreport_run(char *const *command, unsigned timeout_seconds, const SreportQuestion *question,
                           GError **error) G_GNUC_WARN_UNUSED_RESULT;
