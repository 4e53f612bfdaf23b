/* document.h: a YAML file as a tree whose values know their place. Failures are ERROR_INPUT and start "FILE:LINE: ".
 *
 * The value_read_*() functions accept NULL, which value_get() gives for a key that is absent or has no value. They
 * then succeed and leave the result alone, so a caller sets its default first. */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

typedef struct Document Document;

typedef enum { VALUE_NULL, VALUE_TEXT, VALUE_LIST, VALUE_MAP } ValueKind;

/* Lives as long as its document. Aliases and `<<` merges are already resolved, and a map's keys are unique. */
typedef struct Value {
    ValueKind kind;
    const char *file;
    size_t line;
    const char *key;      /* its key; for an item of a list, the list's; "" for the root */
    const char *text;     /* VALUE_TEXT: any scalar, as written; else NULL */
    struct Value **items; /* VALUE_LIST and VALUE_MAP, in the file's order */
    size_t count;
} Value;

/* The caller owns the result. `path` only names the text in messages and anchors relative paths. */
Document *document_parse(const char *path, const char *text, size_t length, GError **error) G_GNUC_WARN_UNUSED_RESULT;
Document *document_load(const char *path, GError **error) G_GNUC_WARN_UNUSED_RESULT;
void document_free(Document *document);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Document, document_free)

/* Never NULL; an empty file is an empty map. */
const Value *document_root(const Document *document);
/* The SHA-256 of the text, in hex. */
const char *document_digest(const Document *document);

/* Sets `error` to "FILE:LINE: message" and returns false. */
bool value_fail(const Value *value, GError **error, const char *format, ...) G_GNUC_PRINTF(3, 4);
/* How much of its key a message may quote. In `{password:secret}`, with no space, all of that is the key. */
int value_key_width(const Value *value);

/* Checks that `value` is a map with no keys but `known`, which ends with NULL. Suggests the nearest one. */
bool value_check_keys(const Value *value, const char *const *known, GError **error);
/* NULL if `map` is NULL, lacks the key or gives it no value. */
const Value *value_get(const Value *map, const char *key);
/* As value_get(), but NULL sets `error`. */
const Value *value_require(const Value *map, const char *key, GError **error);

/* A list's items. Anything else counts as a list of itself, and NULL as an empty one. */
size_t value_length(const Value *value);
const Value *value_item(const Value *value, size_t index);

/* Text that is not empty. `*text` is borrowed from the document. */
bool value_read_text(const Value *value, const char **text, GError **error);
/* The same as a copy, which replaces `*text` and which the caller frees. */
bool value_read_string(const Value *value, char **text, GError **error);
/* Likewise, made absolute from the file's folder. */
bool value_read_path(const Value *value, char **path, GError **error);
bool value_read_integer(const Value *value, int64_t min, int64_t max, int64_t *number, GError **error);
bool value_read_bool(const Value *value, bool *flag, GError **error);
/* Seconds, written as a number with an optional unit: 90, 90s, 15m, 12h or 30d. */
bool value_read_duration(const Value *value, int64_t min, int64_t *seconds, GError **error);
/* A list of words, or text that is split at spaces outside quotes. Replaces `*argv`, which the caller frees. */
bool value_read_command(const Value *value, char ***argv, GError **error);
