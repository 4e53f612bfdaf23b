/* entries.h: sums arrays of Entry. */
#pragma once

#include "reconcile/replay/worksheet.h"

/* Orders the entries by TRES, cause and subject, and makes one of those that are equal in all three. */
void entries_merge(GArray *entries);
/* Keeps the ten largest subjects of each TRES and cause, largest first, and sums the others under no subject. The
 * entries must be merged. */
void entries_keep_largest(GArray *entries);
void entries_drop_tres(GArray *entries, size_t tres);
