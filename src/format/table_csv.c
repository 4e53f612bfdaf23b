/* CSV as in RFC 4180. */
#include "format/csv_file.h"
#include "format/table_private.h"

#include <string.h>

typedef struct {
    FILE *stream;
    GString *line, *buffer;
} CsvWriter;

/* NULL `cells` stand for the header. */
static void print_line(const Table *table, size_t row G_GNUC_UNUSED, const Cell *cells, void *context)
{
    const CsvWriter *writer = context;
    GString *line = writer->line, *buffer = writer->buffer;
    bool is_first = true;
    g_string_truncate(line, 0);
    for (size_t i = 0; i < table->column_count; i++) {
        const Column *column = &table->columns[i];
        if (!column_shows(column, FORMAT_CSV))
            continue;
        if (!is_first)
            g_string_append_c(line, ',');
        is_first = false;
        if (cells == NULL)
            csv_append_text(line, column->name);
        else if (cells[i].present && (column->kind == COLUMN_TEXT || column->kind == COLUMN_JSON))
            csv_append_text(line, table_cell_text(table, column, cells[i], false, buffer));
        else if (cells[i].present)
            table_append_cell(table, column, cells[i], line);
    }
    g_string_append_c(line, '\r');
    g_string_append_c(line, '\n');
    fwrite(line->str, 1, line->len, writer->stream);
}

bool table_write_csv(const Table *table, FILE *stream, GError **error)
{
    g_autoptr(GString) line = g_string_new(NULL);
    g_autoptr(GString) buffer = g_string_new(NULL);
    CsvWriter writer = {stream, line, buffer};
    print_line(table, 0, NULL, &writer);
    return table_drain(table, print_line, &writer, error);
}

void table_print_csv(const Table *table, FILE *stream)
{
    g_assert(table->source == NULL);
    table_write_csv(table, stream, NULL);
}

/* Appends the column if none has its name yet. */
static guint place_column(GArray *columns, const Column *column)
{
    for (guint i = 0; i < columns->len; i++)
        if (strcmp(g_array_index(columns, Column, i).name, column->name) == 0)
            return i;
    g_array_append_val(columns, *column);
    return columns->len - 1;
}

static void copy_rows(Table *joined, GArray *columns, const CsvSection *section)
{
    const Table *table = section->table;
    g_autofree Cell *cells = g_new0(Cell, columns->len);
    cells[0] = cell_text(section->name);
    for (size_t row = 0; row < table->row_count; row++) {
        for (size_t i = 0; i < table->column_count; i++)
            if (column_shows(&table->columns[i], FORMAT_CSV))
                cells[place_column(columns, &table->columns[i])] = table_row(table, row)[i];
        table_add_row(joined, cells, columns->len);
    }
}

void sections_print_csv(const CsvSection *sections, size_t count, FILE *stream)
{
    g_autoptr(GArray) columns = g_array_new(FALSE, FALSE, sizeof(Column));
    place_column(columns, &(Column){"section", .kind = COLUMN_TEXT});
    for (size_t i = 1; i <= count; i++) {
        const Table *table = sections[i % count].table;
        for (size_t j = 0; j < table->column_count; j++)
            if (column_shows(&table->columns[j], FORMAT_CSV))
                place_column(columns, &table->columns[j]);
    }
    g_autoptr(Table) joined = table_new("", (const Column *)columns->data, columns->len, sections[0].table->calendar);
    for (size_t i = 0; i < count; i++)
        copy_rows(joined, columns, &sections[i]);
    table_print_csv(joined, stream);
}
