/* report_options.h: the options of `report`, and the query that they ask for. */
#pragma once

#include "usage/usage.h"

/* A list's option can be repeated, and each of its values can hold several names between commas. */
typedef struct {
    char **keys, **nodes, **types, **accounts, **users, **partitions, **qos, **jobs, **awards;
    gboolean with_subaccounts, without_steps, cost, restated;
} ReportOptions;

/* Sets the keys and the filter. The caller clears the filter, also after a failure. */
bool report_options_read(const ReportOptions *options, UsageQuery *query, GError **error) G_GNUC_WARN_UNUSED_RESULT;
