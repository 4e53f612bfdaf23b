/* json_text.h: JSON values as indented text, for documents that are written a part at a time. */
#pragma once

#include <glib.h>
#include <jansson.h>

/* Starts a line at that depth, with two spaces for each level. */
void json_text_new_line(GString *text, int depth);
/* Appends `value`, which stands at `depth`. jansson can neither start at a depth, nor write this quickly. */
void json_text_append(GString *text, json_t *value, int depth);
/* The same for just the members of an object, without its braces. */
void json_text_append_members(GString *text, json_t *object, int depth);
