/* cluster_choice.h: the clusters that a command is about. `chosen` holds names in any case; none means all. */
#pragma once

#include "base/error.h"

bool cluster_is_chosen(const GPtrArray *chosen, const char *name);
/* Refuses a chosen cluster that is not among `known`, which are the names of those in `place`. */
bool cluster_choice_check(const GPtrArray *chosen, const GPtrArray *known, const char *place, GError **error);
