/* yaml_file.h: a YAML file as a tree whose values know their place. Failures are ERROR_INPUT and start "FILE:LINE: ".
 *
 * The yaml_read_*() functions accept NULL, which yaml_get() gives for a key that is absent or has no value. They
 * then succeed and leave the result alone, so a caller sets its default first. */
#pragma once

#include "base/calendar.h"

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

typedef enum { YAML_KIND_NULL, YAML_KIND_TEXT, YAML_KIND_LIST, YAML_KIND_MAP } YamlKind;

/* Lives as long as its YamlFile. Aliases and `<<` merges are already resolved, and a map's keys are unique. */
typedef struct YamlValue {
    YamlKind kind;
    const char *file;
    size_t line;
    const char *key;          /* its key; for an item of a list, the list's; "" for the root */
    const char *text;         /* YAML_KIND_TEXT: any scalar, as written; else NULL */
    struct YamlValue **items; /* YAML_KIND_LIST and YAML_KIND_MAP, in the file's order */
    size_t count;
    const char *column; /* for a spreadsheet's cell, its column as messages name it; else NULL */
} YamlValue;

typedef struct {
    const YamlValue *root; /* never NULL; an empty file is an empty map */
    const char *path;
    const char *digest; /* the SHA-256 of the text, in hex */
    GPtrArray *blocks;  /* every allocation of the tree */
} YamlFile;

/* The caller owns the result. `path` only names the text in messages and anchors relative paths. */
YamlFile *yaml_file_parse(const char *path, const char *text, size_t length, GError **error) G_GNUC_WARN_UNUSED_RESULT;
YamlFile *yaml_file_load(const char *path, GError **error) G_GNUC_WARN_UNUSED_RESULT;
/* Refuses a file that someone else controls: see trusted_file.h. */
YamlFile *yaml_file_load_trusted(const char *path, GError **error) G_GNUC_WARN_UNUSED_RESULT;
void yaml_file_free(YamlFile *yaml);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(YamlFile, yaml_file_free)

/* For a reader of another format that builds the same tree. It must set `root`. */
YamlFile *yaml_file_new(const char *path, const char *text, size_t length);
/* Hands `block` to the file, which frees it, and returns it. */
void *yaml_file_keep(YamlFile *yaml, void *block);
YamlValue *yaml_value_new(YamlFile *yaml, YamlValue value);
/* Makes `items` those of a list or map, and frees the array. */
void yaml_value_take_items(YamlFile *yaml, YamlValue *value, GPtrArray *items);

/* Sets `error` to "FILE:LINE: message", with a cell's column before the message, and returns false. */
bool yaml_fail(const YamlValue *value, GError **error, const char *format, ...) G_GNUC_PRINTF(3, 4);
/* How much of its key a message may quote. A mistyped `{password:secret}` puts the secret into the key. */
int yaml_key_width(const YamlValue *value);

/* Checks that `value` is a map with no keys but `known`, which ends with NULL. Suggests the nearest one. */
bool yaml_check_keys(const YamlValue *value, const char *const *known, GError **error);
/* Whether at most two slips of the keyboard turn `key` into `text`. */
bool yaml_key_is_near(const char *text, const char *key);
/* NULL if `map` is NULL, lacks the key or gives it no value. */
const YamlValue *yaml_get(const YamlValue *map, const char *key);
/* As yaml_get(), but NULL sets `error`. */
const YamlValue *yaml_require(const YamlValue *map, const char *key, GError **error);

/* A list's items. Anything else counts as a list of itself, and NULL as an empty one. */
size_t yaml_length(const YamlValue *value);
const YamlValue *yaml_item(const YamlValue *value, size_t index);

/* Text that is not empty. `*text` is borrowed from the YamlFile. */
bool yaml_read_text(const YamlValue *value, const char **text, GError **error);
/* The same as a copy, which replaces `*text` and which the caller frees. */
bool yaml_read_string(const YamlValue *value, char **text, GError **error);
/* Likewise, made absolute from the file's folder. */
bool yaml_read_path(const YamlValue *value, char **path, GError **error);
bool yaml_read_integer(const YamlValue *value, int64_t min, int64_t max, int64_t *number, GError **error);
bool yaml_read_bool(const YamlValue *value, bool *flag, GError **error);
/* Seconds, written as a number with an optional unit: 90, 90s, 15m, 12h or 30d. */
bool yaml_read_duration(const YamlValue *value, int64_t min, int64_t *seconds, GError **error);
/* A duration of at least a second, or `otherwise` if there is no value. */
bool yaml_read_timeout(const YamlValue *value, uint32_t otherwise, uint32_t *timeout, GError **error);
/* A list of words, or text that is split at spaces outside quotes. Replaces `*argv`, which the caller frees. */
bool yaml_read_command(const YamlValue *value, char ***argv, GError **error);
/* The keys `from` and `to` of `map`. */
bool yaml_read_window(const YamlValue *map, const Calendar *calendar, Window *window, GError **error);
bool yaml_read_time(const YamlValue *value, const Calendar *calendar, int64_t *time, GError **error);
