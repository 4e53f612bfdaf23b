#include "format/csv_file.h"

#include "base/error.h"

#include <csv.h>
#include <errno.h>
#include <string.h>

bool csv_looks_like_formula(const char *text)
{
    return text[0] != '\0' && strchr("=+-@\t\r", text[0]) != NULL;
}

void csv_append_text(GString *line, const char *text)
{
    bool quoted = strpbrk(text, ",;\t\"\r\n") != NULL;
    if (quoted)
        g_string_append_c(line, '"');
    if (csv_looks_like_formula(text))
        g_string_append_c(line, '\'');
    for (; *text != '\0'; text++) {
        if (*text == '"')
            g_string_append_c(line, '"');
        g_string_append_c(line, *text);
    }
    if (quoted)
        g_string_append_c(line, '"');
}

typedef struct {
    CsvVisitor visit;
    void *context;
    GStringChunk *texts;
    GPtrArray *fields;
    size_t records;
    bool stopped;
} Reader;

static void take_field(void *text, size_t length, void *context)
{
    Reader *reader = context;
    g_ptr_array_add(reader->fields, g_string_chunk_insert_len(reader->texts, length > 0 ? text : "", (gssize)length));
}

static void take_record(G_GNUC_UNUSED int terminator, void *context)
{
    Reader *reader = context;
    if (!reader->stopped)
        reader->stopped =
            !reader->visit((const char *const *)reader->fields->pdata, reader->fields->len, reader->context);
    reader->records++;
    g_ptr_array_set_size(reader->fields, 0);
    g_string_chunk_clear(reader->texts);
}

/* The library would trim the blanks around a field. */
static int is_never_blank(G_GNUC_UNUSED unsigned char byte)
{
    return 0;
}

static bool parse(FILE *file, Reader *reader)
{
    struct csv_parser parser;
    csv_init(&parser, CSV_STRICT | CSV_STRICT_FINI);
    csv_set_space_func(&parser, is_never_blank);
    char block[BUFSIZ];
    bool is_csv = true;
    for (size_t length; is_csv && !reader->stopped && (length = fread(block, 1, sizeof block, file)) > 0;)
        is_csv = csv_parse(&parser, block, length, take_field, take_record, reader) == length;
    is_csv = reader->stopped || (is_csv && csv_fini(&parser, take_field, take_record, reader) == 0);
    csv_free(&parser);
    return is_csv;
}

bool csv_file_read(const char *path, CsvVisitor visit, void *context, GError **error)
{
    FILE *file = fopen(path, "re");
    if (file == NULL)
        return error_set(error, ERROR_INPUT, "cannot read %s: %s", path, g_strerror(errno));
    g_autoptr(GStringChunk) texts = g_string_chunk_new(1000);
    g_autoptr(GPtrArray) fields = g_ptr_array_new();
    Reader reader = {.visit = visit, .context = context, .texts = texts, .fields = fields};
    bool is_csv = parse(file, &reader);
    bool is_read = !ferror(file);
    (void)fclose(file);
    if (!is_read)
        return error_set(error, ERROR_INPUT, "cannot read all of %s", path);
    return is_csv || error_set(error, ERROR_INPUT, "%s: row %zu has a quote out of place", path, reader.records + 1);
}
