#include "format/text.h"

#include "base/window.h"

#include <math.h>
#include <string.h>

/* Direction overrides are harmless to the terminal, but reorder the figures that follow them on the line. */
static bool is_unsafe(gunichar c)
{
    return g_unichar_iscntrl(c) || (c >= 0x2028 && c <= 0x202e) || (c >= 0x2066 && c <= 0x2069);
}

static void append_escape(GString *out, gunichar c)
{
    if (c == '\n' || c == '\r' || c == '\t')
        g_string_append(out, c == '\n' ? "\\n" : c == '\r' ? "\\r" : "\\t");
    else
        g_string_append_printf(out, c <= 0xff ? "\\x%02x" : "\\u%04x", c);
}

char *text_for_terminal(const char *text)
{
    GString *out = g_string_sized_new(strlen(text));
    while (*text != '\0') {
        gunichar c = g_utf8_get_char_validated(text, -1);
        if (!g_unichar_validate(c)) {
            append_escape(out, (guchar)*text++);
            continue;
        }
        if (is_unsafe(c))
            append_escape(out, c);
        else
            g_string_append_unichar(out, c);
        text = g_utf8_next_char(text);
    }
    return g_string_free(out, FALSE);
}

void text_add_line(GString *text, const char *format, ...)
{
    va_list values;
    va_start(values, format);
    g_autofree char *line = g_strdup_vprintf(format, values);
    va_end(values);
    g_autofree char *safe = text_for_terminal(line);
    g_string_append_c(g_string_append(text, safe), '\n');
}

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
