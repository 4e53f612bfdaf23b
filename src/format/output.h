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

/* Many files for one folder. None appears until all are written, and they reach the disk together, which is quicker. */
typedef struct OutputFolder OutputFolder;

/* Makes the folder, and those above it, if need be. */
OutputFolder *output_folder_open(const char *path, GError **error) G_GNUC_WARN_UNUSED_RESULT;
/* The path to give output_open() for the file of that name. The caller frees it. */
char *output_folder_add(OutputFolder *folder, const char *name);
/* Puts the files in place, in the order in which they were added. They replace those of the same names. */
bool output_folder_finish(OutputFolder *folder, GError **error) G_GNUC_WARN_UNUSED_RESULT;
/* Discards the files that are not in place. */
void output_folder_free(OutputFolder *folder);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(OutputFolder, output_folder_free)
