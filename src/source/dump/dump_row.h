/* dump_row.h: one parenthesised row of an INSERT statement. */
#pragma once

#include <glib.h>
#include <stdbool.h>

/* MySQL's own limit on a table's columns. */
enum { DUMP_COLUMN_LIMIT = 4096 };

typedef enum { VALUE_NULL, VALUE_PLAIN, VALUE_ESCAPED, VALUE_HEX } DumpValueForm;

/* Without its quotes or prefix. */
typedef struct {
    char *text, *end;
    DumpValueForm form;
} DumpValue;

/* Scans NUL-terminated text from just after a row's opening parenthesis, without changing it. `values` has room for
 * DUMP_COLUMN_LIMIT. Returns how many there are, with `*cursor` after the row; or 0, with `*cursor` at the fault. */
size_t dump_row_scan(char **cursor, DumpValue *values);
/* Decodes the value in place, once, overwriting the byte after it. NULL for NULL. */
const char *dump_value_text(const DumpValue *value);
