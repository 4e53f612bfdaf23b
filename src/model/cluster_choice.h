/* cluster_choice.h: the clusters that a command is about. `chosen` holds names in any case; none means all. */
#pragma once

#include "base/error.h"
#include "model/facts.h"

bool cluster_is_chosen(const GPtrArray *chosen, const char *name);
/* Refuses a chosen cluster that is not among `known`, which are the names of those in `place`. */
bool cluster_choice_check(const GPtrArray *chosen, const GPtrArray *known, const char *place, GError **error);

/* Whether `name` is the cluster's, or was before a rename. */
bool cluster_has_had_name(const Cluster *cluster, const char *name);
