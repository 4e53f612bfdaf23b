/* table_private.h: what the writers of the formats share. */
#pragma once

#include "format/table.h"
#include "format/text.h"

struct Table {
    char *title;
    Column *columns;
    size_t column_count;
    const Calendar *calendar;

    size_t row_count;
    GArray *cells; /* Cell, row after row; with a filler, the one row that it last made */
    Cell *total;   /* or NULL */
    RowFiller fill;
    void *context;

    GStringChunk *texts;
    json_t *values; /* keeps the cells' JSON alive */
};

static inline bool column_shows(const Column *column, TableFormat format)
{
    return column->formats == 0 || (column->formats & format) != 0;
}

/* The cells of a row. They last until the next call. */
const Cell *table_row(const Table *table, size_t row);

/* A cell that is not null, as unescaped text. The result lasts until `buffer` is next used. */
const char *table_cell_text(const Table *table, const Column *column, Cell cell, bool for_people, GString *buffer);
