#include "ledger/bulk.h"

#include "ledger/internal.h"

#include <string.h>

/* The most that SQLite before 3.32 takes in one statement. */
enum { PARAMETER_LIMIT = 999 };

struct Bulk {
    int columns, capacity; /* `capacity` counts values, and is a whole number of rows */
    sqlite3_stmt *one_row, *many_rows;
    Value values[PARAMETER_LIMIT];
    int count;
    GStringChunk *bytes;
};

static sqlite3_stmt *prepare(Ledger *ledger, const char *sql, int columns, int rows)
{
    g_autoptr(GString) text = g_string_new(sql);
    for (int i = 0; i < rows * columns; i++)
        g_string_append(text, i == 0 ? "(?" : i % columns == 0 ? "),(?" : ",?");
    g_string_append_c(text, ')');
    return ledger_prepare(ledger, text->str);
}

static Bulk *bulk_new(Ledger *ledger, const char *sql, int columns)
{
    int rows = PARAMETER_LIMIT / columns;
    Bulk *bulk = g_new0(Bulk, 1);
    bulk->columns = columns;
    bulk->capacity = rows * columns;
    bulk->one_row = prepare(ledger, sql, columns, 1);
    bulk->many_rows = prepare(ledger, sql, columns, rows);
    bulk->bytes = g_string_chunk_new(16384);
    return bulk;
}

void bulk_free(gpointer data)
{
    Bulk *bulk = data;
    sqlite3_finalize(bulk->one_row);
    sqlite3_finalize(bulk->many_rows);
    g_string_chunk_free(bulk->bytes);
    g_free(bulk);
}

static void run(Ledger *ledger, sqlite3_stmt *statement, const Value *values, int count)
{
    for (int i = 0; i < count; i++) {
        const Value *value = &values[i];
        if (value->type == VALUE_INT)
            sqlite3_bind_int64(statement, i + 1, value->integer);
        else if (value->type == VALUE_NULL)
            sqlite3_bind_null(statement, i + 1);
        else if (value->type == VALUE_TEXT)
            sqlite3_bind_text(statement, i + 1, value->bytes, value->size, SQLITE_STATIC);
        else if (value->type == VALUE_BLOB)
            sqlite3_bind_blob(statement, i + 1, value->bytes, value->size, SQLITE_STATIC);
        else
            sqlite3_bind_double(statement, i + 1, value->real);
    }
    if (ledger->failure == NULL && sqlite3_step(statement) != SQLITE_DONE)
        ledger_fail_in_sqlite(ledger);
    sqlite3_reset(statement);
}

void ledger_write_waiting_rows(Ledger *ledger)
{
    Bulk *bulk = g_steal_pointer(&ledger->waiting);
    if (bulk == NULL)
        return;
    int stride = bulk->count == bulk->capacity ? bulk->capacity : bulk->columns;
    for (int i = 0; i < bulk->count; i += stride)
        run(ledger, stride == bulk->capacity ? bulk->many_rows : bulk->one_row, bulk->values + i, stride);
    bulk->count = 0;
    g_string_chunk_clear(bulk->bytes);
}

void ledger_insert(Ledger *ledger, const char *sql, const Value *row, int columns)
{
    Bulk *bulk = g_hash_table_lookup(ledger->bulks, sql);
    if (bulk == NULL) {
        bulk = bulk_new(ledger, sql, columns);
        g_hash_table_insert(ledger->bulks, (gpointer)sql, bulk);
    }
    if (ledger->waiting != bulk)
        ledger_write_waiting_rows(ledger);
    ledger->waiting = bulk;

    for (int i = 0; i < columns; i++) {
        Value *value = &bulk->values[bulk->count++];
        *value = row[i];
        if (value->type == VALUE_TEXT)
            value->size = (int)strlen(value->bytes);
        if (value->type >= VALUE_TEXT)
            value->bytes = g_string_chunk_insert_len(bulk->bytes, value->bytes, value->size);
    }
    if (bulk->count == bulk->capacity)
        ledger_write_waiting_rows(ledger);
}
