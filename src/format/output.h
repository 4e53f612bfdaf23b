/* output.h: stdout, or a file that appears whole or not at all. Failures are ERROR_LEDGER. */
#pragma once

#include "base/error.h"
#include "format/text.h"

#include <stdio.h>

typedef struct Output Output;

/* `path` is NULL or "-" for stdout. A device or a FIFO is written in place; a link to a file stays a link. */
Output *output_open(const char *path, GError **error) G_GNUC_WARN_UNUSED_RESULT;
/* Writes need no checks of their own: output_finish() finds any that failed. */
FILE *output_stream(const Output *output);
/* Flushes, and puts the file in place. Call it once. */
bool output_finish(Output *output, GError **error) G_GNUC_WARN_UNUSED_RESULT;
/* Discards a file that was not finished. */
void output_free(Output *output);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Output, output_free)

/* Opens, writes and finishes. */
bool output_save(const char *path, const void *bytes, size_t length, GError **error) G_GNUC_WARN_UNUSED_RESULT;
