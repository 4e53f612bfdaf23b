/* conf_file.h: the syntax that slurm.conf and slurmdbd.conf share. Failures are ERROR_INPUT, start "FILE:LINE: " and
 * never quote a value, which may be a password. */
#pragma once

#include <glib.h>
#include <stdbool.h>

enum { CONF_INCLUDE_DEPTH_LIMIT = 16, CONF_INCLUDE_COUNT_LIMIT = 10000 };

typedef struct {
    const char *key, *value;
} ConfPair;

/* One line, with its continuations. Lasts for the visit only. */
typedef struct {
    const char *file;
    size_t number;
    const ConfPair *pairs;
    size_t count;    /* at least 1 */
    bool has_excess; /* the pairs are followed by something that is not one */
} ConfLine;

/* The reader puts the line's place before a visitor's error. */
typedef bool (*ConfVisitor)(const ConfLine *line, void *context, GError **error);

/* Visits the lines of `text` and of the files that it includes, which start at the folder of `path`. Lines that do not
 * start with a pair, such as a shell's prompt, are passed over. */
bool conf_text_visit(const char *path, const char *text, ConfVisitor visit, void *context, GError **error);

/* Keys ignore case, and the last one counts. NULL if the line lacks `key`. */
const char *conf_line_get(const ConfLine *line, const char *key);
