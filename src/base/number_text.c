#include "base/number_text.h"

#include "base/window.h"

#include <math.h>
#include <string.h>

NumberText text_decimal(int64_t units, int places, bool grouped)
{
    NumberText number;
    char *start = number.text + sizeof number.text - 1;
    *start = '\0';
    uint64_t rest = units < 0 ? 0 - (uint64_t)units : (uint64_t)units;
    for (int digit = 0; rest > 0 || digit <= places; digit++, rest /= 10) {
        if (digit == places && places > 0)
            *--start = '.';
        else if (grouped && digit > places && (digit - places) % 3 == 0)
            *--start = ',';
        *--start = (char)('0' + rest % 10);
    }
    if (units < 0)
        *--start = '-';
    memmove(number.text, start, strlen(start) + 1);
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

NumberText text_real(double value, int places, bool grouped)
{
    double units = value * pow(10, places);
    if (fabs(units) < 9e18)
        return text_decimal(llround(units), places, grouped);
    NumberText number;
    g_ascii_dtostr(number.text, sizeof number.text, value);
    return number;
}

NumberText text_count(int64_t count, const char *noun)
{
    NumberText phrase;
    g_snprintf(phrase.text, sizeof phrase.text, "%s %s%s", text_thousands(count).text, noun, count == 1 ? "" : "s");
    return phrase;
}
