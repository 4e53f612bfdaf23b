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

static bool needs_no_escapes(const char *text)
{
    for (; *text != '\0'; text++) {
        if (!g_ascii_isprint(*text) || *text == '"' || *text == '\\')
            return false;
    }
    return true;
}

static void append_string(GString *line, const char *text)
{
    if (needs_no_escapes(text)) {
        g_string_append_c(line, '"');
        g_string_append(line, text);
        g_string_append_c(line, '"');
        return;
    }
    json_t *value = string_value(text);
    g_autofree char *escaped = json_dumps(value, TABLE_JSON_FLAGS);
    g_string_append(line, escaped);
    json_decref(value);
}

typedef struct {
    FILE *stream;
    GString *line, *buffer;
} JsonWriter;

/* Numbers go out as text, which keeps a decimal exact. */
static void print_row(const Table *table, size_t row, const Cell *cells, void *context)
{
    const JsonWriter *writer = context;
    GString *line = g_string_assign(writer->line, row == 0 ? "\n  {" : ",\n  {");
    const char *separator = "\"";
    for (size_t i = 0; i < table->column_count; i++) {
        const Column *column = &table->columns[i];
        if (!column_shows(column, FORMAT_JSON))
            continue;
        g_string_append(g_string_append(g_string_append(line, separator), column->name), "\": ");
        separator = ", \"";
        if (!cells[i].present)
            g_string_append(line, "null");
        else if (is_json_string(column->kind))
            append_string(line, table_cell_text(table, column, cells[i], false, writer->buffer));
        else
            table_append_cell(table, column, cells[i], line);
    }
    g_string_append_c(line, '}');
    fwrite(line->str, 1, line->len, writer->stream);
}

bool table_write_json(const Table *table, json_t *extra, FILE *stream, GError **error)
{
    g_autoptr(GString) buffer = g_string_new(NULL);
    g_autoptr(GString) line = g_string_new(NULL);
    fputs("{\"rows\": [", stream);
    if (!table_drain(table, print_row, &(JsonWriter){stream, line, buffer}, error))
        return false;
    fputs(table_row_count(table) > 0 ? "\n ]" : "]", stream);

    for (void *member = json_object_iter(extra); member != NULL; member = json_object_iter_next(extra, member)) {
        append_string(g_string_truncate(line, 0), json_object_iter_key(member));
        fprintf(stream, ",\n %s: ", line->str);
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
