/* usage_sorter.h: puts association usage in order of day. A dump has it in order of association, and storing it like
 * that would go through the ledger's whole history again for every few associations. */
#pragma once

#include "base/sorter.h"
#include "model/facts.h"

/* It keeps at most `rows_in_memory` there, and the rest in a temporary file. */
Sorter *usage_sorter_new(size_t rows_in_memory);

/* `owner` comes back with the row. */
bool usage_sorter_add(Sorter *sorter, const AccountUsageRow *row, void *owner, GError **error);

typedef bool (*UsageVisit)(const AccountUsageRow *row, void *owner, GError **error);
/* Visits the rows by their day of UTC, and those of one day in the order in which they were added. */
bool usage_sorter_visit(Sorter *sorter, UsageVisit visit, GError **error);
