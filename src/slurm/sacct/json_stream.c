#include "slurm/sacct/json_stream.h"

#include <string.h>

G_GNUC_PRINTF(2, 3) static bool fail(JsonStream *json, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *message = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    if (json->failure == NULL)
        stream_fail(json->stream, json->stream->line + 1, &json->failure, "%s", message);
    return false;
}

static bool fail_at(JsonStream *json, char found)
{
    return found == '\0' ? fail(json, "the JSON is cut short\nhint: save it again, whole")
                         : fail(json, "the JSON has a stray '%c'", found);
}

static const char *cursor(const JsonStream *json)
{
    return json->stream->buffer->str + json->stream->taken;
}

static bool fill(JsonStream *json)
{
    return json->failure == NULL && json->stream->read != NULL && stream_fill(json->stream, &json->failure);
}

char json_stream_peek(JsonStream *json)
{
    Stream *stream = json->stream;
    do {
        const char *c = cursor(json);
        for (; *c == ' ' || *c == '\n' || *c == '\t' || *c == '\r'; c++)
            stream->line += *c == '\n';
        stream->taken = (size_t)(c - stream->buffer->str);
    } while (*cursor(json) == '\0' && fill(json));
    return *(json->failure == NULL ? cursor(json) : "");
}

bool json_stream_take(JsonStream *json, char wanted)
{
    bool is_next = json_stream_peek(json) == wanted;
    json->stream->taken += is_next;
    return is_next;
}

bool json_stream_expect(JsonStream *json, char wanted)
{
    return json_stream_take(json, wanted) || fail_at(json, json_stream_peek(json));
}

/* A string's closing quote, or the byte after a number or a word; or else the end of the buffer. */
static const char *token_end(const char *c)
{
    if (*c == '"') {
        for (c++; *c != '"' && *c != '\0';)
            c += *c == '\\' && c[1] != '\0' ? 2 : 1;
        return c;
    }
    while (g_ascii_isalnum(*c) || *c == '-' || *c == '+' || *c == '.')
        c++;
    return c;
}

/* The length of the string, number or word at the cursor, all of which is then in the buffer. 0 on failure. */
static size_t token_length(JsonStream *json)
{
    do {
        const char *start = cursor(json), *c = token_end(start);
        if (*c != '\0')
            return c > start ? (size_t)(c - start) + (*start == '"') : fail_at(json, *c);
        if (c - start > JSON_VALUE_LIMIT)
            return fail(json, "a value has more than %d MiB", JSON_VALUE_LIMIT >> 20);
    } while (fill(json));
    return fail_at(json, '\0');
}

/* Slurm passes on whatever bytes a user typed, and writes its 64-bit marks for "none", neither of which jansson takes.
 */
static void keep_token(GString *kept, const char *token, size_t length)
{
    enum { SAFE_DIGITS = 18 };
    if (*token != '"' && length > SAFE_DIGITS) {
        g_string_append(kept, "null");
    } else if (g_utf8_validate(token, (gssize)length, NULL)) {
        g_string_append_len(kept, token, (gssize)length);
    } else {
        for (size_t i = 0; i < length; i++)
            g_string_append_unichar(kept, (guchar)token[i]);
    }
}

/* Moves past a member's key, and keeps it if it is wanted. */
static bool scan_key(JsonStream *json, bool is_first, bool *keeps)
{
    enum { LONGEST_KEY = 31 };
    size_t length = json_stream_peek(json) == '"' ? token_length(json) : fail_at(json, json_stream_peek(json));
    if (length == 0)
        return false;
    if (*keeps) {
        char key[LONGEST_KEY + 1] = "";
        memcpy(key, cursor(json) + 1, MIN(length - 2, LONGEST_KEY));
        *keeps = g_hash_table_contains(json->wanted, key);
    }
    if (*keeps) {
        if (!is_first)
            g_string_append_c(json->kept, ',');
        g_string_append_c(g_string_append_len(json->kept, cursor(json), (gssize)length), ':');
    }
    json->stream->taken += length;
    return json_stream_expect(json, ':');
}

/* NOLINTNEXTLINE(misc-no-recursion): no deeper than JSON_DEPTH_LIMIT */
static bool scan_value(JsonStream *json, bool keeps, int depth)
{
    char opening = json_stream_peek(json);
    if (json->kept->len > JSON_VALUE_LIMIT)
        return fail(json, "a job has more than %d MiB of steps\nhint: save sacct's text instead",
                    JSON_VALUE_LIMIT >> 20);
    if (opening != '{' && opening != '[') {
        size_t length = token_length(json);
        if (keeps)
            keep_token(json->kept, cursor(json), length);
        json->stream->taken += length;
        return length > 0;
    }
    if (depth == JSON_DEPTH_LIMIT)
        return fail(json, "the JSON is nested more than %d deep", JSON_DEPTH_LIMIT);
    char closing = opening == '{' ? '}' : ']';
    json->stream->taken++;
    if (keeps)
        g_string_append_c(json->kept, opening);
    size_t first = json->kept->len;
    for (bool has_more = json_stream_peek(json) != closing; has_more; has_more = json_stream_take(json, ',')) {
        bool keeps_item = keeps;
        if (opening == '[' && json->kept->len > first)
            g_string_append_c(json->kept, ',');
        if ((opening == '{' && !scan_key(json, json->kept->len == first, &keeps_item)) ||
            !scan_value(json, keeps_item, depth + 1))
            return false;
    }
    if (keeps)
        g_string_append_c(json->kept, closing);
    return json_stream_expect(json, closing);
}

json_t *json_stream_value(JsonStream *json)
{
    g_string_truncate(json->kept, 0);
    if (!scan_value(json, true, 0))
        return NULL;
    json_error_t problem;
    json_t *value = json_loadb(json->kept->str, json->kept->len, JSON_DECODE_ANY | JSON_ALLOW_NUL, &problem);
    if (value == NULL)
        fail(json, "the JSON value that ends here cannot be read: %s", problem.text);
    return value;
}
