#include "ledger/sqlite/connection.h"

#include <inttypes.h>
#include <string.h>

struct Query {
    const char *sql; /* these two are its key */
    const RowLayout *layout;
    Ledger *ledger;
    sqlite3_stmt *statement;        /* NULL if it could not be prepared */
    GPtrArray *columns;             /* the names of the result's columns */
    int positions[ROW_FIELD_LIMIT]; /* of the layout's fields among those */
    GStringChunk *kept_text;        /* for query_one() */
};

static void query_free(gpointer data)
{
    Query *query = data;
    sqlite3_finalize(query->statement);
    g_ptr_array_unref(query->columns);
    g_string_chunk_free(query->kept_text);
    g_free(query);
}

GHashTable *queries_new(void)
{
    return g_hash_table_new_full(pointer_pair_hash, pointer_pair_equal, query_free, NULL);
}

sqlite3_stmt *ledger_prepare(Ledger *ledger, const char *sql)
{
    sqlite3_stmt *statement = NULL;
    if (ledger->failure == NULL &&
        sqlite3_prepare_v3(ledger->database, sql, -1, SQLITE_PREPARE_PERSISTENT, &statement, NULL) != SQLITE_OK)
        ledger_fail_in_sqlite(ledger);
    return statement;
}

static int column_position(const Query *query, const char *column)
{
    for (guint i = 0; i < query->columns->len; i++) {
        if (strcmp(query->columns->pdata[i], column) == 0)
            return (int)i;
    }
    ledger_fail(query->ledger, "a query has no column %s, which is a bug in gpuledger", column);
    return 0;
}

static Query *query_new(Ledger *ledger, const char *sql, const RowLayout *layout)
{
    g_autoptr(GString) columns = g_string_new("");
    for (size_t i = 0; layout != NULL && i < layout->field_count; i++)
        g_string_append_printf(columns, "%s%s", i > 0 ? ", " : "", layout->fields[i].column);
    g_auto(GStrv) parts = g_strsplit(sql, "{columns}", -1);
    g_autofree char *text = g_strjoinv(columns->str, parts);

    Query *query = g_new(Query, 1);
    *query = (Query){sql,
                     layout,
                     ledger,
                     ledger_prepare(ledger, text),
                     g_ptr_array_new_with_free_func(g_free),
                     .kept_text = g_string_chunk_new(256)};
    for (int i = 0; i < sqlite3_column_count(query->statement); i++)
        g_ptr_array_add(query->columns, g_strdup(sqlite3_column_name(query->statement, i)));
    for (size_t i = 0; layout != NULL && query->columns->len > 0 && i < layout->field_count; i++)
        query->positions[i] = column_position(query, layout->fields[i].column);
    return query;
}

Query *query_start(Ledger *ledger, const char *sql, const RowLayout *layout, const Parameter *parameters)
{
    ledger_write_waiting_rows(ledger);
    Query *query = g_hash_table_lookup(ledger->queries, (const void *[]){sql, layout});
    if (query == NULL) {
        query = query_new(ledger, sql, layout);
        g_hash_table_add(ledger->queries, query);
    }
    sqlite3_reset(query->statement);
    int bound = 0;
    for (const Parameter *given = parameters; given != NULL && given->name != NULL; given++) {
        int index = sqlite3_bind_parameter_index(query->statement, given->name);
        bound += (given->is_text ? sqlite3_bind_text(query->statement, index, given->text, -1, SQLITE_STATIC)
                                 : sqlite3_bind_int64(query->statement, index, given->number)) == SQLITE_OK;
    }
    if (bound != sqlite3_bind_parameter_count(query->statement))
        ledger_fail(ledger, "a query lacks a parameter, which is a bug in gpuledger: %s", sql);
    return query;
}

static inline int64_t read_number(Query *query, const RowField *field, int position)
{
    if (field->storage == STORED_NULL_IF_UNKNOWN && sqlite3_column_type(query->statement, position) == SQLITE_NULL)
        return AMOUNT_UNKNOWN;
    int64_t value = sqlite3_column_int64(query->statement, position);
    if (field->limit == 0 || (value >= 0 && value <= field->limit))
        return value;
    ledger_fail(query->ledger, "column %s holds the impossible value %" PRId64 "\nhint: restore it from a backup",
                field->column, value);
    return 0;
}

static const char *read_text(Query *query, const RowField *field, int position)
{
    if (field->storage == STORED_AS_NAME)
        return ledger_name(query->ledger, sqlite3_column_int64(query->statement, position));
    const char *text = (const char *)sqlite3_column_text(query->statement, position);
    if (field->storage == STORED_INTERNED)
        return g_intern_string(text);
    return text == NULL && field->storage == STORED_AS_IS ? "" : text;
}

void query_read(Query *query, void *row)
{
    for (size_t i = 0; i < query->layout->field_count; i++) {
        const RowField *field = &query->layout->fields[i];
        int position = query->positions[i];
        void *member = (char *)row + field->offset;
        if (field->type == MEMBER_UINT32 || field->type == MEMBER_INT32) {
            *(uint32_t *)member = (uint32_t)read_number(query, field, position);
        } else if (field->type == MEMBER_INT64) {
            *(int64_t *)member = read_number(query, field, position);
        } else if (field->type == MEMBER_TEXT) {
            *(const char **)member = read_text(query, field, position);
        } else if (field->type == MEMBER_TRES_SET) {
            int64_t id = read_number(query, field, position);
            bool is_null = id == AMOUNT_UNKNOWN && field->storage == STORED_NULL_IF_UNKNOWN;
            *(const TresSet **)member = is_null ? NULL : ledger_tres_set(query->ledger, id);
        } else if (field->type == MEMBER_DOUBLE) {
            *(double *)member = sqlite3_column_double(query->statement, position);
        } else if (field->type == MEMBER_TRES) {
            *(const Tres **)member = ledger_tres(query->ledger, read_number(query, field, position));
        } else if (field->type == MEMBER_BOOL) {
            *(bool *)member = read_number(query, field, position) != 0;
        } else if (field->type == MEMBER_OWNED_TEXT) {
            *(char **)member = g_strdup(read_text(query, field, position));
        }
    }
}

bool query_next(Query *query, void *row)
{
    int result = query->ledger->failure == NULL ? sqlite3_step(query->statement) : SQLITE_DONE;
    if (result == SQLITE_ROW) {
        if (row != NULL)
            query_read(query, row);
        return true;
    }
    if (result != SQLITE_DONE)
        ledger_fail_in_sqlite(query->ledger);
    query_stop(query);
    return false;
}

void query_stop(Query *query)
{
    sqlite3_reset(query->statement);
}

int64_t query_int(Query *query, const char *column)
{
    return sqlite3_column_int64(query->statement, column_position(query, column));
}

const char *query_text(Query *query, const char *column)
{
    return (const char *)sqlite3_column_text(query->statement, column_position(query, column));
}

const guint8 *query_bytes(Query *query, const char *column, size_t *size)
{
    int position = column_position(query, column);
    const guint8 *bytes = sqlite3_column_blob(query->statement, position);
    *size = (size_t)sqlite3_column_bytes(query->statement, position);
    return bytes != NULL ? bytes : (const guint8 *)"";
}

GArray *query_all(Ledger *ledger, const char *sql, const RowLayout *layout, const Parameter *parameters)
{
    GArray *rows = g_array_new(FALSE, TRUE, (guint)layout->row_size);
    for (Query *query = query_start(ledger, sql, layout, parameters); query_next(query, NULL);) {
        g_array_set_size(rows, rows->len + 1);
        query_read(query, rows->data + (rows->len - 1) * layout->row_size);
    }
    return rows;
}

bool query_one(Ledger *ledger, const char *sql, const RowLayout *layout, const Parameter *parameters, void *row)
{
    Query *query = query_start(ledger, sql, layout, parameters);
    if (!query_next(query, row))
        return false;
    g_string_chunk_clear(query->kept_text);
    for (const RowField *field = layout->fields; field < layout->fields + layout->field_count; field++) {
        const char **text = (void *)((char *)row + field->offset);
        if (field->type == MEMBER_TEXT &&
            (field->storage == STORED_AS_IS || field->storage == STORED_NULL_IF_UNKNOWN) && *text != NULL)
            *text = g_string_chunk_insert(query->kept_text, *text);
    }
    query_stop(query);
    return true;
}

int64_t query_number(Ledger *ledger, const char *sql, const Parameter *parameters, int64_t otherwise)
{
    Query *query = query_start(ledger, sql, NULL, parameters);
    bool found = query_next(query, NULL) && sqlite3_column_type(query->statement, 0) != SQLITE_NULL;
    int64_t number = found ? sqlite3_column_int64(query->statement, 0) : otherwise;
    query_stop(query);
    return number;
}

GArray *query_numbers(Ledger *ledger, const char *sql, const Parameter *parameters)
{
    GArray *numbers = g_array_new(FALSE, FALSE, sizeof(int64_t));
    for (Query *query = query_start(ledger, sql, NULL, parameters); query_next(query, NULL);) {
        int64_t number = sqlite3_column_int64(query->statement, 0);
        g_array_append_val(numbers, number);
    }
    return numbers;
}

int64_t query_change(Ledger *ledger, const char *sql, const Parameter *parameters)
{
    query_next(query_start(ledger, sql, NULL, parameters), NULL);
    return ledger->failure == NULL ? sqlite3_changes(ledger->database) : 0;
}

void query_script(Ledger *ledger, const char *sql)
{
    ledger_write_waiting_rows(ledger);
    if (ledger->failure == NULL && sqlite3_exec(ledger->database, sql, NULL, NULL, NULL) != SQLITE_OK)
        ledger_fail_in_sqlite(ledger);
}
