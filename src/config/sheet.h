/* sheet.h: the cells of a CSV file that a spreadsheet saved, from its header down. */
#pragma once

#include <glib.h>
#include <stdbool.h>

typedef struct {
    size_t column;    /* from 0 */
    const char *text; /* UTF-8, trimmed and never empty; every blank in it is a space or '\n' */
} SheetCell;

typedef struct {
    size_t line;   /* where the row starts, from 1 */
    GArray *cells; /* SheetCell, from left to right, without the empty ones */
} SheetRow;

typedef struct {
    GArray *rows; /* SheetRow, without the empty ones. The header is the first; with no header there are none. */
    GStringChunk *texts;
} Sheet;

typedef bool (*HeadingTest)(const char *text, const void *context);

/* The header is the first row with two cells that pass `is_heading`, and the separator is the one that gives it the
 * most. The caller owns the result. Failures are ERROR_INPUT and name `path` and the line. */
Sheet *sheet_parse(const char *path, const char *text, size_t length, HeadingTest is_heading, const void *context,
                   GError **error) G_GNUC_WARN_UNUSED_RESULT;
void sheet_free(Sheet *sheet);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Sheet, sheet_free)

typedef struct {
    char text[16];
} ColumnLetters;

/* As a spreadsheet names the column: A, B, ... Z, AA. */
ColumnLetters sheet_column_letters(size_t column);
