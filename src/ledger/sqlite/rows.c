#include "ledger/sqlite/connection.h"

#include <string.h>

/* The most that SQLite before 3.32 takes in one statement. */
enum { PARAMETER_LIMIT = 999 };

typedef struct {
    int type; /* SQLITE_INTEGER, SQLITE_TEXT and so on */
    int size; /* of text or a blob */
    union {
        int64_t integer;
        double real;
        const char *bytes;
    };
} SqlValue;

struct Inserter {
    const RowLayout *layout;
    size_t places[ROW_FIELD_LIMIT]; /* of the layout's columns in a row of `values` */
    size_t columns, capacity;       /* `capacity` counts values, and is a whole number of rows */
    sqlite3_stmt *one_row, *many_rows;
    SqlValue values[PARAMETER_LIMIT];
    SqlValue bound[PARAMETER_LIMIT]; /* what many_rows was last given */
    size_t count;
    GStringChunk *bytes;
};

int64_t row_field_number(const RowField *field, const void *row)
{
    const void *member = (const char *)row + field->offset;
    if (field->type == MEMBER_INT64)
        return *(const int64_t *)member;
    if (field->type == MEMBER_UINT32)
        return *(const uint32_t *)member;
    return field->type == MEMBER_INT32 ? *(const int32_t *)member : *(const bool *)member;
}

static const char *column_name(const RowLayout *layout, size_t index)
{
    return index < layout->field_count ? layout->fields[index].column : layout->extra[index - layout->field_count];
}

static sqlite3_stmt *prepare_insert(Ledger *ledger, const Inserter *inserter, size_t value_count)
{
    const RowLayout *layout = inserter->layout;
    const char *names[ROW_FIELD_LIMIT] = {0};
    for (size_t i = 0; i < inserter->columns; i++)
        names[inserter->places[i]] = column_name(layout, i);

    g_autoptr(GString) sql = g_string_new("");
    /* OR FAIL spares SQLite a journal for each statement: any failure undoes the whole transaction anyway. */
    g_string_printf(sql, "INSERT OR %s INTO %s ", layout->replaces ? "REPLACE" : "FAIL", layout->table);
    for (size_t i = 0; i < inserter->columns; i++)
        g_string_append_printf(sql, "%c%s", i == 0 ? '(' : ',', names[i]);
    for (size_t i = 0; i < value_count; i++)
        g_string_append(sql, i == 0 ? ") VALUES (?" : i % inserter->columns == 0 ? "),(?" : ",?");
    return ledger_prepare(ledger, g_string_append_c(sql, ')')->str);
}

/* SQLite saves a copy of each value if the columns are named in the table's own order. */
static void order_as_in_table(Ledger *ledger, Inserter *inserter)
{
    const RowLayout *layout = inserter->layout;
    int64_t positions[ROW_FIELD_LIMIT];
    for (size_t i = 0; i < inserter->columns; i++) {
        positions[i] = query_number(ledger, sql_ledger_column_position,
                                    WITH(TEXT("table", layout->table), TEXT("column", column_name(layout, i))), 0);
        for (size_t earlier = 0; earlier < i; earlier++)
            inserter->places[positions[earlier] > positions[i] ? earlier : i]++;
    }
}

static Inserter *inserter_new(Ledger *ledger, const RowLayout *layout)
{
    Inserter *inserter = g_new0(Inserter, 1);
    inserter->layout = layout;
    inserter->columns = layout->field_count;
    for (size_t i = 0; i < EXTRA_COLUMN_LIMIT; i++)
        inserter->columns += layout->extra[i] != NULL;
    inserter->capacity = PARAMETER_LIMIT / inserter->columns * inserter->columns;
    inserter->bytes = g_string_chunk_new(16384);
    order_as_in_table(ledger, inserter);
    return inserter;
}

void inserter_free(gpointer data)
{
    Inserter *inserter = data;
    sqlite3_finalize(inserter->one_row);
    sqlite3_finalize(inserter->many_rows);
    g_string_chunk_free(inserter->bytes);
    g_free(inserter);
}

/* A statement keeps its values, and most columns repeat from row to row. So `bound`, unless NULL, saves most calls. */
static void insert_values(Ledger *ledger, sqlite3_stmt *statement, const SqlValue *values, int count, SqlValue *bound)
{
    for (int i = 0; i < count; i++) {
        const SqlValue *value = &values[i];
        if (bound != NULL) {
            if (value->size == 0 && value->type == bound[i].type && value->integer == bound[i].integer)
                continue;
            bound[i] = *value;
        }
        if (value->type == SQLITE_INTEGER)
            sqlite3_bind_int64(statement, i + 1, value->integer);
        else if (value->type == SQLITE_NULL)
            sqlite3_bind_null(statement, i + 1);
        else if (value->type == SQLITE_TEXT)
            sqlite3_bind_text(statement, i + 1, value->bytes, value->size, SQLITE_STATIC);
        else if (value->type == SQLITE_BLOB)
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
    Inserter *inserter = g_steal_pointer(&ledger->waiting);
    if (inserter == NULL)
        return;
    bool is_full = inserter->count == inserter->capacity;
    size_t stride = is_full ? inserter->capacity : inserter->columns;
    sqlite3_stmt **statement = is_full ? &inserter->many_rows : &inserter->one_row;
    if (*statement == NULL)
        *statement = prepare_insert(ledger, inserter, stride);
    for (size_t i = 0; i < inserter->count; i += stride)
        insert_values(ledger, *statement, inserter->values + i, (int)stride, is_full ? inserter->bound : NULL);
    inserter->count = 0;
    g_string_chunk_clear(inserter->bytes);
}

static SqlValue integer_value(int64_t integer)
{
    return (SqlValue){SQLITE_INTEGER, .integer = integer};
}

static SqlValue field_value(Ledger *ledger, const RowField *field, const void *row)
{
    const SqlValue null = {.type = SQLITE_NULL};
    const void *member = (const char *)row + field->offset;
    if (field->type <= MEMBER_BOOL) {
        int64_t number = row_field_number(field, row);
        bool is_null =
            field->storage != STORED_AS_IS && number == (field->storage == STORED_NULL_IF_ZERO ? 0 : AMOUNT_UNKNOWN);
        return is_null ? null : integer_value(number);
    }
    switch (field->type) {
    case MEMBER_DOUBLE: {
        double real = *(const double *)member;
        return real == 0 && field->storage == STORED_NULL_IF_ZERO ? null : (SqlValue){SQLITE_FLOAT, .real = real};
    }
    case MEMBER_TEXT:
    case MEMBER_OWNED_TEXT: {
        const char *text = *(const char *const *)member;
        if (field->storage == STORED_AS_NAME)
            return integer_value(ledger_name_id(ledger, text));
        return text != NULL ? (SqlValue){SQLITE_TEXT, (int)strlen(text), .bytes = text} : null;
    }
    case MEMBER_BYTES: {
        const GString *bytes = *(GString *const *)member;
        return (SqlValue){SQLITE_BLOB, (int)bytes->len, .bytes = bytes->str};
    }
    case MEMBER_TRES:
        return integer_value(ledger_name_id(ledger, (*(const Tres *const *)member)->name));
    default: {
        const TresSet *set = *(const TresSet *const *)member;
        return set != NULL ? integer_value(ledger_tres_set_id(ledger, set)) : null;
    }
    }
}

void ledger_insert(Ledger *ledger, const RowLayout *layout, const void *row, const int64_t *extra)
{
    /* Before anything joins the waiting rows, since a name that is new to the ledger has those written. */
    SqlValue values[ROW_FIELD_LIMIT];
    for (size_t i = 0; i < layout->field_count; i++)
        values[i] = field_value(ledger, &layout->fields[i], row);

    Inserter *inserter = ledger->waiting;
    if (inserter == NULL || inserter->layout != layout) {
        ledger_write_waiting_rows(ledger);
        if (!g_hash_table_contains(ledger->inserters, layout))
            g_hash_table_insert(ledger->inserters, (gpointer)layout, inserter_new(ledger, layout));
        inserter = ledger->waiting = g_hash_table_lookup(ledger->inserters, layout);
    }
    for (size_t i = 0; i < inserter->columns; i++) {
        SqlValue *value = &inserter->values[inserter->count + inserter->places[i]];
        *value = i < layout->field_count ? values[i] : integer_value(extra[i - layout->field_count]);
        if (value->type == SQLITE_TEXT || value->type == SQLITE_BLOB)
            value->bytes = value->size > 0 ? g_string_chunk_insert_len(inserter->bytes, value->bytes, value->size) : "";
    }
    inserter->count += inserter->columns;
    if (inserter->count == inserter->capacity)
        ledger_write_waiting_rows(ledger);
}
