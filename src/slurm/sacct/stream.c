#include "slurm/sacct/stream.h"

#include <string.h>

enum { BLOCK_BYTES = 256 << 10 };

bool stream_fail(const Stream *stream, size_t line, GError **error, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *message = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    g_autofree char *valid = g_utf8_make_valid(message, -1);
    return error_set(error, stream->code, "%s, line %zu: %s", stream->name, line, valid);
}

bool stream_fill(Stream *stream, GError **error)
{
    GString *buffer = g_string_erase(stream->buffer, 0, (gssize)stream->taken);
    size_t kept = buffer->len;
    stream->taken = 0;
    g_string_set_size(buffer, kept + BLOCK_BYTES);
    gssize count = stream->read(stream->context, buffer->str + kept, BLOCK_BYTES, error);
    g_string_set_size(buffer, kept + (size_t)MAX(count, 0));
    if (count <= 0)
        stream->read = NULL;
    if (memchr(buffer->str + kept, '\0', buffer->len - kept) != NULL)
        return error_set(error, stream->code, "%s is not text\nhint: save it as UTF-8, plain or compressed",
                         stream->name);
    return count >= 0;
}

static const char *find_newline(const Stream *stream)
{
    return memchr(stream->buffer->str + stream->taken, '\n', stream->buffer->len - stream->taken);
}

bool stream_peek_line(Stream *stream, const char **line, size_t *length, GError **error)
{
    static const char mark[] = "\xef\xbb\xbf";
    const char *end = NULL;
    while ((end = find_newline(stream)) == NULL && stream->read != NULL) {
        if (stream->buffer->len - stream->taken > STREAM_LINE_LIMIT)
            return stream_fail(stream, stream->line + 1, error, "the line is longer than %d MiB",
                               STREAM_LINE_LIMIT >> 20);
        if (!stream_fill(stream, error))
            return false;
    }
    const char *start = stream->buffer->str + stream->taken;
    *line = end == NULL && *start == '\0' ? NULL : start + (strncmp(start, mark, strlen(mark)) == 0 ? strlen(mark) : 0);
    *length = *line == NULL ? 0 : end != NULL ? (size_t)(end - *line) : strlen(*line);
    while (*length > 0 && (*line)[*length - 1] == '\r')
        (*length)--;
    return true;
}

void stream_take_line(Stream *stream)
{
    const char *end = find_newline(stream);
    stream->taken = end != NULL ? (size_t)(end - stream->buffer->str) + 1 : stream->buffer->len;
    stream->line++;
}
