#include "format/table_trim.h"

#include "format/table_private.h"

static bool says_something(const Column *column, Cell cell, bool counts_zero)
{
    if (!cell.present)
        return column->kind == COLUMN_TEXT && column->if_null != NULL && *column->if_null != '\0';
    switch (column->kind) {
    case COLUMN_TEXT:
        return *cell.text != '\0';
    case COLUMN_INTEGER:
    case COLUMN_SECONDS:
    case COLUMN_DECIMAL:
    case COLUMN_BOOLEAN:
        return counts_zero || cell.integer != 0;
    default:
        return true;
    }
}

void table_hide_empty_columns(Table *table, const char *const *kept)
{
    for (size_t i = 1; i < table->column_count; i++) {
        Column *column = &table->columns[i];
        bool counts_zero = g_strv_contains(kept, column->name);
        bool is_empty =
            table->total == NULL || !table->total[i].present || !says_something(column, table->total[i], counts_zero);
        for (size_t row = 0; is_empty && row < table->row_count; row++)
            is_empty = !says_something(column, table_row(table, row)[i], counts_zero);
        /* The bits of no format stay set, since 0 would mean all formats. */
        if (is_empty)
            column->formats = (column->formats != 0 ? column->formats | ~(unsigned)FORMATS_FOR_PROGRAMS : ~0U) &
                              ~(unsigned)FORMATS_FOR_PEOPLE;
    }
}
