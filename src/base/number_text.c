#include "base/number_text.h"

#include "base/window.h"

#include <math.h>
#include <string.h>

char *text_write_decimal(char *text, int64_t units, int places, bool grouped)
{
    uint64_t rest = units < 0 ? 0 - (uint64_t)units : (uint64_t)units;
    int digits = 1;
    for (uint64_t next = 10; rest >= next; next *= 10)
        digits++;
    digits = MAX(digits, places + 1);
    if (units < 0)
        *text++ = '-';
    char *end = text + digits + (places > 0) + (grouped ? (digits - places - 1) / 3 : 0);
    char *start = end;
    for (int digit = 0; digit < digits; digit++, rest /= 10) {
        if (digit == places && places > 0)
            *--start = '.';
        else if (grouped && digit > places && (digit - places) % 3 == 0)
            *--start = ',';
        *--start = (char)('0' + rest % 10);
    }
    *end = '\0';
    return end;
}

NumberText text_decimal(int64_t units, int places, bool grouped)
{
    NumberText number;
    text_write_decimal(number.text, units, places, grouped);
    return number;
}

NumberText text_thousands(int64_t value)
{
    return text_decimal(value, 0, true);
}

NumberText text_hours(int64_t seconds)
{
    const int64_t hundredth = HOUR_SECONDS / 100;
    return text_decimal(seconds / hundredth + seconds % hundredth / (hundredth / 2), 2, true);
}

char *text_write_real(char *text, double value, int places, bool grouped)
{
    double scale = 1;
    for (int i = 0; i < places; i++)
        scale *= 10;
    if (fabs(value * scale) < 9e18)
        return text_write_decimal(text, llround(value * scale), places, grouped);
    return text + strlen(g_ascii_dtostr(text, sizeof(NumberText), value));
}

NumberText text_real(double value, int places, bool grouped)
{
    NumberText number;
    text_write_real(number.text, value, places, grouped);
    return number;
}

NumberText text_count(int64_t count, const char *noun)
{
    NumberText phrase;
    g_snprintf(phrase.text, sizeof phrase.text, "%s %s%s", text_thousands(count).text, noun, count == 1 ? "" : "s");
    return phrase;
}
