/* decimal.h: exact arithmetic for weights, prices and hours, and the one rule by which they are rounded. */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

/* A number in millionths, from 0 to just under a million million. */
typedef int64_t Decimal;

enum { DECIMAL_PLACES = 6, DECIMAL_ONE = 1000000, DECIMAL_NONE = -1 };

/* Seconds times a Decimal. Divided by 3600 * DECIMAL_ONE it is hours, weighted hours or money. */
typedef __int128 Exact;

typedef struct {
    char text[32];
} DecimalText;

/* Reads 4, 1.20 or .5. Refuses a sign, an exponent, a comma, and more places than a Decimal has. */
bool decimal_parse(const char *text, Decimal *value) G_GNUC_WARN_UNUSED_RESULT;
/* Without trailing zeros beyond `min_places`. */
DecimalText decimal_format(Decimal value, int min_places);

static inline Exact exact_product(int64_t seconds, Decimal per_hour)
{
    return (Exact)seconds * per_hour;
}

/* To hundredths, halves away from zero. */
int64_t exact_round(Exact value);

/* The rounding rule: the total is exact_round() of the exact sum. Each line is rounded down to hundredths, and the
 * hundredths left over go to the lines with the largest remainders, earlier lines first. So `hundredths` adds up to the
 * total, which is returned, however the same usage is divided into lines. */
int64_t exact_round_lines(const Exact *lines, size_t count, int64_t *hundredths);
/* Rounds each line by itself, for lines that must match a total printed elsewhere, such as an award's own statement.
 * Returns the same total as exact_round_lines(), and sets `difference` to that total less the rounded lines. */
int64_t exact_round_each(const Exact *lines, size_t count, int64_t *hundredths, int64_t *difference);
