#include "source/dump/dump_input.h"

#include "base/error.h"

#include <inttypes.h>
#include <string.h>

enum { FIRST_CAPACITY = 256 << 10 };

static uint64_t lines_count(const char *text, const char *end)
{
    uint64_t lines = 0;
    for (; text < end && (text = memchr(text, '\n', (size_t)(end - text))) != NULL; text++)
        lines++;
    return lines;
}

void dump_input_clear(DumpInput *input)
{
    g_clear_pointer(&input->buffer, g_free);
}

bool dump_input_more(DumpInput *input, GError **error)
{
    size_t kept = (size_t)(input->end - input->at);
    if (kept >= DUMP_ITEM_LIMIT)
        return error_set(error, ERROR_SOURCE, "a row or statement is longer than %d MiB", DUMP_ITEM_LIMIT >> 20);
    if (input->buffer != NULL) {
        input->lines_before += lines_count(input->buffer, input->at);
        input->bytes_before += (size_t)(input->at - input->buffer);
        memmove(input->buffer, input->at, kept);
    }
    if (input->buffer == NULL || input->capacity <= 2 * kept) {
        input->capacity = CLAMP(2 * kept, FIRST_CAPACITY, DUMP_ITEM_LIMIT);
        input->buffer = g_realloc(input->buffer, input->capacity + 1);
    }
    size_t length = kept;
    gssize count = 0;
    do {
        count = input->read(input->context, input->buffer + length, input->capacity - length, error);
        length += (size_t)MAX(count, 0);
    } while (count > 0 && length < MIN(2 * kept, input->capacity));
    input->at = input->buffer;
    input->end = input->buffer + length;
    *input->end = '\0';
    input->exhausted = count == 0;
    return count >= 0;
}

char *dump_input_place(const DumpInput *input, const char *position)
{
    return g_strdup_printf("line %" PRIu64 ", byte %" PRIu64,
                           input->lines_before + lines_count(input->buffer, position) + 1,
                           input->bytes_before + (size_t)(position - input->buffer));
}
