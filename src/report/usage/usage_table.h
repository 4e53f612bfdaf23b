/* usage_table.h: a sum of usage as a table. Programs always get the same columns, and people only the useful ones. */
#pragma once

#include "format/table.h"
#include "usage/usage.h"

/* As --by takes it. */
const char *usage_key_name(UsageKey key);

#define LABEL_KEY_PREFIX "label:"

typedef struct UsageTable UsageTable;

/* Borrows `usage`. `format` is as in TableTarget. A priced sum gets a cost column if `with_cost`; `currency` may be
 * NULL. `shows_tres` is as in UsageRequest. */
UsageTable *usage_table_new(Usage *usage, const char *format, bool with_cost, const char *currency,
                            const bool shows_tres[TRES_KIND_COUNT]);
void usage_table_free(UsageTable *view);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(UsageTable, usage_table_free)

Table *usage_table_get(const UsageTable *view);
/* Whether any row's bounds differ. */
bool usage_table_has_estimates(const UsageTable *view);
