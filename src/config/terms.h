/* terms.h: the configuration's `awards`, `rates` and `currency`. */
#pragma once

#include "config/document.h"
#include "model/calendar.h"
#include "model/terms.h"

/* `root` is the configuration, in which `awards` and `rates` are lists or name files. Dates are read in `calendar`.
 * The caller owns the result. */
Terms *terms_read(const Value *root, const Calendar *calendar, GError **error) G_GNUC_WARN_UNUSED_RESULT;
