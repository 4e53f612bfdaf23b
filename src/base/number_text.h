/* number_text.h: numbers as people read them, whatever the locale. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

/* Returned by value, so that text_hours(...).text can be passed straight to printf. */
typedef struct {
    char text[64];
} NumberText;

/* 1,234,567 */
NumberText text_thousands(int64_t value);
/* Seconds as hours with two decimals, halves rounded away from zero: 1,234.57 */
NumberText text_hours(int64_t seconds);
/* `units` of the last of `places` decimals, at most 18: 123456 and 2 give 1,234.56, or 1234.56 if not `grouped`. */
NumberText text_decimal(int64_t units, int places, bool grouped);
/* `value` rounded to `places` decimals. */
NumberText text_real(double value, int places, bool grouped);
/* "1 error" or "1,234 errors", for a noun whose plural ends in s. */
NumberText text_count(int64_t count, const char *noun);

/* As text_decimal() and text_real(), into room for a NumberText. They return where the text ends. */
char *text_write_decimal(char *text, int64_t units, int places, bool grouped);
char *text_write_real(char *text, double value, int places, bool grouped);
