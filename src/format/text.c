#include "format/text.h"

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

char *text_cut(const char *text, int limit)
{
    if (g_utf8_strlen(text, -1) <= limit)
        return g_strdup(text);
    return g_strdup_printf("%.*s…", (int)(g_utf8_offset_to_pointer(text, limit - 1) - text), text);
}
