/* temporary_file.h: a file in TMPDIR that has no name, and so goes when it is closed. Failures are ERROR_SOURCE. */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stdio.h>

/* Open for writing and reading. Without `error`, a failure leaves its cause in errno. */
FILE *temporary_file_open(GError **error);
/* Sets `error` from errno, and returns false. */
bool temporary_file_fail(GError **error);
