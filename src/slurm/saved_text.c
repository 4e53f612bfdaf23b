#include "slurm/saved_text.h"

#include "base/input.h"

#include <string.h>

static bool input_read_text(Input *input, GString *text, GError **error)
{
    char block[1 << 16];
    gssize length = 0;
    while ((length = input_read(input, block, sizeof block, error)) > 0) {
        if (memchr(block, '\0', (size_t)length) != NULL)
            return error_set(error, ERROR_INPUT,
                             "%s is not text\nhint: save it as UTF-8, plain or with gzip, bzip2, xz or zstd",
                             input_name(input));
        g_string_append_len(text, block, length);
        if (text->len > (size_t)SAVED_TEXT_LIMIT_MIB << 20)
            return error_set(error, ERROR_INPUT, "%s has more than %d MiB of text\nhint: split it", input_name(input),
                             SAVED_TEXT_LIMIT_MIB);
    }
    return length == 0;
}

char *saved_text_read(const char *path, GError **error)
{
    g_autoptr(Input) input = input_open(path, ERROR_INPUT, error);
    GString *text = g_string_new("");
    bool read = input != NULL && input_read_text(input, text, error);
    /* Some spreadsheets for the Mac end lines with a carriage return alone. */
    if (read && strchr(text->str, '\n') == NULL)
        g_strdelimit(text->str, "\r", '\n');
    if (read)
        saved_text_tidy(text->str);
    return g_string_free(text, !read);
}

void saved_text_tidy(char *text)
{
    static const char mark[] = "\xef\xbb\xbf";
    const char *from = strncmp(text, mark, strlen(mark)) == 0 ? text + strlen(mark) : text;
    for (; *from != '\0'; from++) {
        if (from[0] != '\r' || (from[1] != '\n' && from[1] != '\0'))
            *text++ = *from;
    }
    *text = '\0';
}

char *saved_text_next_line(char **rest)
{
    return *rest == NULL || **rest == '\0' ? NULL : strsep(rest, "\n");
}
