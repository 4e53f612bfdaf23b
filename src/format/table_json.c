/* Writes JSON one row at a time, so that a large table is never held in memory as a JSON tree. */
#include "format/table_private.h"

static bool is_json_string(ColumnKind kind)
{
    return kind == COLUMN_TEXT || kind == COLUMN_TIME || kind == COLUMN_DAY || kind == COLUMN_MONTH;
}

static json_t *string_value(const char *text)
{
    g_autofree char *valid = g_utf8_make_valid(text, -1);
    return json_string_nocheck(valid);
}

static void print_string(const char *text, FILE *stream)
{
    json_t *value = string_value(text);
    json_dumpf(value, stream, TABLE_JSON_FLAGS);
    json_decref(value);
}

typedef struct {
    FILE *stream;
    GString *buffer;
} JsonWriter;

/* Numbers go out as text, which keeps a decimal exact. */
static void print_row(const Table *table, size_t row, const Cell *cells, void *context)
{
    const JsonWriter *writer = context;
    FILE *stream = writer->stream;
    GString *buffer = writer->buffer;
    const char *separator = "\"";
    fputs(row == 0 ? "\n  {" : ",\n  {", stream);
    for (size_t i = 0; i < table->column_count; i++) {
        const Column *column = &table->columns[i];
        if (!column_shows(column, FORMAT_JSON))
            continue;
        fputs(separator, stream);
        fputs(column->name, stream);
        fputs("\": ", stream);
        separator = ", \"";
        const char *text = cells[i].present ? table_cell_text(table, column, cells[i], false, buffer) : "null";
        if (cells[i].present && is_json_string(column->kind))
            print_string(text, stream);
        else
            fputs(text, stream);
    }
    fputc('}', stream);
}

bool table_write_json(const Table *table, json_t *extra, FILE *stream, GError **error)
{
    g_autoptr(GString) buffer = g_string_new(NULL);
    fputs("{\"rows\": [", stream);
    if (!table_drain(table, print_row, &(JsonWriter){stream, buffer}, error))
        return false;
    fputs(table_row_count(table) > 0 ? "\n ]" : "]", stream);

    for (void *member = json_object_iter(extra); member != NULL; member = json_object_iter_next(extra, member)) {
        fputs(",\n ", stream);
        print_string(json_object_iter_key(member), stream);
        fputs(": ", stream);
        json_dumpf(json_object_iter_value(member), stream, TABLE_JSON_FLAGS);
    }
    fputs("}\n", stream);
    return true;
}

void table_print_json(const Table *table, json_t *extra, FILE *stream)
{
    g_assert(table->source == NULL);
    table_write_json(table, extra, stream, NULL);
}

static json_t *cell_value(const Table *table, const Column *column, Cell cell, GString *buffer)
{
    if (!cell.present)
        return json_null();
    const char *text = table_cell_text(table, column, cell, false, buffer);
    return is_json_string(column->kind) ? string_value(text) : json_loads(text, JSON_DECODE_ANY, NULL);
}

json_t *table_to_json(const Table *table)
{
    g_autoptr(GString) buffer = g_string_new(NULL);
    json_t *rows = json_array();
    for (size_t row = 0; row < table->row_count; row++) {
        const Cell *cells = table_row(table, row);
        json_t *object = json_object();
        for (size_t i = 0; i < table->column_count; i++) {
            const Column *column = &table->columns[i];
            if (column_shows(column, FORMAT_JSON))
                json_object_set_new(object, column->name, cell_value(table, column, cells[i], buffer));
        }
        json_array_append_new(rows, object);
    }
    return rows;
}
