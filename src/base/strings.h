/* strings.h: names, lists of text, and small files. */
#pragma once

#include <glib.h>
#include <stdio.h>

/* In lower case, as Slurm stores the names of accounts. NULL for NULL. */
const char *intern_lower(const char *name);
/* For a table of names in which letter case makes no difference. */
guint caseless_hash(const void *name);
gboolean caseless_equal(const void *a, const void *b);

/* Appends new text to a list that owns its elements. */
void strings_add(GPtrArray *strings, const char *format, ...) G_GNUC_PRINTF(2, 3);
/* Orders pointers to text by their bytes. */
int strings_compare(const void *a, const void *b);
/* The words of two lists that end with NULL, as one. The caller frees it with g_strfreev(). */
char **strings_join(const char *const *first, const char *const *second);

/* Up to `limit` bytes from the start of a file. The caller owns the result. NULL, with errno set, on failure. */
GString *file_read_start(const char *path, size_t limit);
/* The same for a file that is open already. */
GString *file_read_and_close(FILE *file, size_t limit);
