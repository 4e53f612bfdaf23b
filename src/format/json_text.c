#include "format/json_text.h"

#include "base/number_text.h"
#include "format/table.h"

void json_text_new_line(GString *text, int depth)
{
    gsize start = text->len;
    g_string_set_size(text, start + 1 + 2 * (gsize)depth);
    text->str[start] = '\n';
    memset(text->str + start + 1, ' ', 2 * (size_t)depth);
}

static void append_by_jansson(GString *text, const json_t *value)
{
    g_autofree char *dumped = json_dumps(value, TABLE_JSON_FLAGS);
    g_string_append(text, dumped);
}

static void append_string(GString *text, const char *string)
{
    const char *end = string;
    while ((guchar)*end >= ' ' && *end != '"' && *end != '\\')
        end++;
    if (*end == '\0') {
        g_string_append_c(g_string_append_len(g_string_append_c(text, '"'), string, end - string), '"');
        return;
    }
    json_t *value = json_string_nocheck(string);
    append_by_jansson(text, value);
    json_decref(value);
}

/* NOLINTBEGIN(misc-no-recursion): the values are the program's own, and shallow. */
void json_text_append_members(GString *text, json_t *object, int depth)
{
    for (void *member = json_object_iter(object); member != NULL;) {
        json_text_new_line(text, depth + 1);
        append_string(text, json_object_iter_key(member));
        json_text_append(g_string_append_len(text, ": ", 2), json_object_iter_value(member), depth + 1);
        member = json_object_iter_next(object, member);
        if (member != NULL)
            g_string_append_c(text, ',');
    }
}

void json_text_append(GString *text, json_t *value, int depth)
{
    if (json_is_string(value)) {
        append_string(text, json_string_value(value));
    } else if (json_is_integer(value)) {
        g_string_append(text, text_decimal(json_integer_value(value), 0, false).text);
    } else if (json_is_null(value)) {
        g_string_append(text, "null");
    } else if (json_object_size(value) > 0) {
        json_text_append_members(g_string_append_c(text, '{'), value, depth);
        json_text_new_line(text, depth);
        g_string_append_c(text, '}');
    } else if (json_array_size(value) > 0) {
        for (size_t i = 0; i < json_array_size(value); i++) {
            json_text_new_line(g_string_append_c(text, i == 0 ? '[' : ','), depth + 1);
            json_text_append(text, json_array_get(value, i), depth + 1);
        }
        json_text_new_line(text, depth);
        g_string_append_c(text, ']');
    } else {
        append_by_jansson(text, value);
    }
}
/* NOLINTEND(misc-no-recursion) */
