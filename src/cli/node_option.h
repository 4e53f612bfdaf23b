/* node_option.h: the option --nodes. */
#pragma once

#include <glib.h>
#include <stdbool.h>

/* Adds the nodes of each of the option's values, which may be NULL, to a set as in UsageFilter. */
bool node_option_read(char *const *hostlists, GHashTable **set, GError **error) G_GNUC_WARN_UNUSED_RESULT;
