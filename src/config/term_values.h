/* term_values.h: the values that awards, rates and charging rules have in common. Like the yaml_read_*() functions,
 * these leave their result alone if the value is absent. */
#pragma once

#include "billing/billing.h"
#include "config/yaml_file.h"

/* Both intern their result. */
bool read_name(const YamlValue *value, const char **name, GError **error);
bool read_lower_name(const YamlValue *value, const char **name, GError **error);
bool read_decimal(const YamlValue *value, Decimal *number, GError **error);
/* The entry's `from`, and its `to` or `last_day`. */
bool read_term(const YamlValue *entry, const Calendar *calendar, Window *window, GError **error);
/* One name, or a list of them. */
bool read_trait(const YamlValue *names, Trait trait, JobMatch *match, GError **error);
