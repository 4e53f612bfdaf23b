/* Aligned columns, the same on a terminal as in a pipe. */
#include "format/table_private.h"

#include <libsmartcols.h>
#include <locale.h>

static bool is_figure(ColumnKind kind)
{
    return kind == COLUMN_ID || kind == COLUMN_INTEGER || kind == COLUMN_SECONDS || kind == COLUMN_DECIMAL ||
           kind == COLUMN_REAL || kind == COLUMN_PERCENT;
}

static void add_line(struct libscols_table *layout, const Table *table, const Cell *cells, GString *buffer)
{
    struct libscols_line *line = scols_table_new_line(layout, NULL);
    size_t position = 0;
    for (size_t i = 0; i < table->column_count; i++) {
        const Column *column = &table->columns[i];
        if (!column_shows(column, FORMAT_TABLE))
            continue;
        const char *text = column->if_null != NULL ? column->if_null : "-";
        if (cells[i].present)
            text = table_cell_text(table, column, cells[i], true, buffer);
        else if (cells == table->total)
            text = position == 0 ? "Total" : "";
        g_autofree char *safe = text_for_terminal(text);
        scols_line_set_data(line, position++, safe);
    }
}

/* libsmartcols measures text by the locale, and under cron that is ASCII. */
static void print_as_utf8(struct libscols_table *layout)
{
    locale_t utf8 = newlocale(LC_CTYPE_MASK, "C.UTF-8", (locale_t)0);
    locale_t previous = uselocale(utf8);
    scols_print_table(layout);
    uselocale(previous);
    if (utf8 != (locale_t)0)
        freelocale(utf8);
}

void table_print_terminal(const Table *table, FILE *stream)
{
    struct libscols_table *layout = scols_new_table();
    scols_table_set_stream(layout, stream);
    scols_table_set_termforce(layout, SCOLS_TERMFORCE_NEVER);
    scols_table_set_column_separator(layout, "  ");
    scols_table_enable_noencoding(layout, 1);
    for (size_t i = 0; i < table->column_count; i++) {
        const Column *column = &table->columns[i];
        if (!column_shows(column, FORMAT_TABLE))
            continue;
        g_autofree char *heading = text_for_terminal(column->heading != NULL ? column->heading : column->name);
        scols_table_new_column(layout, heading, 0, is_figure(column->kind) ? SCOLS_FL_RIGHT : 0);
    }

    g_autoptr(GString) buffer = g_string_new(NULL);
    for (size_t row = 0; row < table_shown_row_count(table); row++)
        add_line(layout, table, table_row(table, row), buffer);
    if (table->total != NULL)
        add_line(layout, table, table->total, buffer);
    print_as_utf8(layout);
    scols_unref_table(layout);
    g_autofree char *notice = table_cut_notice(table);
    if (notice != NULL)
        fprintf(stream, "%s\n", notice);
}
