/* decimal.h: exact arithmetic for weights, prices and hours, and the one rule by which they are rounded. */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

/* A number in millionths, from 0 to just under a million million. */
typedef int64_t Decimal;

enum { DECIMAL_PLACES = 6, DECIMAL_ONE = 1000000, DECIMAL_NONE = -1 };

/* Hours, weighted hours or money. Its unit is so fine that seconds, times a Decimal, times a factor of nine decimals,
 * divided by the 1,024 MiB of a GiB, is still a whole number of them. */
typedef __int128 Exact;

#define EXACT_SECOND ((Exact)DECIMAL_ONE * 1000000000 * 1024)
#define EXACT_ONE (EXACT_SECOND * 3600)

typedef struct {
    char text[32];
} DecimalText;

/* Reads 4, 1.20 or .5. Refuses a sign, an exponent, a comma, and more places than a Decimal has. */
bool decimal_parse(const char *text, Decimal *value) G_GNUC_WARN_UNUSED_RESULT;
/* The same with an optional sign. */
bool decimal_parse_signed(const char *text, int64_t *millionths) G_GNUC_WARN_UNUSED_RESULT;
DecimalText decimal_format_signed(int64_t millionths);
/* Without trailing zeros beyond `min_places`. */
DecimalText decimal_format(Decimal value, int min_places);

static inline Exact exact_product(int64_t seconds, Decimal per_hour)
{
    return (Exact)seconds * per_hour * (EXACT_SECOND / DECIMAL_ONE);
}

/* To hundredths, halves away from zero. */
int64_t exact_round(Exact value);

/* What rounding down to hundredths leaves. */
Exact exact_remainder(Exact value);

typedef struct {
    Exact remainder;
    size_t line;
} Leftover;

/* The order in which lines are rounded up. */
int leftover_compare(const void *left, const void *right);

/* The rounding rule: the total is exact_round() of the exact sum. Each line is rounded down to hundredths, and the
 * hundredths left over go to the lines with the largest remainders, earlier lines first. So `hundredths` adds up to the
 * total, which is returned, however the same usage is divided into lines. */
int64_t exact_round_lines(const Exact *lines, size_t count, int64_t *hundredths);
/* The same, but it aims at `total`. Returns what the lines add up to, which is as near to that as they can get. */
int64_t exact_round_towards(const Exact *lines, size_t count, int64_t total, int64_t *hundredths);
/* Rounds each line by itself, for lines that must match a total printed elsewhere, such as an award's own statement.
 * Returns the same total as exact_round_lines(), and sets `difference` to that total less the rounded lines. */
int64_t exact_round_each(const Exact *lines, size_t count, int64_t *hundredths, int64_t *difference);
