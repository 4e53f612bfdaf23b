/* charging_rules.h: the keys `bundles`, `factors` and `adjustments`. */
#pragma once

#include "billing/billing.h"
#include "config/yaml_file.h"

/* `billing` must have its awards already. */
bool charging_rules_read(const YamlValue *root, const Calendar *calendar, Billing *billing,
                         GError **error) G_GNUC_WARN_UNUSED_RESULT;
