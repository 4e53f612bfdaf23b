/* json_stream.h: walks JSON of any size, and hands jansson one small value at a time. A job has some 12 KB, of which a
 * tenth is of use, so the members that nobody asks for are only scanned for their end. */
#pragma once

#include "slurm/sacct/stream.h"

#include <jansson.h>

enum { JSON_DEPTH_LIMIT = 64, JSON_VALUE_LIMIT = 16 << 20 };

typedef struct {
    Stream *stream;
    GHashTable *wanted; /* the keys, at any depth, of the members to keep */
    GString *kept;
    GError *failure; /* the first; after it the stream seems to have ended */
} JsonStream;

/* The next byte that is not white space, which stays in the stream. 0 at the end. */
char json_stream_peek(JsonStream *json);
/* Takes that byte if it is `wanted`. */
bool json_stream_take(JsonStream *json, char wanted);
/* Likewise, but anything else is a failure. */
bool json_stream_expect(JsonStream *json, char wanted);
/* The next value, less the members that are not wanted. NULL on failure. The caller owns it. */
json_t *json_stream_value(JsonStream *json);
