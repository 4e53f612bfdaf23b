#include "slurm/json/command_json.h"

#include "base/error.h"

#include <string.h>

typedef struct {
    const JsonListReader *reader;
    const char *at, *end;
    size_t line;
    GError **error;
} Cursor;

static const char blanks[] = " \t\r\n";

static bool starts_record(const char *line)
{
    return g_str_has_prefix(line, "JobId=") || g_str_has_prefix(line, "NodeName=");
}

/* The next line that starts an object or one of scontrol's text records, or else the end. Users can put lines of JSON
 * into a record, so the search must not go past one. */
static const char *start_find(const char *line)
{
    for (; *line != '\0'; line += *line == '\n') {
        line += strspn(line, " \t");
        if (starts_record(line) || (line[0] == '{' && line[1 + strspn(line + 1, blanks)] == '"'))
            break;
        line = strchrnul(line, '\n');
    }
    return line;
}

bool command_json_is_in(const char *text)
{
    return *start_find(text) == '{';
}

static void move_to(Cursor *cursor, const char *place)
{
    for (; cursor->at < place; cursor->at++)
        cursor->line += *cursor->at == '\n';
}

static bool mark_take(Cursor *cursor, char mark)
{
    move_to(cursor, cursor->at + strspn(cursor->at, blanks));
    bool is_there = *cursor->at == mark;
    if (is_there)
        move_to(cursor, cursor->at + 1 + strspn(cursor->at + 1, blanks));
    return is_there;
}

static bool refuse(const Cursor *cursor, const char *fault)
{
    return error_set(cursor->error, ERROR_INPUT, "%s:%zu: %s\nhint: %s", cursor->reader->name, cursor->line, fault,
                     cursor->reader->hint);
}

static bool refuse_syntax(const Cursor *cursor)
{
    return refuse(cursor, cursor->at == cursor->end ? "the JSON is cut short" : "the JSON is malformed");
}

/* Numbers are read as reals, because Slurm prints some that do not fit a signed integer. The caller owns the value. */
static json_t *value_take(Cursor *cursor)
{
    json_error_t fault;
    json_t *value =
        json_loadb(cursor->at, (size_t)(cursor->end - cursor->at),
                   JSON_DECODE_ANY | JSON_DISABLE_EOF_CHECK | JSON_DECODE_INT_AS_REAL | JSON_ALLOW_NUL, &fault);
    move_to(cursor, cursor->at + fault.position);
    if (value == NULL)
        refuse_syntax(cursor);
    return value;
}

/* From just after the bracket. */
static bool list_read(Cursor *cursor, const char *list)
{
    const JsonListReader *reader = cursor->reader;
    if (mark_take(cursor, ']'))
        return true;
    do {
        size_t line = cursor->line;
        json_auto_t *element = value_take(cursor);
        if (element == NULL)
            return false;
        if (!reader->visit(list, element, line, reader->context, cursor->error)) {
            g_prefix_error(cursor->error, "%s:%zu: ", reader->name, line);
            return false;
        }
    } while (mark_take(cursor, ','));
    return mark_take(cursor, ']') || refuse_syntax(cursor);
}

static bool errors_check(const Cursor *cursor, const json_t *errors)
{
    const json_t *first = json_array_get(errors, 0);
    const char *words = json_string_value(json_object_get(first, "description"));
    if (words == NULL || words[0] == '\0')
        words = json_string_value(json_object_get(first, "error"));
    g_autofree char *start = g_strndup(words != NULL ? words : "", 200);
    g_autofree char *quoted = g_strescape(start, NULL);
    return first == NULL || error_set(cursor->error, ERROR_INPUT,
                                      "%s holds an error from Slurm: '%s'\nhint: mend that, and save it again",
                                      cursor->reader->name, quoted);
}

static bool member_read(Cursor *cursor, bool *has_list)
{
    json_auto_t *key = value_take(cursor);
    const char *name = json_string_value(key);
    if (key == NULL)
        return false;
    if (name == NULL || !mark_take(cursor, ':'))
        return refuse_syntax(cursor);
    if (g_strv_contains(cursor->reader->lists, name) && mark_take(cursor, '[')) {
        *has_list = true;
        return list_read(cursor, name);
    }
    json_auto_t *value = value_take(cursor);
    return value != NULL && (strcmp(name, "errors") != 0 || errors_check(cursor, value));
}

static bool object_read(Cursor *cursor)
{
    bool has_list = false;
    Cursor start = *cursor;
    if (!mark_take(cursor, '{'))
        return refuse(cursor, "scontrol's text follows JSON; give each a file of its own");
    do {
        if (!member_read(cursor, &has_list))
            return false;
    } while (mark_take(cursor, ','));
    if (!mark_take(cursor, '}'))
        return refuse_syntax(cursor);
    g_autofree char *fault = g_strdup_printf("the JSON has no list of %s", cursor->reader->lists[0]);
    return has_list || refuse(&start, fault);
}

bool command_json_read(const JsonListReader *reader, const char *text, GError **error)
{
    /* Slurm copies a job's name byte for byte, and one that is not UTF-8 must not spoil the rest. */
    g_autofree char *mended = g_utf8_validate(text, -1, NULL) ? NULL : g_utf8_make_valid(text, -1);
    text = mended != NULL ? mended : text;
    Cursor cursor = {reader, text, text + strlen(text), 1, error};
    for (move_to(&cursor, start_find(text)); cursor.at < cursor.end; move_to(&cursor, start_find(cursor.at))) {
        if (!object_read(&cursor))
            return false;
    }
    return true;
}

int64_t json_whole_number(const json_t *value, int64_t limit)
{
    if (json_is_true(json_object_get(value, "set")))
        value = json_object_get(value, "number");
    double number = json_number_value(value);
    return number >= 0 && number <= (double)limit && number == (double)(int64_t)number ? (int64_t)number : 0;
}

static bool is_word(const json_t *value, const char *word)
{
    return json_is_string(value) && g_ascii_strcasecmp(json_string_value(value), word) == 0;
}

bool json_state_has(const json_t *state, const char *word)
{
    for (size_t i = 0; i < json_array_size(state); i++) {
        if (is_word(json_array_get(state, i), word))
            return true;
    }
    return is_word(state, word);
}
