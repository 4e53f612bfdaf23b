#include "format/table_private.h"

#include "format/output.h"

#include <string.h>

Table *table_new(const char *title, const Column *columns, size_t column_count, const Calendar *calendar)
{
    Table *table = g_new0(Table, 1);
    table->title = g_strdup(title);
    table->columns = g_new(Column, column_count);
    memcpy(table->columns, columns, column_count * sizeof *columns);
    table->column_count = column_count;
    table->calendar = calendar;
    table->cells = g_array_new(FALSE, TRUE, sizeof(Cell));
    table->texts = g_string_chunk_new(4096);
    table->values = json_array();
    table->buffer = g_string_new(NULL);
    return table;
}

void table_free(Table *table)
{
    if (table == NULL)
        return;
    g_free(table->title);
    g_free(table->columns);
    g_free(table->total);
    g_array_unref(table->cells);
    g_string_chunk_free(table->texts);
    json_decref(table->values);
    g_string_free(table->buffer, TRUE);
    g_free(table);
}

static void keep_cells(Table *table, const Cell *cells, Cell *kept)
{
    for (size_t i = 0; i < table->column_count; i++) {
        kept[i] = cells[i];
        if (cells[i].present && table->columns[i].kind == COLUMN_TEXT)
            kept[i].text = g_string_chunk_insert(table->texts, cells[i].text);
        else if (cells[i].present && table->columns[i].kind == COLUMN_JSON)
            json_array_append(table->values, cells[i].json);
    }
}

static void release_cells(const Table *table, const Cell *cells)
{
    for (size_t i = 0; i < table->column_count; i++) {
        if (cells[i].present && table->columns[i].kind == COLUMN_JSON)
            json_decref(cells[i].json);
    }
}

static void keep_row(Table *table, const Cell *cells)
{
    guint first = table->cells->len;
    g_array_set_size(table->cells, first + (guint)table->column_count);
    keep_cells(table, cells, &g_array_index(table->cells, Cell, first));
    table->row_count++;
}

void table_add_row(Table *table, const Cell *cells, size_t count)
{
    g_assert(count == table->column_count);
    if (table->sink != NULL)
        table->sink(table, table->added_count, cells, table->sink_context);
    else
        keep_row(table, cells);
    table->added_count++;
    release_cells(table, cells);
}

void table_set_total(Table *table, const Cell *cells, size_t count)
{
    g_assert(count == table->column_count);
    table->total = g_renew(Cell, table->total, count);
    keep_cells(table, cells, table->total);
    release_cells(table, cells);
}

void table_set_source(Table *table, RowSource source, void *context)
{
    table->source = source;
    table->source_context = context;
}

static bool call_source(Table *table, RowSink sink, void *context, GError **error)
{
    RowSource source = table->source;
    table->source = NULL;
    table->sink = sink;
    table->sink_context = context;
    bool done = source == NULL || source(table, table->source_context, error);
    table->sink = NULL;
    return done;
}

bool table_drain(const Table *table, RowSink sink, void *context, GError **error)
{
    for (size_t row = 0; row < table->row_count; row++)
        sink(table, row, table_row(table, row), context);
    return call_source((Table *)table, sink, context, error);
}

static void keep_if_shown(const Table *table G_GNUC_UNUSED, size_t row, const Cell *cells, void *keeper)
{
    if (row < TABLE_SHOWN_ROW_LIMIT)
        keep_row(keeper, cells);
}

bool table_fetch_shown_rows(Table *table, GError **error)
{
    return call_source(table, keep_if_shown, table, error);
}

size_t table_row_count(const Table *table)
{
    return table->added_count;
}

char *table_cut_notice(const Table *table)
{
    if (table->added_count <= TABLE_SHOWN_ROW_LIMIT)
        return NULL;
    return g_strdup_printf("Only the first %s of %s rows are shown%s. CSV and JSON have every row: see --format.",
                           text_thousands(TABLE_SHOWN_ROW_LIMIT).text, text_thousands((int64_t)table->added_count).text,
                           table->total != NULL ? ", but the total is of them all" : "");
}

const Cell *table_row(const Table *table, size_t row)
{
    return &g_array_index(table->cells, Cell, row * table->column_count);
}

static int append_json(const char *bytes, size_t length, void *buffer)
{
    g_string_append_len(buffer, bytes, (gssize)length);
    return 0;
}

static const char *real_text(const Column *column, double value, bool for_people, GString *buffer)
{
    g_string_assign(buffer, text_real(value, column->places, for_people).text);
    if (for_people && column->kind == COLUMN_PERCENT)
        g_string_append_c(buffer, '%');
    return buffer->str;
}

const char *table_cell_text(const Table *table, const Column *column, Cell cell, bool for_people, GString *buffer)
{
    switch (column->kind) {
    case COLUMN_TEXT:
        return cell.text;
    case COLUMN_ID:
        return g_string_assign(buffer, text_decimal(cell.integer, 0, false).text)->str;
    case COLUMN_INTEGER:
        return g_string_assign(buffer, text_decimal(cell.integer, 0, for_people).text)->str;
    case COLUMN_SECONDS:
        return g_string_assign(buffer,
                               (for_people ? text_hours(cell.integer) : text_decimal(cell.integer, 0, false)).text)
            ->str;
    case COLUMN_DECIMAL:
        return g_string_assign(buffer, text_decimal(cell.integer, column->places, for_people).text)->str;
    case COLUMN_REAL:
    case COLUMN_PERCENT:
        return real_text(column, cell.real, for_people, buffer);
    case COLUMN_TIME:
        return g_string_assign(buffer, calendar_format(table->calendar, cell.integer).text)->str;
    case COLUMN_DAY:
        return g_string_assign(buffer, calendar_format_period(table->calendar, GRAIN_DAY, cell.integer).text)->str;
    case COLUMN_MONTH:
        return g_string_assign(buffer, calendar_format_period(table->calendar, GRAIN_MONTH, cell.integer).text)->str;
    case COLUMN_BOOLEAN:
        if (for_people)
            return cell.integer != 0 ? "yes" : "no";
        return cell.integer != 0 ? "true" : "false";
    case COLUMN_JSON:
        json_dump_callback(cell.json, append_json, g_string_truncate(buffer, 0), TABLE_JSON_FLAGS | JSON_COMPACT);
        return buffer->str;
    }
    g_assert_not_reached();
}

/* Large tables are mostly numbers, so those are written in place. */
void table_append_cell(const Table *table, const Column *column, Cell cell, GString *line)
{
    ColumnKind kind = column->kind;
    bool is_whole = kind == COLUMN_ID || kind == COLUMN_INTEGER || kind == COLUMN_SECONDS;
    if (!is_whole && kind != COLUMN_REAL) {
        g_string_append(line, table_cell_text(table, column, cell, false, table->buffer));
        return;
    }
    size_t length = line->len;
    if (line->allocated_len <= length + sizeof(NumberText))
        g_string_set_size(line, length + sizeof(NumberText));
    char *end = is_whole ? text_write_decimal(line->str + length, cell.integer, 0, false)
                         : text_write_real(line->str + length, cell.real, column->places, false);
    line->len = (size_t)(end - line->str);
}

static bool write_text(const Table *table, json_t *extra, const char *format, FILE *stream, GError **error)
{
    if (strcmp(format, "json") == 0)
        return table_write_json(table, extra, stream, error);
    if (strcmp(format, "csv") == 0)
        return table_write_csv(table, stream, error);
    if (!table_fetch_shown_rows((Table *)table, error))
        return false;
    table_print_terminal(table, stream);
    return true;
}

bool table_save(const Table *table, json_t *extra, TableTarget target, GError **error)
{
    if (strcmp(target.format, "xlsx") == 0)
        return tables_save_workbook(&table, 1, target, error);
    g_autoptr(Output) output = output_open(target.path, error);
    return output != NULL && write_text(table, extra, target.format, output_stream(output), error) &&
           output_finish(output, error);
}
