/* text.h: text that is safe to show on a terminal. */
#pragma once

#include "base/number_text.h"

#include <glib.h>

/* A copy in which control characters, newlines included, direction overrides and invalid UTF-8 are written as escapes
 * such as \n and \x1b. The caller frees it. */
char *text_for_terminal(const char *text);
/* A copy of valid UTF-8 that has at most `limit` characters, and ends in an ellipsis if it was cut. */
char *text_cut(const char *text, int limit);
/* Appends one line, escaped in that way, so that users' text cannot start a line of its own or steer the terminal. */
void text_add_line(GString *text, const char *format, ...) G_GNUC_PRINTF(2, 3);
