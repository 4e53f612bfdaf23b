/* dump_input.h: a sliding view of a dump's text that knows its line numbers. */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

/* One row, or one statement other than an INSERT. Job scripts, the longest rows, are limited to 4 MiB by default. */
enum { DUMP_ITEM_LIMIT = 128 << 20 };

/* Fills up to `size` bytes and returns how many: 0 at the end, or -1 with `error` set. */
typedef gssize (*DumpRead)(void *context, char *buffer, size_t size, GError **error);

/* Start with only `read` and `context` set, and call dump_input_more(). */
typedef struct {
    DumpRead read;
    void *context;
    char *at, *end; /* the text in view that has not been consumed. `*end` is a NUL */
    bool exhausted; /* there is nothing after `end` */
    char *buffer;
    size_t capacity;
    uint64_t lines_before, bytes_before; /* of the text that has left the buffer */
} DumpInput;

void dump_input_clear(DumpInput *input);
/* Brings more text into view, at least doubling it unless the input ends. Moves `at` and `end`. */
bool dump_input_more(DumpInput *input, GError **error);
/* "line 12, byte 3456" for a position in the buffer. The caller frees the result. */
char *dump_input_place(const DumpInput *input, const char *position);
