/* rounding.h: rounds the columns of several tables to hundredths, so that each adds up and one amount reads the same
 * in all of them. An amount is always rounded to one of its two neighbours. */
#pragma once

#include "base/decimal.h"

#include <glib.h>

/* Remembers how it has rounded each amount. */
typedef struct Rounding Rounding;

Rounding *rounding_new(void);
void rounding_free(Rounding *rounding);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Rounding, rounding_free)

/* As before, or else with halves going up. */
int64_t rounding_of(Rounding *rounding, Exact amount);
/* Sets `hundredths` for each line and then for their total. Amounts that are new, and that no other line has, go the
 * other way where that helps the lines to add up. Returns what the lines still lack of the total. */
int64_t rounding_of_lines(Rounding *rounding, const Exact *lines, size_t count, int64_t *hundredths);
/* The same for a table that has no room for a rounding line: lines with equal amounts may then differ. */
void rounding_of_lines_to_fit(Rounding *rounding, const Exact *lines, size_t count, int64_t *hundredths);
