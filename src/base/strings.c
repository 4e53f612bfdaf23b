#include "base/strings.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>

const char *intern_lower(const char *name)
{
    g_autofree char *lower = name != NULL ? g_utf8_strdown(name, -1) : NULL;
    return g_intern_string(lower);
}

guint caseless_hash(const void *name)
{
    guint hash = 0;
    for (const char *c = name; *c != '\0'; c++)
        hash = hash * 31 + (guchar)g_ascii_tolower(*c);
    return hash;
}

gboolean caseless_equal(const void *a, const void *b)
{
    return g_ascii_strcasecmp(a, b) == 0;
}

void strings_add(GPtrArray *strings, const char *format, ...)
{
    va_list values;
    va_start(values, format);
    g_ptr_array_add(strings, g_strdup_vprintf(format, values));
    va_end(values);
}

int strings_compare(const void *a, const void *b)
{
    return strcmp(*(const char *const *)a, *(const char *const *)b);
}

char **strings_join(const char *const *first, const char *const *second)
{
    guint count = g_strv_length((char **)first);
    char **words = g_new0(char *, count + g_strv_length((char **)second) + 1);
    for (guint i = 0; i < count || second[i - count] != NULL; i++)
        words[i] = g_strdup(i < count ? first[i] : second[i - count]);
    return words;
}

GString *file_read_start(const char *path, size_t limit)
{
    FILE *file = fopen(path, "rbe");
    return file != NULL ? file_read_and_close(file, limit) : NULL;
}

GString *file_read_and_close(FILE *file, size_t limit)
{
    GString *text = g_string_sized_new(limit);
    g_string_set_size(text, fread(text->str, 1, limit, file));
    int failure = ferror(file) ? errno : 0;
    (void)fclose(file);
    if (failure != 0)
        g_string_free(g_steal_pointer(&text), TRUE);
    errno = failure;
    return text;
}
