/* table_trim.h: takes out of a table what would tell a reader nothing. */
#pragma once

#include "format/table.h"

/* Leaves to programs each column, apart from the first, that has only zeros, noes and blanks. The names in `kept`,
 * which ends with NULL, are of columns in which a zero is worth seeing. */
void table_hide_empty_columns(Table *table, const char *const *kept);
