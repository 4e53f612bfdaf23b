/* stream.h: a listing of any size, a block at a time. */
#pragma once

#include "base/error.h"

/* As input_read(). */
typedef gssize (*StreamRead)(void *context, void *buffer, size_t size, GError **error);

typedef struct {
    StreamRead read; /* NULL once all has been read */
    void *context;
    const char *name; /* for messages */
    ExitCode code;    /* of its failures */
    GString *buffer;
    size_t taken; /* the bytes of `buffer` that have been used */
    size_t line;  /* how many lines they and the earlier blocks end */
} Stream;

enum { STREAM_LINE_LIMIT = 8 << 20 };

/* Appends a block to the buffer, after dropping what was taken. At the end it sets `read` to NULL. */
bool stream_fill(Stream *stream, GError **error);
/* Finds the next line, without its end or a byte order mark, and leaves it in the stream. It lasts until the next call.
 * `*line` is NULL at the end. */
bool stream_peek_line(Stream *stream, const char **line, size_t *length, GError **error);
/* Moves past the line that was found. */
void stream_take_line(Stream *stream);
/* Sets `error` to "NAME, line N: message" and returns false. */
bool stream_fail(const Stream *stream, size_t line, GError **error, const char *format, ...) G_GNUC_PRINTF(4, 5);
