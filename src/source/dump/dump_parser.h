/* dump_parser.h: the SQL that mysqldump and mariadb-dump write, as a stream of tables and rows. */
#pragma once

#include "source/dump/dump_input.h"
#include "source/dump/dump_row.h"

/* Each function returns false, with `error` set, to stop. `database` is "" before the first USE. */
typedef struct {
    /* CREATE TABLE, with its column names. */
    bool (*table)(void *context, const char *database, const char *table, const GPtrArray *columns, GError **error);
    /* The start of an INSERT. `columns` is NULL unless it names them. Sets `*width` to the values that a row has, or
     * to 0 for any number. */
    bool (*insert)(void *context, const char *database, const char *table, const GPtrArray *columns, size_t *width,
                   GError **error);
    /* The values last until the function returns. */
    bool (*row)(void *context, const DumpValue *values, GError **error);
    void *context;
} DumpVisitor;

/* Fails at the first damage, or if the closing lines that the opening ones promise are missing. The message starts with
 * the place. `*has_ending` tells whether there were such lines; a --compact dump has none. */
bool dump_parse(DumpRead read, void *read_context, const DumpVisitor *visitor, bool *has_ending, GError **error);
