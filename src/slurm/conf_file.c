#include "slurm/conf_file.h"

#include "base/error.h"
#include "slurm/saved_text.h"

#include <stdlib.h>
#include <string.h>

static const char blanks[] = " \t\r";

typedef struct {
    ConfVisitor visit;
    void *context;
    const char *folder;
    char *cluster;         /* what %c stands for */
    GPtrArray *open_files; /* real paths, outermost first */
    size_t include_count;
} Reader;

const char *conf_line_get(const ConfLine *line, const char *key)
{
    for (size_t i = line->count; i-- > 0;) {
        if (g_ascii_strcasecmp(line->pairs[i].key, key) == 0)
            return line->pairs[i].value;
    }
    return NULL;
}

/* Appends a physical line without its comment and escapes, and says whether the next one continues it. As in Slurm,
 * '#' starts a comment even inside quotes. */
static bool line_append(GString *joined, const char *line)
{
    for (; *line != '\0' && *line != '#'; line++) {
        if (*line == '\\') {
            line++;
            char after_blanks = line[strspn(line, blanks)];
            if (after_blanks == '\0' || (after_blanks == '#' && *line != '#'))
                return true;
        }
        g_string_append_c(joined, *line);
    }
    return false;
}

/* Cuts `text` into pairs, and says whether they are all of it. */
static bool pairs_split(char *text, GArray *pairs)
{
    while (*(text += strspn(text, blanks)) != '\0') {
        char *key = text;
        while (g_ascii_isalnum(*text) || *text == '_' || *text == '.')
            text++;
        char *key_end = text;
        text += strspn(text, blanks);
        if (key_end == key || *text != '=')
            return false;
        *key_end = '\0';
        text++;
        text += strspn(text, blanks);
        bool quoted = *text == '"' && strchr(text + 1, '"') != NULL;
        ConfPair pair = {key, quoted ? ++text : text};
        g_array_append_val(pairs, pair);
        text += strcspn(text, quoted ? "\"" : blanks);
        if (*text != '\0')
            *text++ = '\0';
    }
    return true;
}

static bool pairs_visit(Reader *reader, ConfLine line, char *text, GError **error)
{
    g_autoptr(GArray) pairs = g_array_new(FALSE, FALSE, sizeof(ConfPair));
    line.has_excess = !pairs_split(text, pairs);
    line.pairs = (const ConfPair *)pairs->data;
    line.count = pairs->len;
    if (line.count == 0)
        return true;
    const char *cluster = conf_line_get(&line, "ClusterName");
    if (cluster != NULL) {
        g_free(reader->cluster);
        reader->cluster = g_ascii_strdown(cluster, -1);
    }
    return reader->visit(&line, reader->context, error);
}

/* The path on an Include line, else NULL. */
static const char *include_target(char *text)
{
    static const char word[] = "include";
    g_strstrip(text);
    if (g_ascii_strncasecmp(text, word, strlen(word)) != 0 || !g_ascii_isspace(text[strlen(word)]))
        return NULL;
    return g_strchug(text + strlen(word));
}

static char *include_path(const Reader *reader, const char *target, GError **error)
{
    g_auto(GStrv) parts = g_strsplit(target, "%c", -1);
    if (parts[1] != NULL && reader->cluster == NULL) {
        error_set(error, ERROR_INPUT, "an Include uses %%c before ClusterName is set");
        return NULL;
    }
    g_autofree char *named = g_strjoinv(reader->cluster, parts);
    g_autofree char *path = g_build_filename(g_path_is_absolute(named) ? "" : reader->folder, named, NULL);
    g_autofree char *real = realpath(path, NULL);
    if (real == NULL || !g_file_test(real, G_FILE_TEST_IS_REGULAR))
        error_set(error, ERROR_INPUT,
                  "cannot find the included file %s\nhint: put it there, or use the output of `scontrol show node` as "
                  "the inventory",
                  path);
    else if (g_ptr_array_find_with_equal_func(reader->open_files, real, g_str_equal, NULL))
        error_set(error, ERROR_INPUT, "%s includes itself\nhint: remove this Include", path);
    else if (reader->open_files->len == CONF_INCLUDE_DEPTH_LIMIT)
        error_set(error, ERROR_INPUT, "includes are nested more than %d deep", CONF_INCLUDE_DEPTH_LIMIT);
    else if (reader->include_count == CONF_INCLUDE_COUNT_LIMIT)
        error_set(error, ERROR_INPUT, "more than %d files are included", CONF_INCLUDE_COUNT_LIMIT);
    else
        return g_steal_pointer(&real);
    return NULL;
}

static bool text_visit(Reader *reader, const char *path, char *text, GError **error);

static bool include_visit(Reader *reader, ConfLine line, const char *target, GError **error)
{
    g_autofree char *path = include_path(reader, target, error);
    g_autofree char *text = path != NULL ? saved_text_read(path, error) : NULL;
    if (text == NULL) {
        g_prefix_error(error, "%s:%zu: ", line.file, line.number);
        return false;
    }
    reader->include_count++;
    g_ptr_array_add(reader->open_files, path);
    bool visited = text_visit(reader, path, text, error);
    g_ptr_array_remove(reader->open_files, path);
    return visited;
}

static bool text_visit(Reader *reader, const char *path, char *text, GError **error)
{
    g_autoptr(GString) joined = g_string_new("");
    size_t number = 0;
    for (const char *physical; (physical = saved_text_next_line(&text)) != NULL;) {
        ConfLine line = {.file = path, .number = ++number};
        g_string_truncate(joined, 0);
        while (line_append(joined, physical) && (physical = saved_text_next_line(&text)) != NULL)
            number++;
        const char *target = include_target(joined->str);
        if (target != NULL) {
            if (!include_visit(reader, line, target, error))
                return false;
        } else if (!pairs_visit(reader, line, joined->str, error)) {
            g_prefix_error(error, "%s:%zu: ", path, line.number);
            return false;
        }
    }
    return true;
}

bool conf_text_visit(const char *path, const char *text, ConfVisitor visit, void *context, GError **error)
{
    g_autofree char *folder = g_path_get_dirname(path);
    g_autofree char *copy = g_strdup(text);
    g_autoptr(GPtrArray) open_files = g_ptr_array_new();
    Reader reader = {.visit = visit, .context = context, .folder = folder, .open_files = open_files};
    bool visited = text_visit(&reader, path, copy, error);
    g_free(reader.cluster);
    return visited;
}
