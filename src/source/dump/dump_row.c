#include "source/dump/dump_row.h"

#include <string.h>

static bool is_digit(char c)
{
    return c >= '0' && c <= '9';
}

static char *digits_skip(char *at)
{
    while (is_digit(*at))
        at++;
    return at;
}

static char *blanks_skip(char *at)
{
    while (*at == ' ' || *at == '\n' || *at == '\r' || *at == '\t')
        at++;
    return at;
}

/* Each scanner sets `value` and returns what follows it; or returns NULL, with `value->end` at the fault. */

/* mysqldump escapes line ends and NULs, so a bare one means damage, and is reported where it is. */
static char *string_scan(char *at, DumpValue *value)
{
    static const bool is_special[256] = {['\0'] = true, ['\n'] = true, ['\''] = true, ['\\'] = true};
    *value = (DumpValue){.text = ++at, .form = VALUE_PLAIN};
    for (;; at += 2) {
        while (!is_special[(guchar)*at])
            at++;
        value->end = at;
        if (*at == '\'' && at[1] != '\'')
            return at + 1;
        if (*at == '\0' || *at == '\n' || at[1] == '\0' || at[1] == '\n')
            return NULL;
        value->form = VALUE_ESCAPED;
    }
}

static char *hex_scan(char *at, DumpValue *value)
{
    *value = (DumpValue){at, at + strspn(at, "0123456789abcdefABCDEF"), VALUE_HEX};
    return (value->end - at) % 2 == 0 ? value->end : NULL;
}

static char *number_scan(char *at, DumpValue *value)
{
    char *digits = at + (*at == '-');
    char *end = digits_skip(digits);
    if (end != digits && *end == '.')
        end = digits_skip(end + 1);
    if (end != digits && (*end == 'e' || *end == 'E'))
        end = digits_skip(end + 1 + (end[1] == '-' || end[1] == '+'));
    *value = (DumpValue){at, end, VALUE_PLAIN};
    return end != digits ? end : NULL;
}

static char *value_scan(char *at, DumpValue *value)
{
    if (*at == '_') /* a character set, as in _binary 'text' */
        at = blanks_skip(at + strspn(at, "_abcdefghijklmnopqrstuvwxyz0123456789"));
    if (*at == '\'')
        return string_scan(at, value);
    if (at[0] == '0' && at[1] == 'x')
        return hex_scan(at + 2, value);
    if (at[0] == 'N' && at[1] == 'U' && at[2] == 'L' && at[3] == 'L') {
        *value = (DumpValue){at, at + 4, VALUE_NULL};
        return value->end;
    }
    if (at[0] == 'b' && at[1] == '\'') /* a BIT column, in another program's table */
        return string_scan(at + 1, value);
    return number_scan(at, value);
}

size_t dump_row_scan(char **cursor, DumpValue *values)
{
    char *at = *cursor;
    for (size_t count = 0; count < DUMP_COLUMN_LIMIT; count++) {
        at = value_scan(*at > ' ' ? at : blanks_skip(at), &values[count]);
        if (at == NULL) {
            *cursor = values[count].end;
            return 0;
        }
        if (*at != ',')
            at = blanks_skip(at);
        if (*at != ',') {
            *cursor = at + (*at == ')');
            return *at == ')' ? count + 1 : 0;
        }
        at++;
    }
    *cursor = at;
    return 0;
}

static char unescaped(char c)
{
    static const char letters[] = "0bnrtZ";
    const char *letter = strchr(letters, c);
    return (char)(letter != NULL ? "\0\b\n\r\t\032"[letter - letters] : c);
}

const char *dump_value_text(const DumpValue *value)
{
    if (value->form == VALUE_NULL)
        return NULL;
    char *out = value->form == VALUE_PLAIN ? value->end : value->text;
    for (const char *in = out; in < value->end; in++) {
        if (value->form == VALUE_HEX) {
            *out++ = (char)(g_ascii_xdigit_value(in[0]) * 16 + g_ascii_xdigit_value(in[1]));
            in++;
        } else if (*in == '\\' || *in == '\'') {
            *out++ = unescaped(*++in);
        } else {
            *out++ = *in;
        }
    }
    *out = '\0';
    return value->text;
}
