#include "base/latin1.h"

#include <glib.h>
#include <stdbool.h>

/* MySQL's latin1 is Windows-1252, and keeps the five bytes that iconv refuses there as control characters. */
enum { FIRST_SPECIAL = 0x80, SPECIAL_COUNT = 32 };
static const gunichar SPECIALS[SPECIAL_COUNT] = {
    0x20ac, 0x0081, 0x201a, 0x0192, 0x201e, 0x2026, 0x2020, 0x2021, 0x02c6, 0x2030, 0x0160,
    0x2039, 0x0152, 0x008d, 0x017d, 0x008f, 0x0090, 0x2018, 0x2019, 0x201c, 0x201d, 0x2022,
    0x2013, 0x2014, 0x02dc, 0x2122, 0x0161, 0x203a, 0x0153, 0x009d, 0x017e, 0x0178,
};

static gunichar character_of(unsigned byte)
{
    return byte >= FIRST_SPECIAL && byte < FIRST_SPECIAL + SPECIAL_COUNT ? SPECIALS[byte - FIRST_SPECIAL] : byte;
}

/* NULL if the text has a character that latin1 lacks. */
static char *encode(const char *text)
{
    GString *bytes = g_string_new("");
    for (; *text != '\0'; text = g_utf8_next_char(text)) {
        gunichar character = g_utf8_get_char(text);
        unsigned byte = character <= G_MAXUINT8 ? character : FIRST_SPECIAL;
        while (byte <= G_MAXUINT8 && character_of(byte) != character)
            byte++;
        if (byte > G_MAXUINT8)
            return g_string_free(bytes, TRUE);
        g_string_append_c(bytes, (char)byte);
    }
    return g_string_free(bytes, FALSE);
}

static char *decode(const char *bytes)
{
    GString *text = g_string_new("");
    for (; *bytes != '\0'; bytes++)
        g_string_append_unichar(text, character_of((guchar)*bytes));
    return g_string_free(text, FALSE);
}

/* The bytes if they are UTF-8 that goes beyond ASCII, less a last character that a column's width cut; else NULL. */
static char *as_utf8(const char *bytes)
{
    const char *end = NULL;
    bool is_utf8 = g_utf8_validate(bytes, -1, &end) || g_utf8_get_char_validated(end, -1) == (gunichar)-2;
    g_autofree char *whole = g_strndup(bytes, (size_t)(end - bytes));
    return is_utf8 && !g_str_is_ascii(whole) ? g_steal_pointer(&whole) : NULL;
}

char *latin1_repair(const char *text)
{
    if (g_str_is_ascii(text))
        return NULL;
    if (!g_utf8_validate(text, -1, NULL)) {
        char *cut = as_utf8(text);
        return cut != NULL ? cut : decode(text);
    }
    g_autofree char *bytes = encode(text);
    return bytes != NULL ? as_utf8(bytes) : NULL;
}
