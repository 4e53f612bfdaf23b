/* input.h: the bytes of a file, unpacked as they are read if it is gzip, bzip2, xz or zstd. */
#pragma once

#include "base/error.h"

typedef struct Input Input;

/* Opens a file, or standard input for "-". Its failures, now and later, name the file and have this `code`. */
Input *input_open(const char *path, ExitCode code, GError **error) G_GNUC_WARN_UNUSED_RESULT;
/* The same from where an open file stands. The descriptor is taken over, and closed on failure too. */
Input *input_open_descriptor(int descriptor, const char *name, ExitCode code, GError **error) G_GNUC_WARN_UNUSED_RESULT;
/* Accepts NULL. */
void input_close(Input *input);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Input, input_close)

/* Fills the buffer, or as much of it as the file has left. Returns the count: 0 at the end, or -1 with `error` set.
 * A checksum comes after the data that it covers, so only a read that returns 0 shows that the file was sound. */
gssize input_read(Input *input, void *buffer, size_t size, GError **error);
/* The path, or "standard input". */
const char *input_name(const Input *input);
/* How much of the file has been read, from 0 to 1; 0 for a pipe. Another thread may ask. */
double input_progress(const Input *input);
