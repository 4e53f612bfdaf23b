/* bulk.h: inserts into the tables that have millions of rows. Rows wait until there are enough to fill a statement,
 * which halves their cost, and are written before any other statement runs. */
#pragma once

#include "ledger/ledger.h"

typedef enum { VALUE_NULL, VALUE_INT, VALUE_REAL, VALUE_TEXT, VALUE_BLOB } ValueType;

/* A zeroed value is NULL. */
typedef struct {
    ValueType type;
    int size; /* of a blob */
    union {
        int64_t integer;
        double real;
        const char *bytes;
    };
} Value;

static inline Value value_int(int64_t integer)
{
    return (Value){.type = VALUE_INT, .integer = integer};
}

static inline Value value_int_unless(int64_t integer, int64_t as_null)
{
    return (Value){.type = integer != as_null ? VALUE_INT : VALUE_NULL, .integer = integer};
}

static inline Value value_text(const char *text)
{
    return (Value){.type = text != NULL ? VALUE_TEXT : VALUE_NULL, .bytes = text};
}

/* `sql` is an embedded text that ends with VALUES. A row has a value for each column, in order; they are copied. */
void ledger_insert(Ledger *ledger, const char *sql, const Value *row, int columns);
