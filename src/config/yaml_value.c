#include "config/yaml_file.h"

#include "base/duration.h"
#include "base/error.h"
#include "base/window.h"

#include <inttypes.h>
#include <string.h>

enum { KEY_WIDTH_LIMIT = 48 };

bool yaml_fail(const YamlValue *value, GError **error, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *message = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    if (value->column != NULL)
        return error_set(error, ERROR_INPUT, "%s:%zu: %s: %s", value->file, value->line, value->column, message);
    return error_set(error, ERROR_INPUT, "%s:%zu: %s", value->file, value->line, message);
}

int yaml_key_width(const YamlValue *value)
{
    return (int)MIN(strcspn(value->key, ":= \t\n"), KEY_WIDTH_LIMIT);
}

/* Levenshtein's distance without regard to case. `a_length` is at most KEY_WIDTH_LIMIT. */
static size_t edit_distance(const char *a, size_t a_length, const char *b)
{
    size_t row[KEY_WIDTH_LIMIT + 1];
    for (size_t i = 0; i <= a_length; i++)
        row[i] = i;
    for (; *b != '\0'; b++) {
        size_t diagonal = row[0]++;
        for (size_t i = 1; i <= a_length; i++) {
            size_t replaced = diagonal + (g_ascii_tolower(a[i - 1]) != g_ascii_tolower(*b) ? 1 : 0);
            diagonal = row[i];
            row[i] = MIN(replaced, MIN(row[i], row[i - 1]) + 1);
        }
    }
    return row[a_length];
}

bool yaml_key_is_near(const char *text, const char *key)
{
    return strlen(text) <= KEY_WIDTH_LIMIT && edit_distance(text, strlen(text), key) <= 2;
}

static const char *nearest_key(const char *key, size_t length, const char *const *known)
{
    const char *nearest = NULL;
    size_t least = length <= 3 ? 2 : 3;
    for (; *known != NULL; known++) {
        bool starts_alike = length > 3 && g_ascii_strncasecmp(key, *known, MIN(length, strlen(*known))) == 0;
        size_t distance = edit_distance(key, length, *known);
        if (starts_alike)
            distance = MIN(distance, 2);
        if (distance < least) {
            least = distance;
            nearest = *known;
        }
    }
    return nearest;
}

static bool unknown_key_fail(const YamlValue *entry, const char *const *known, GError **error)
{
    static const char *const secrets[] = {"password", "passwd", "pass", "storagepass", NULL};
    int width = yaml_key_width(entry);
    g_autofree char *lower = g_ascii_strdown(entry->key, width);
    if (g_strv_contains(secrets, lower))
        return yaml_fail(entry, error,
                         "unknown key '%s': a password does not belong in this file\nhint: put it in a file that only "
                         "this user can read, and name that file as 'password_file' under 'source'",
                         lower);
    if (entry->key[width] == ':' || entry->key[width] == '=')
        return yaml_fail(entry, error,
                         "unknown key that starts '%.*s%c'\nhint: write '%.*s: VALUE', with a colon and a space", width,
                         entry->key, entry->key[width], width, entry->key);
    const char *nearest = nearest_key(entry->key, (size_t)width, known);
    if (nearest != NULL)
        return yaml_fail(entry, error, "unknown key '%.*s'\nhint: did you mean '%s'?", width, entry->key, nearest);
    g_autofree char *all = g_strjoinv(", ", (char **)known);
    return yaml_fail(entry, error, "unknown key '%.*s'\nhint: check its indentation; the keys here are %s", width,
                     entry->key, all);
}

bool yaml_check_keys(const YamlValue *value, const char *const *known, GError **error)
{
    if (value == NULL)
        return true;
    if (value->kind != YAML_KIND_MAP) {
        g_autofree char *all = g_strjoinv(", ", (char **)known);
        return yaml_fail(value, error, "expected 'key: value' pairs%s%s\nhint: the keys here are %s",
                         value->key[0] != '\0' ? " under " : "", value->key, all);
    }
    for (size_t i = 0; i < value->count; i++) {
        if (!g_strv_contains(known, value->items[i]->key))
            return unknown_key_fail(value->items[i], known, error);
    }
    return true;
}

const YamlValue *yaml_get(const YamlValue *map, const char *key)
{
    for (size_t i = 0; map != NULL && map->kind == YAML_KIND_MAP && i < map->count; i++) {
        if (strcmp(map->items[i]->key, key) == 0)
            return map->items[i]->kind != YAML_KIND_NULL ? map->items[i] : NULL;
    }
    return NULL;
}

const YamlValue *yaml_require(const YamlValue *map, const char *key, GError **error)
{
    const YamlValue *value = yaml_get(map, key);
    if (value == NULL)
        yaml_fail(map, error, "'%s' is missing\nhint: add '%s: ...'", key, key);
    return value;
}

size_t yaml_length(const YamlValue *value)
{
    if (value == NULL)
        return 0;
    return value->kind == YAML_KIND_LIST ? value->count : 1;
}

const YamlValue *yaml_item(const YamlValue *value, size_t index)
{
    return value->kind == YAML_KIND_LIST ? value->items[index] : value;
}

bool yaml_read_text(const YamlValue *value, const char **text, GError **error)
{
    if (value == NULL)
        return true;
    if (value->kind == YAML_KIND_LIST || value->kind == YAML_KIND_MAP)
        return yaml_fail(value, error, "'%s' takes a single value here, not a %s", value->key,
                         value->kind == YAML_KIND_LIST ? "list" : "map");
    if (value->kind == YAML_KIND_NULL || value->text[0] == '\0')
        return yaml_fail(value, error, "'%s' has an empty value\nhint: fill it in or remove it", value->key);
    *text = value->text;
    return true;
}

bool yaml_read_string(const YamlValue *value, char **text, GError **error)
{
    const char *borrowed = NULL;
    if (!yaml_read_text(value, &borrowed, error))
        return false;
    if (borrowed != NULL) {
        g_free(*text);
        *text = g_strdup(borrowed);
    }
    return true;
}

static void path_resolve(const YamlValue *value, char **path)
{
    if (g_path_is_absolute(*path))
        return;
    g_autofree char *relative = *path;
    g_autofree char *folder = g_path_get_dirname(value->file);
    g_autofree char *working = g_get_current_dir();
    if (g_str_has_prefix(relative, "~/"))
        *path = g_build_filename(g_get_home_dir(), relative + 2, NULL);
    else if (g_path_is_absolute(folder))
        *path = g_build_filename(folder, relative, NULL);
    else
        *path = g_build_filename(working, strcmp(folder, ".") == 0 ? "" : folder, relative, NULL);
}

bool yaml_read_path(const YamlValue *value, char **path, GError **error)
{
    if (!yaml_read_string(value, path, error))
        return false;
    if (value != NULL)
        path_resolve(value, path);
    return true;
}

bool yaml_read_integer(const YamlValue *value, int64_t min, int64_t max, int64_t *number, GError **error)
{
    const char *text = NULL;
    if (!yaml_read_text(value, &text, error))
        return false;
    if (text == NULL || g_ascii_string_to_signed(text, 10, min, max, number, NULL))
        return true;
    return yaml_fail(value, error, "'%s' must be a whole number from %" PRId64 " to %" PRId64 ", not '%s'", value->key,
                     min, max, text);
}

bool yaml_read_bool(const YamlValue *value, bool *flag, GError **error)
{
    static const char *const yes[] = {"true", "yes", "on", NULL};
    static const char *const no[] = {"false", "no", "off", NULL};
    const char *text = NULL;
    if (!yaml_read_text(value, &text, error))
        return false;
    if (text == NULL)
        return true;
    g_autofree char *lower = g_ascii_strdown(text, -1);
    if (!g_strv_contains(yes, lower) && !g_strv_contains(no, lower))
        return yaml_fail(value, error, "'%s' must be true or false, not '%s'", value->key, text);
    *flag = g_strv_contains(yes, lower);
    return true;
}

bool yaml_read_duration(const YamlValue *value, int64_t min, int64_t *seconds, GError **error)
{
    const char *text = NULL;
    if (!yaml_read_text(value, &text, error))
        return false;
    if (text == NULL)
        return true;
    int64_t read = 0;
    if (!duration_parse(text, &read) || read < min)
        return yaml_fail(value, error,
                         "'%s' must be from %" PRId64 " to %d seconds, not '%s'\nhint: write a whole number of "
                         "seconds, or one with a unit, as in 15m, 12h or 30d",
                         value->key, min, G_MAXINT32, text);
    *seconds = read;
    return true;
}

bool yaml_read_command(const YamlValue *value, char ***argv, GError **error)
{
    if (value == NULL)
        return true;
    g_auto(GStrv) words = NULL;
    if (value->kind == YAML_KIND_LIST && value->count > 0) {
        words = g_new0(char *, value->count + 1);
        for (size_t i = 0; i < value->count; i++) {
            if (!yaml_read_string(value->items[i], &words[i], error))
                return false;
        }
    } else if (value->kind != YAML_KIND_TEXT || !g_shell_parse_argv(value->text, NULL, &words, NULL)) {
        return yaml_fail(value, error, "'%s' must be a program, or a list of a program and its arguments", value->key);
    }
    if (words[0] != NULL && strchr(words[0], '/') != NULL)
        path_resolve(value, &words[0]);
    g_strfreev(*argv);
    *argv = g_steal_pointer(&words);
    return true;
}

bool yaml_read_time(const YamlValue *value, const Calendar *calendar, int64_t *time, GError **error)
{
    const char *text = NULL;
    if (!yaml_read_text(value, &text, error))
        return false;
    g_autoptr(GError) cause = NULL;
    return text == NULL || calendar_parse_time(calendar, text, time, &cause) ||
           yaml_fail(value, error, "%s: %s", value->key, cause->message);
}

bool yaml_read_window(const YamlValue *map, const Calendar *calendar, Window *window, GError **error)
{
    if (!yaml_read_time(yaml_get(map, "from"), calendar, &window->from, error) ||
        !yaml_read_time(yaml_get(map, "to"), calendar, &window->to, error))
        return false;
    return window->from < window->to ||
           yaml_fail(map, error, "`to` is not after `from`\nhint: `to` is exclusive: give the day after the last");
}

bool yaml_read_timeout(const YamlValue *value, uint32_t otherwise, uint32_t *timeout, GError **error)
{
    int64_t seconds = otherwise;
    bool read = yaml_read_duration(value, 1, &seconds, error);
    *timeout = (uint32_t)seconds;
    return read;
}
