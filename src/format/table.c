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
    g_free(table);
}

static void keep_cells(Table *table, const Cell *cells, size_t count, Cell *kept)
{
    g_assert(count == table->column_count);
    for (size_t i = 0; i < count; i++) {
        kept[i] = cells[i];
        if (cells[i].present && table->columns[i].kind == COLUMN_TEXT)
            kept[i].text = g_string_chunk_insert(table->texts, cells[i].text);
        else if (cells[i].present && table->columns[i].kind == COLUMN_JSON)
            json_array_append_new(table->values, cells[i].json);
    }
}

void table_add_row(Table *table, const Cell *cells, size_t count)
{
    g_assert(table->fill == NULL);
    guint first = table->cells->len;
    g_array_set_size(table->cells, first + (guint)count);
    keep_cells(table, cells, count, &g_array_index(table->cells, Cell, first));
    table->row_count++;
}

void table_set_total(Table *table, const Cell *cells, size_t count)
{
    table->total = g_renew(Cell, table->total, count);
    keep_cells(table, cells, count, table->total);
}

void table_set_filler(Table *table, size_t row_count, RowFiller fill, void *context)
{
    g_assert(table->row_count == 0);
    g_array_set_size(table->cells, (guint)table->column_count);
    table->row_count = row_count;
    table->fill = fill;
    table->context = context;
}

size_t table_row_count(const Table *table)
{
    return table->row_count;
}

const Cell *table_row(const Table *table, size_t row)
{
    if (table->fill == NULL)
        return &g_array_index(table->cells, Cell, row * table->column_count);
    Cell *cells = &g_array_index(table->cells, Cell, 0);
    table->fill(row, cells, table->context);
    return cells;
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

bool table_save(const Table *table, json_t *extra, TableTarget target, GError **error)
{
    if (strcmp(target.format, "xlsx") == 0)
        return tables_save_workbook(&table, 1, target, error);
    g_autoptr(Output) output = output_open(target.path, error);
    if (output == NULL)
        return false;
    if (strcmp(target.format, "json") == 0)
        table_print_json(table, extra, output_stream(output));
    else if (strcmp(target.format, "csv") == 0)
        table_print_csv(table, output_stream(output));
    else
        table_print_terminal(table, output_stream(output));
    return output_finish(output, error);
}
