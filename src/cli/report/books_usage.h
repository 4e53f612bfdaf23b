/* books_usage.h: feeds sums of usage from the ledger. */
#pragma once

#include "cli/command.h"
#include "usage/usage.h"

/* Adds the books' clusters and window to each sum, in one pass. Check the ledger afterwards. */
void books_add_usage(const Books *books, bool restated, Usage *const *sums, size_t count);
