/* hardware_doubts.h: where a report's types and capacities rest on an inventory that may not have held at the time. */
#pragma once

#include "report/selection.h"
#include "usage/filter.h"

/* Adds a sentence for each of `clusters` on which one of `types`, a set of interned names, is known only from an
 * inventory that was read later than some of the selection's time. Only the nodes that `filter` takes count. The
 * sentences start in lower case and have no full stop. `sentences` owns them. */
void doubts_add_about_types(GPtrArray *sentences, const Selection *selection, const GArray *clusters,
                            const UsageFilter *filter, GHashTable *types);
/* Likewise, for each cluster whose registration contradicts the inventory in the selection's time. */
void doubts_add_about_inventory(GPtrArray *sentences, const Selection *selection, const GArray *clusters);
