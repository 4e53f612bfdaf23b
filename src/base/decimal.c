#include "base/decimal.h"

#include "base/window.h"

#include <inttypes.h>
#include <string.h>

enum { WHOLE_DIGITS_LIMIT = 12 };
static const Exact HUNDREDTH = EXACT_ONE / 100;

bool decimal_parse(const char *text, Decimal *value)
{
    static const char digits[] = "0123456789";
    size_t whole = strspn(text, digits);
    const char *fraction = text + whole + (text[whole] == '.');
    size_t places = strspn(fraction, digits);
    if (fraction[places] != '\0' || whole + places == 0 || whole > WHOLE_DIGITS_LIMIT)
        return false;
    while (places > 0 && fraction[places - 1] == '0')
        places--;
    if (places > DECIMAL_PLACES)
        return false;

    *value = 0;
    for (size_t i = 0; i < whole; i++)
        *value = *value * 10 + (text[i] - '0');
    for (size_t i = 0; i < DECIMAL_PLACES; i++)
        *value = *value * 10 + (i < places ? fraction[i] - '0' : 0);
    return true;
}

DecimalText decimal_format(Decimal value, int min_places)
{
    DecimalText result;
    int length =
        g_snprintf(result.text, sizeof result.text, "%" PRId64 ".%06" PRId64, value / DECIMAL_ONE, value % DECIMAL_ONE);
    int places = DECIMAL_PLACES;
    for (; places > min_places && result.text[length - 1] == '0'; places--)
        length--;
    result.text[places == 0 ? length - 1 : length] = '\0';
    return result;
}

bool decimal_parse_signed(const char *text, int64_t *millionths)
{
    if (!decimal_parse(text + (*text == '-' || *text == '+'), millionths))
        return false;
    *millionths *= *text == '-' ? -1 : 1;
    return true;
}

DecimalText decimal_format_signed(int64_t millionths)
{
    DecimalText result = {"-"};
    g_strlcpy(result.text + (millionths < 0), decimal_format(ABS(millionths), 0).text, sizeof result.text - 1);
    return result;
}

int64_t exact_round(Exact value)
{
    return (int64_t)((value + (value < 0 ? -HUNDREDTH : HUNDREDTH) / 2) / HUNDREDTH);
}

Exact exact_remainder(Exact value)
{
    Exact remainder = value % HUNDREDTH;
    return remainder < 0 ? remainder + HUNDREDTH : remainder;
}

int leftover_compare(const void *left, const void *right)
{
    const Leftover *a = left, *b = right;
    return a->remainder != b->remainder ? COMPARE(b->remainder, a->remainder) : COMPARE(a->line, b->line);
}

int64_t exact_round_towards(const Exact *lines, size_t count, int64_t total, int64_t *hundredths)
{
    if (count == 0)
        return 0;
    g_autofree Leftover *leftovers = g_new(Leftover, count);
    int64_t given = 0;
    for (size_t i = 0; i < count; i++) {
        Exact remainder = exact_remainder(lines[i]);
        leftovers[i] = (Leftover){remainder, i};
        hundredths[i] = (int64_t)((lines[i] - remainder) / HUNDREDTH);
        given += hundredths[i];
    }
    qsort(leftovers, count, sizeof *leftovers, leftover_compare);
    for (size_t i = 0; i < count && given < total && leftovers[i].remainder > 0; i++, given++)
        hundredths[leftovers[i].line]++;
    return given;
}

int64_t exact_round_lines(const Exact *lines, size_t count, int64_t *hundredths)
{
    Exact sum = 0;
    for (size_t i = 0; i < count; i++)
        sum += lines[i];
    return exact_round_towards(lines, count, exact_round(sum), hundredths);
}

int64_t exact_round_each(const Exact *lines, size_t count, int64_t *hundredths, int64_t *difference)
{
    Exact sum = 0;
    int64_t given = 0;
    for (size_t i = 0; i < count; i++) {
        hundredths[i] = exact_round(lines[i]);
        given += hundredths[i];
        sum += lines[i];
    }
    *difference = exact_round(sum) - given;
    return exact_round(sum);
}
