#include "fuzz/fuzz.h"
#include "source/dump/dump_parser.h"

#include <string.h>

typedef struct {
    FuzzStream stream;
    size_t width;
} Input;

static bool table_visit(void *context, const char *database, const char *table, const GPtrArray *columns,
                        GError **error)
{
    (void)database, (void)table, (void)error;
    ((Input *)context)->width = columns->len;
    return true;
}

static bool insert_visit(void *context, const char *database, const char *table, const GPtrArray *columns,
                         size_t *width, GError **error)
{
    (void)database, (void)table;
    Input *input = context;
    input->width = columns != NULL ? columns->len : input->width;
    *width = input->width;
    return *width > 0 || error_set(error, ERROR_SOURCE, "no columns");
}

static bool row_visit(void *context, const DumpValue *values, GError **error)
{
    (void)error;
    for (size_t i = 0; i < ((Input *)context)->width; i++) {
        size_t written = (size_t)(values[i].end - values[i].text);
        const char *text = dump_value_text(&values[i]);
        g_assert(text == NULL || strlen(text) <= written);
    }
    return true;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    Input input = {.stream = {data, size, size % 2 == 0 ? size : size % 13 + 1}};
    DumpVisitor visitor = {table_visit, insert_visit, row_visit, &input};
    bool has_ending = false;
    g_autoptr(GError) error = NULL;
    bool read = dump_parse(fuzz_stream_read, &input.stream, &visitor, &has_ending, &error);
    fuzz_check_outcome(read, error);
    return 0;
}
