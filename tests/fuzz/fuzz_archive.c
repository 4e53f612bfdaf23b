#include "fuzz/fuzz.h"
#include "slurm/archive_reader.h"

#include <string.h>

typedef struct {
    FuzzStream stream;
    size_t width;
    uint32_t records;
} Input;

static bool record_visit(void *context, const char *const *values, GError **error)
{
    (void)error;
    Input *input = context;
    for (size_t i = 0; i < input->width; i++)
        g_assert(values[i] == NULL || strlen(values[i]) < ARCHIVE_VALUE_LIMIT);
    input->records++;
    return true;
}

static bool read_archive(Input input, bool wants_values)
{
    g_autoptr(ArchiveReader) reader = archive_reader_new(fuzz_stream_read, &input.stream);
    g_autoptr(GError) error = NULL;
    ArchiveHeader header;
    bool is_whole = archive_read_header(reader, &header, &error);
    fuzz_check_outcome(is_whole, error);
    if (!is_whole || header.release == 0 || header.kind >= ARCHIVE_NOT_NEEDED)
        return false;
    g_assert(header.grain < GRAIN_COUNT && g_utf8_validate(header.cluster, -1, NULL));

    g_autoptr(GPtrArray) columns = archive_columns(header.kind, header.release);
    ArchiveVisitor visitor = {columns, .visit = record_visit, .context = &input};
    for (input.width = 0; input.width < columns->len; input.width++)
        visitor.wanted[input.width] = wants_values;
    is_whole = archive_read_records(reader, header.count, &visitor, &error);
    fuzz_check_outcome(is_whole, error);
    g_assert(!is_whole || (input.records == header.count && input.stream.size == 0));
    return is_whole;
}

/* A damaged file adds nothing only if the pass that checks it agrees with the pass that reads it. */
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    bool is_checked = read_archive((Input){.stream = {data, size, size}}, false);
    g_assert(is_checked == read_archive((Input){.stream = {data, size, size % 13 + 1}}, true));
    return 0;
}
