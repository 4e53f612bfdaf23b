#include "slurm/saved_text.h"

#include "base/error.h"

#include <errno.h>
#include <string.h>
#include <unistd.h>
#include <zlib.h>

static bool stream_read(gzFile stream, const char *name, GString *text, GError **error)
{
    char block[1 << 16];
    for (int length; (length = gzread(stream, block, sizeof block)) > 0;) {
        if (memchr(block, '\0', (size_t)length) != NULL)
            return error_set(error, ERROR_INPUT, "%s is not text\nhint: save it as UTF-8, plain or with gzip", name);
        g_string_append_len(text, block, length);
        if (text->len > (size_t)SAVED_TEXT_LIMIT_MIB << 20)
            return error_set(error, ERROR_INPUT, "%s has more than %d MiB of text\nhint: split it", name,
                             SAVED_TEXT_LIMIT_MIB);
    }
    int code = Z_OK;
    gzerror(stream, &code);
    return code == Z_OK || error_set(error, ERROR_INPUT, "cannot read %s: %s", name,
                                     code == Z_ERRNO ? g_strerror(errno) : "its gzip data is damaged or cut short");
}

char *saved_text_read(const char *path, GError **error)
{
    bool is_stdin = strcmp(path, "-") == 0;
    const char *name = is_stdin ? "standard input" : path;
    gzFile stream = is_stdin ? gzdopen(dup(STDIN_FILENO), "rb") : gzopen(path, "rbe");
    if (stream == NULL) {
        error_set(error, ERROR_INPUT, "cannot read %s: %s", name, g_strerror(errno));
        return NULL;
    }
    GString *text = g_string_new("");
    bool read = stream_read(stream, name, text, error);
    gzclose(stream);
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
