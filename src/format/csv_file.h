/* csv_file.h: CSV as in RFC 4180, a record at a time. */
#pragma once

#include <glib.h>
#include <stdbool.h>

/* A spreadsheet runs text with certain starts as a formula, quoted or not. An apostrophe before it keeps it text. */
bool csv_looks_like_formula(const char *text);
/* Appends one field, with that apostrophe and with quotes where they are needed. */
void csv_append_text(GString *line, const char *text);

/* `fields` last for the call only. Returns whether to go on. */
typedef bool (*CsvVisitor)(const char *const *fields, size_t count, void *context);

/* Visits each record, the header included. A file that cannot be read, or is not CSV, is an ERROR_INPUT. */
bool csv_file_read(const char *path, CsvVisitor visit, void *context, GError **error) G_GNUC_WARN_UNUSED_RESULT;
