/* registrations.h: what the cluster's registrations tell about its nodes: when each belonged to it, and when the
 * hardware changed. */
#pragma once

#include "model/inventory.h"

typedef struct Registrations Registrations;

/* `events` are EventRow by start, and outlive the result. */
Registrations *registrations_new(const GArray *events);
void registrations_free(Registrations *registrations);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Registrations, registrations_free)

/* Appends to `periods` the parts of `period` during which the cluster listed its node. */
void registrations_clip(const Registrations *registrations, NodePeriod period, GArray *periods);

/* The last time in (`after`, `until`] at which the cluster's totals moved as they would if one node's GPUs went from
 * `before` to `now`, both as in NodeDescription. 0 if they never did. */
int64_t registrations_find_change(const Registrations *registrations, const TresSet *before, const TresSet *now,
                                  int64_t after, int64_t until);

/* Since when the cluster's totals had been as they were at `time`. 0 if they had never been different. */
int64_t registrations_unchanged_since(const Registrations *registrations, int64_t time);
