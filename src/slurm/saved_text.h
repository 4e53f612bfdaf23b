/* saved_text.h: Slurm's text as people save it. Failures are ERROR_INPUT. */
#pragma once

#include <glib.h>
#include <stdbool.h>

enum { SAVED_TEXT_LIMIT_MIB = 512 };

/* Reads a file, plain or compressed, or standard input for "-". The result is tidied, and the caller frees it. */
char *saved_text_read(const char *path, GError **error) G_GNUC_WARN_UNUSED_RESULT;
/* Drops a byte order mark, and the carriage returns that end lines. */
void saved_text_tidy(char *text);
/* Cuts the next line off `*rest` and returns it, or NULL at the end. */
char *saved_text_next_line(char **rest);
