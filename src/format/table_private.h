/* table_private.h: what the writers of the formats share. */
#pragma once

#include "format/table.h"
#include "format/text.h"

/* `cells` last for the call only. `row` counts from 0. */
typedef void (*RowSink)(const Table *table, size_t row, const Cell *cells, void *context);

struct Table {
    char *title;
    Column *columns;
    size_t column_count;
    const Calendar *calendar;

    size_t row_count;   /* those in `cells` */
    size_t added_count; /* those, and the ones that went to `sink` */
    GArray *cells;      /* Cell, row after row */
    Cell *total;        /* or NULL */
    RowSource source;   /* NULL once it has been called */
    void *source_context;
    RowSink sink; /* set while the source runs */
    void *sink_context;

    GStringChunk *texts;
    json_t *values;  /* keeps the cells' JSON alive */
    GString *buffer; /* for table_append_cell() */
};

static inline bool column_shows(const Column *column, TableFormat format)
{
    return column->formats == 0 || (column->formats & format) != 0;
}

/* The cells of a row that is held. */
const Cell *table_row(const Table *table, size_t row);
/* Gives `sink` the rows that are held, and then those of the source. Only a source can fail. */
bool table_drain(const Table *table, RowSink sink, void *context, GError **error);

bool table_write_csv(const Table *table, FILE *stream, GError **error);
bool table_write_json(const Table *table, json_t *extra, FILE *stream, GError **error);

static inline size_t table_shown_row_count(const Table *table)
{
    return MIN(table->row_count, (size_t)TABLE_SHOWN_ROW_LIMIT);
}

/* Appends a cell that is not null as programs get it, unescaped. */
void table_append_cell(const Table *table, const Column *column, Cell cell, GString *line);
/* A cell that is not null, as unescaped text. The result lasts until `buffer` is next used. */
const char *table_cell_text(const Table *table, const Column *column, Cell cell, bool for_people, GString *buffer);
