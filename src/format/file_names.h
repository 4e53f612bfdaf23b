/* file_names.h: names for the files of one folder, made from ids that can hold any text. */
#pragma once

#include <glib.h>

/* A name without an extension for each of `ids`, which differ from one another. An id that is safe on Linux, macOS and
 * Windows is its own name. Any other gets a safe spelling and a hash, as do ids that differ only in case, and
 * `reserved`, which is in lower case. The caller owns the array. */
GPtrArray *file_names_for(const GPtrArray *ids, const char *reserved);
