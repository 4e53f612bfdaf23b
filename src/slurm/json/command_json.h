/* command_json.h: the JSON that scontrol, squeue, sinfo and slurmrestd print: an object with one long list in it.
 * Failures are ERROR_INPUT. */
#pragma once

#include <glib.h>
#include <jansson.h>
#include <stdbool.h>

/* Whether the text is such JSON. A prompt, a title or HTTP headers may stand above it. */
bool command_json_is_in(const char *text);

/* `list` is the name of the list, and `line` is where the element starts. Returns false, with `error` set, to stop. */
typedef bool (*JsonElementVisitor)(const char *list, const json_t *element, size_t line, void *context, GError **error);

typedef struct {
    const char *name;         /* of the file or command, for messages */
    const char *const *lists; /* the names that the list may have; ends with NULL */
    const char *hint;         /* the commands that print it */
    JsonElementVisitor visit;
    void *context;
} JsonListReader;

/* Visits the elements, of which only one is in memory at a time. A log of several objects is read whole. Fails if an
 * object has no such list, or has errors from Slurm, since its list may then be incomplete. */
bool command_json_read(const JsonListReader *reader, const char *text, GError **error);

/* A whole number from 0 to `limit`, plain or as {"set": true, "number": 5}; else 0. */
int64_t json_whole_number(const json_t *value, int64_t limit);
/* Whether a state, which is a word in older releases and a list in newer ones, has that word in any case. */
bool json_state_has(const json_t *state, const char *word);
