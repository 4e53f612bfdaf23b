/* rows.h: which column holds which member of a struct. One such layout serves both to read and to write a table's
 * rows, always by the names of the columns, so their order in the table never matters. */
#pragma once

#include "ledger/ledger.h"

#include <stddef.h>

typedef enum {
    MEMBER_INT64,
    MEMBER_INT32,
    MEMBER_UINT32, /* also any enum */
    MEMBER_BOOL,   /* the last of the integers */
    MEMBER_DOUBLE,
    MEMBER_TEXT,       /* const char *: once read, it lasts until the query's next row, unless it is interned */
    MEMBER_OWNED_TEXT, /* char *: reading makes a copy, which the caller frees */
    MEMBER_TRES,       /* stored as a row of the `name` table */
    MEMBER_TRES_SET,   /* stored as a row of the `tres_set` table */
    MEMBER_BYTES,      /* GString *: only written; query_bytes() reads it */
} MemberType;

typedef enum {
    STORED_AS_IS,
    STORED_INTERNED,        /* text that is interned when it is read */
    STORED_AS_NAME,         /* interned text, stored as a row of the `name` table */
    STORED_NULL_IF_ZERO,    /* for a number */
    STORED_NULL_IF_UNKNOWN, /* NULL stands for AMOUNT_UNKNOWN, or for a NULL pointer */
} Storage;

typedef struct {
    size_t offset;
    MemberType type;
    const char *column;
    Storage storage;
    int64_t limit; /* unless 0, a stored number outside [0, limit] means that the ledger is damaged */
    /* Only in the job table: */
    bool is_counted;        /* figures depend on it */
    int32_t first_checksum; /* for a column that a migration added, the first version that covers it */
} RowField;

/* clang-format off */
#define MEMBER_TYPE(value) _Generic((value), \
    int64_t: MEMBER_INT64, uint64_t: MEMBER_INT64, int32_t: MEMBER_INT32, uint32_t: MEMBER_UINT32, \
    bool: MEMBER_BOOL, double: MEMBER_DOUBLE, const char *: MEMBER_TEXT, char *: MEMBER_OWNED_TEXT, \
    const Tres *: MEMBER_TRES, const TresSet *: MEMBER_TRES_SET, GString *: MEMBER_BYTES)
/* The column's name comes third, and then any further members of RowField. */
#define FIELD(Row, member, ...) {offsetof(Row, member), MEMBER_TYPE(((Row *)NULL)->member), .column = __VA_ARGS__}
#define TIME_FIELD(Row, member, ...) FIELD(Row, member, __VA_ARGS__, .limit = TIME_MAX)
#define NAME_FIELD(Row, member, ...) FIELD(Row, member, __VA_ARGS__, .storage = STORED_AS_NAME)
#define INTERNED_FIELD(Row, member, ...) FIELD(Row, member, __VA_ARGS__, .storage = STORED_INTERNED)
/* The first three members of a RowLayout. */
#define ROWS_OF(Row, array) .row_size = sizeof(Row), .fields = (array), .field_count = G_N_ELEMENTS(array)
/* clang-format on */

enum { EXTRA_COLUMN_LIMIT = 3, ROW_FIELD_LIMIT = 64 };

typedef struct {
    size_t row_size;
    const RowField *fields;
    size_t field_count;
    /* Only for queries that read very many rows, and that name no column of the layout themselves: */
    bool is_bundled;      /* the integers come as one value, since SQLite is slow to hand out many */
    const char *left_out; /* columns that are not read, each between spaces; or NULL */
    /* Only for ledger_insert(): */
    const char *table;
    const char *extra[EXTRA_COLUMN_LIMIT]; /* integer columns that the struct has no member for, such as the cluster */
    bool replaces;                         /* a row takes the place of one with the same key */
} RowLayout;

/* The value of a member that is a number. */
int64_t row_field_number(const RowField *field, const void *row);

/* `extra` has a value for each of the layout's extra columns. Rows wait until there are enough to fill a statement,
 * which halves their cost. They are written before any other statement runs, so no caller can tell. */
void ledger_insert(Ledger *ledger, const RowLayout *layout, const void *row, const int64_t *extra);
#define EXTRA(...) ((const int64_t[]){__VA_ARGS__})
