#include "ledger/sqlite/connection.h"

#include <inttypes.h>
#include <string.h>

/* Stands for NULL in a bundle. A layout that is bundled takes this number for NULL only where it allows for NULL. */
#define NULL_IN_BUNDLE INT64_MIN

typedef struct {
    const RowField *field;
    int position; /* among the result's columns, unless it is in the bundle */
} FieldPlace;

struct Query {
    const char *sql; /* these two are its key */
    const RowLayout *layout;
    Ledger *ledger;
    sqlite3_stmt *statement; /* NULL if it could not be prepared */
    GPtrArray *columns;      /* the names of the result's columns */
    GStringChunk *kept_text; /* for query_one() */
    /* The layout's fields that are read. Those of the bundle come first. */
    FieldPlace places[ROW_FIELD_LIMIT];
    size_t place_count, bundled_count;
    int bundle_position;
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

/* The SQL function bundle(): its arguments as an array of int64_t. */
static void bundle_integers(sqlite3_context *context, int count, sqlite3_value **values)
{
    int64_t bundle[ROW_FIELD_LIMIT];
    count = MIN(count, ROW_FIELD_LIMIT);
    for (int i = 0; i < count; i++)
        bundle[i] = sqlite3_value_type(values[i]) == SQLITE_NULL ? NULL_IN_BUNDLE : sqlite3_value_int64(values[i]);
    sqlite3_result_blob(context, bundle, count * (int)sizeof *bundle, SQLITE_TRANSIENT);
}

void ledger_define_functions(Ledger *ledger)
{
    if (sqlite3_create_function(ledger->database, "bundle", -1, SQLITE_UTF8, NULL, bundle_integers, NULL, NULL) !=
        SQLITE_OK)
        ledger_fail_in_sqlite(ledger);
}

static bool is_stored_as_integer(const RowField *field)
{
    return field->type <= MEMBER_BOOL || field->type == MEMBER_TRES || field->type == MEMBER_TRES_SET ||
           (field->type == MEMBER_TEXT && field->storage == STORED_AS_NAME);
}

/* Adds the fields that are in the bundle, or those that are not. */
static void add_places(Query *query, bool of_bundle, GString *columns)
{
    const RowLayout *layout = query->layout;
    for (const RowField *field = layout->fields; field < layout->fields + layout->field_count; field++) {
        g_autofree char *word = g_strconcat(" ", field->column, " ", NULL);
        if ((layout->is_bundled && is_stored_as_integer(field)) != of_bundle ||
            (layout->left_out != NULL && strstr(layout->left_out, word) != NULL))
            continue;
        g_string_append_printf(columns, "%s%s", query->place_count > 0 ? ", " : "", field->column);
        query->places[query->place_count++].field = field;
    }
}

/* What {columns} stands for. The caller frees it. */
static char *choose_columns(Query *query)
{
    GString *columns = g_string_new("");
    if (query->layout != NULL && query->layout->is_bundled) {
        add_places(query, true, g_string_append(columns, "bundle("));
        g_string_append(columns, ") AS bundle");
        query->bundled_count = query->place_count;
    }
    if (query->layout != NULL)
        add_places(query, false, columns);
    return g_string_free(columns, FALSE);
}

static Query *query_new(Ledger *ledger, const char *sql, const RowLayout *layout)
{
    Query *query = g_new(Query, 1);
    *query = (Query){sql, layout, ledger, .columns = g_ptr_array_new_with_free_func(g_free),
                     .kept_text = g_string_chunk_new(256)};
    g_autofree char *columns = choose_columns(query);
    g_auto(GStrv) parts = g_strsplit(sql, "{columns}", -1);
    g_autofree char *text = g_strjoinv(columns, parts);
    query->statement = ledger_prepare(ledger, text);
    for (int i = 0; i < sqlite3_column_count(query->statement); i++)
        g_ptr_array_add(query->columns, g_strdup(sqlite3_column_name(query->statement, i)));
    if (query->bundled_count > 0)
        query->bundle_position = column_position(query, "bundle");
    for (size_t i = query->bundled_count; query->columns->len > 0 && i < query->place_count; i++)
        query->places[i].position = column_position(query, query->places[i].field->column);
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

static inline void set_integer(Query *query, const RowField *field, void *row, int64_t value, bool is_null)
{
    if (is_null) {
        value = field->storage == STORED_NULL_IF_UNKNOWN ? AMOUNT_UNKNOWN : 0;
    } else if (field->limit != 0 && (value < 0 || value > field->limit)) {
        ledger_fail(query->ledger, "column %s holds the impossible value %" PRId64 "\nhint: restore it from a backup",
                    field->column, value);
        value = 0;
    }
    void *member = (char *)row + field->offset;
    if (field->type == MEMBER_UINT32 || field->type == MEMBER_INT32)
        *(uint32_t *)member = (uint32_t)value;
    else if (field->type == MEMBER_INT64)
        *(int64_t *)member = value;
    else if (field->type == MEMBER_TEXT)
        *(const char **)member = ledger_name(query->ledger, value);
    else if (field->type == MEMBER_BOOL)
        *(bool *)member = value != 0;
    else if (field->type == MEMBER_TRES)
        *(const Tres **)member = ledger_tres(query->ledger, value);
    else if (value == AMOUNT_UNKNOWN && field->storage == STORED_NULL_IF_UNKNOWN)
        *(const TresSet **)member = NULL;
    else
        *(const TresSet **)member = ledger_tres_set(query->ledger, value);
}

static const char *read_text(Query *query, const RowField *field, int position)
{
    const char *text = (const char *)sqlite3_column_text(query->statement, position);
    if (field->storage == STORED_INTERNED)
        return g_intern_string(text);
    return text == NULL && field->storage == STORED_AS_IS ? "" : text;
}

static void read_column(Query *query, const RowField *field, int position, void *row)
{
    void *member = (char *)row + field->offset;
    if (is_stored_as_integer(field)) {
        bool is_null =
            field->storage == STORED_NULL_IF_UNKNOWN && sqlite3_column_type(query->statement, position) == SQLITE_NULL;
        set_integer(query, field, row, is_null ? 0 : sqlite3_column_int64(query->statement, position), is_null);
    } else if (field->type == MEMBER_TEXT) {
        *(const char **)member = read_text(query, field, position);
    } else if (field->type == MEMBER_DOUBLE) {
        *(double *)member = sqlite3_column_double(query->statement, position);
    } else if (field->type == MEMBER_OWNED_TEXT) {
        *(char **)member = g_strdup(read_text(query, field, position));
    }
}

static void read_bundle(Query *query, void *row)
{
    const char *bundle = sqlite3_column_blob(query->statement, query->bundle_position);
    for (size_t i = 0; i < query->bundled_count; i++) {
        int64_t value;
        memcpy(&value, bundle + i * sizeof value, sizeof value);
        const RowField *field = query->places[i].field;
        set_integer(query, field, row, value, value == NULL_IN_BUNDLE && field->storage != STORED_AS_IS);
    }
}

void query_read(Query *query, void *row)
{
    if (query->bundled_count > 0)
        read_bundle(query, row);
    for (size_t i = query->bundled_count; i < query->place_count; i++)
        read_column(query, query->places[i].field, query->places[i].position, row);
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
