/* registrations.h: what the cluster's registrations tell about its nodes: when each belonged to it, and when the
 * hardware changed. */
#pragma once

#include "model/inventory.h"

typedef struct Registrations Registrations;

/* The totals that the cluster registered, until they next changed. The first is taken to hold from time 0. */
typedef struct {
    int64_t since;
    const TresSet *totals;
} Registration;

/* `events` are EventRow by start, and outlive the result. */
Registrations *registrations_new(const GArray *events);
void registrations_free(Registrations *registrations);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Registrations, registrations_free)

/* Registration elements, by time. */
const GArray *registrations_list(const Registrations *registrations);
/* Whether the registrations say which nodes belonged to the cluster. */
bool registrations_list_nodes(const Registrations *registrations);

/* Whether the nodes can together have had the GPUs in `sums`, and more unless those are of every node that had any.
 * `sums` are TresCount elements, whose untyped count does not include the typed ones and may stand for any type. */
bool registration_allows(const Registration *registration, const GArray *sums, bool has_every_node);
/* Whether the totals would differ if a node had the GPUs of `a` and not those of `b`. */
bool registration_tells_apart(const Registration *registration, const TresSet *a, const TresSet *b);

/* Appends to `periods` the parts of `period` during which the cluster listed its node. */
void registrations_clip(const Registrations *registrations, NodePeriod period, GArray *periods);

/* The last time in (`after`, `until`] at which the cluster's totals moved as they would if one node's GPUs went from
 * `before` to `now`, both as in NodeDescription. 0 if they never did. */
int64_t registrations_find_change(const Registrations *registrations, const TresSet *before, const TresSet *now,
                                  int64_t after, int64_t until);

/* Since when the cluster's totals had been as they were at `time`. 0 if they had never been different. */
int64_t registrations_unchanged_since(const Registrations *registrations, int64_t time);
