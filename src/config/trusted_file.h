/* trusted_file.h: opens a configuration that nobody asked for by name. It can name commands, so whoever can write it
 * could act as the caller. */
#pragma once

#include <glib.h>
#include <stdio.h>

/* The caller closes the result. It is an ERROR_INPUT unless the caller or root owns the file, and no one else can write
 * to it. */
FILE *trusted_file_open(const char *path, GError **error) G_GNUC_WARN_UNUSED_RESULT;
