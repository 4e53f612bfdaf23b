/* billing.h: the configuration's `awards`, `rates` and `currency`. */
#pragma once

#include "base/calendar.h"
#include "billing/billing.h"
#include "config/yaml_file.h"

/* `root` is the configuration, in which `awards` and `rates` are lists or name files. Dates are read in `calendar`.
 * The digest of each such file is appended to `digests`, unless that is NULL. The caller owns the result. */
Billing *billing_read(const YamlValue *root, const Calendar *calendar, GString *digests,
                      GError **error) G_GNUC_WARN_UNUSED_RESULT;
