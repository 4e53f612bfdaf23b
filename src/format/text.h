/* text.h: text and numbers as people read them, whatever the locale. */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

/* A copy in which control characters, newlines included, direction overrides and invalid UTF-8 are written as escapes
 * such as \n and \x1b. The caller frees it. */
char *text_for_terminal(const char *text);
/* Appends one line, escaped in that way, so that users' text cannot start a line of its own or steer the terminal. */
void text_add_line(GString *text, const char *format, ...) G_GNUC_PRINTF(2, 3);

/* Returned by value, so that text_hours(...).text can be passed straight to printf. */
typedef struct {
    char text[48];
} NumberText;

/* 1,234,567 */
NumberText text_thousands(int64_t value);
/* Seconds as hours with two decimals, halves rounded away from zero: 1,234.57 */
NumberText text_hours(int64_t seconds);
/* `units` of the last of `places` decimals, at most 18: 123456 and 2 give 1,234.56, or 1234.56 if not `grouped`. */
NumberText text_decimal(int64_t units, int places, bool grouped);
/* `value` rounded to `places` decimals. */
NumberText text_real(double value, int places, bool grouped);
