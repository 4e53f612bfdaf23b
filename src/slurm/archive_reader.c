#include "slurm/archive_reader.h"

#include "base/error.h"
#include "base/strings.h"

#include <inttypes.h>
#include <string.h>

enum { BUFFER_SIZE = 1 << 16, LENGTH_BYTES = 4, CLUSTER_NAME_LIMIT = 256 };
#define NO_VALUE SIZE_MAX

struct ArchiveReader {
    ArchiveInput input;
    void *context;
    GError *failure; /* of the input */
    GString *values; /* of the current record, one after the other */
    const char *next, *end;
    char buffer[BUFFER_SIZE];
};

ArchiveReader *archive_reader_new(ArchiveInput input, void *context)
{
    ArchiveReader *reader = g_new0(ArchiveReader, 1);
    reader->input = input;
    reader->context = context;
    reader->values = g_string_new("");
    reader->next = reader->end = reader->buffer;
    return reader;
}

void archive_reader_free(ArchiveReader *reader)
{
    g_clear_error(&reader->failure);
    g_string_free(reader->values, TRUE);
    g_free(reader);
}

static bool refill(ArchiveReader *reader, size_t needed)
{
    size_t held = (size_t)(reader->end - reader->next);
    memmove(reader->buffer, reader->next, held);
    for (gssize more = 1; held < needed && more > 0 && reader->failure == NULL; held += (size_t)MAX(more, 0))
        more = reader->input(reader->context, reader->buffer + held, BUFFER_SIZE - held, &reader->failure);
    reader->next = reader->buffer;
    reader->end = reader->buffer + held;
    return held >= needed;
}

static inline bool has_bytes(ArchiveReader *reader, size_t needed)
{
    return (size_t)(reader->end - reader->next) >= needed || refill(reader, needed);
}

static bool take_number(ArchiveReader *reader, size_t size, uint64_t *number)
{
    if (!has_bytes(reader, size))
        return false;
    for (*number = 0; size > 0; size--)
        *number = *number << 8 | (guchar)*reader->next++;
    return true;
}

typedef enum { STRING_WHOLE, STRING_CUT_SHORT, STRING_MALFORMED } StringState;

/* A string is its length, and then that many bytes, of which the last is zero. NULL has the length 0. If it is wanted,
 * `offset` is where it starts in `values`. */
static inline StringState take_string(ArchiveReader *reader, bool is_wanted, size_t *offset)
{
    uint32_t length = 0;
    if (!has_bytes(reader, LENGTH_BYTES))
        return STRING_CUT_SHORT;
    memcpy(&length, reader->next, LENGTH_BYTES);
    reader->next += LENGTH_BYTES;
    *offset = length > 0 && is_wanted ? reader->values->len : NO_VALUE;
    if (length == 0)
        return STRING_WHOLE;

    for (size_t left = GUINT32_FROM_BE(length); left > 0;) {
        if (!has_bytes(reader, 1))
            return STRING_CUT_SHORT;
        size_t part = MIN(left, (size_t)(reader->end - reader->next));
        if (is_wanted)
            g_string_append_len(reader->values, reader->next,
                                (gssize)MIN(part, ARCHIVE_VALUE_LIMIT - (reader->values->len - *offset)));
        reader->next += part;
        left -= part;
    }
    if (is_wanted)
        reader->values->str[reader->values->len - 1] = '\0';
    return reader->next[-1] == '\0' ? STRING_WHOLE : STRING_MALFORMED;
}

/* True if the input has failed, which is then the better explanation of whatever was wrong. */
static bool pass_on_failure(const ArchiveReader *reader, GError **error)
{
    return reader->failure != NULL && !error_set(error, ERROR_SOURCE, "%s", reader->failure->message);
}

static bool take_cluster(ArchiveReader *reader, const char **cluster)
{
    uint64_t length = 0;
    if (!take_number(reader, LENGTH_BYTES, &length) || length < 2 || length > CLUSTER_NAME_LIMIT ||
        !has_bytes(reader, length) || reader->next[length - 1] != '\0' ||
        !g_utf8_validate(reader->next, (gssize)length - 1, NULL))
        return false;
    *cluster = intern_lower(reader->next);
    reader->next += length;
    return true;
}

bool archive_read_header(ArchiveReader *reader, ArchiveHeader *header, GError **error)
{
    uint64_t version = 0;
    uint64_t written = 0;
    uint64_t type = 0;
    uint64_t count = 0;
    uint64_t grain = 0;
    const char *cluster = NULL;
    bool is_whole = take_number(reader, sizeof(uint16_t), &version) && take_number(reader, sizeof(int64_t), &written) &&
                    take_number(reader, sizeof(uint16_t), &type) && take_cluster(reader, &cluster) &&
                    take_number(reader, sizeof(uint32_t), &count);
    ArchiveKind kind = archive_kind_of((uint16_t)type);
    if (is_whole && (kind == ARCHIVE_USAGE || kind == ARCHIVE_ACCOUNT_USAGE))
        is_whole = take_number(reader, sizeof(uint16_t), &grain);
    if (!is_whole || written >= TIME_MAX || grain >= GRAIN_COUNT)
        return !pass_on_failure(reader, error) && error_set(error, ERROR_SOURCE, "it has no whole archive header");
    *header = (ArchiveHeader){
        (uint16_t)version, archive_release_of((uint16_t)version), (int64_t)written, kind, cluster, (uint32_t)count,
        (Grain)grain};
    return true;
}

/* The database holds a number in these, so anything else shows damage, or a layout that does not fit. */
static bool must_be_number(const char *column)
{
    static const char *const columns[] = {"job_db_inx", "id_job",  "time_submit", "time_start",
                                          "time_end",   "id_tres", "alloc_secs",  NULL};
    return g_strv_contains(columns, column);
}

static bool is_number(const char *text)
{
    const char *end = text;
    while (end != NULL && *end >= '0' && *end <= '9')
        end++;
    return end != text && *end == '\0';
}

typedef struct {
    size_t width;
    bool is_kept[ARCHIVE_FIELD_LIMIT];
    size_t numbers[ARCHIVE_FIELD_LIMIT], number_count; /* the positions of the columns that must be numbers */
} RecordShape;

static StringState take_record(ArchiveReader *reader, const RecordShape *shape, const char **values)
{
    size_t offsets[ARCHIVE_FIELD_LIMIT];
    g_string_truncate(reader->values, 0);
    for (size_t i = 0; i < shape->width; i++) {
        StringState state = take_string(reader, shape->is_kept[i], &offsets[i]);
        if (state != STRING_WHOLE)
            return state;
    }
    for (size_t i = 0; i < shape->width; i++)
        values[i] = offsets[i] != NO_VALUE ? reader->values->str + offsets[i] : NULL;
    for (size_t i = 0; i < shape->number_count; i++) {
        if (!is_number(values[shape->numbers[i]]))
            return STRING_MALFORMED;
    }
    return STRING_WHOLE;
}

bool archive_read_records(ArchiveReader *reader, uint32_t count, const ArchiveVisitor *visitor, GError **error)
{
    RecordShape shape = {.width = visitor->columns->len};
    for (size_t i = 0; i < shape.width; i++) {
        bool is_checked = must_be_number(visitor->columns->pdata[i]);
        shape.is_kept[i] = is_checked || visitor->wanted[i];
        if (is_checked)
            shape.numbers[shape.number_count++] = i;
    }
    const char *values[ARCHIVE_FIELD_LIMIT] = {0};
    for (uint32_t done = 0; done < count; done++) {
        StringState state = take_record(reader, &shape, values);
        if (state != STRING_WHOLE)
            return !pass_on_failure(reader, error) &&
                   error_set(error, ERROR_SOURCE, "it %s record %" PRIu32 " of %" PRIu32,
                             state == STRING_CUT_SHORT ? "ends within" : "is damaged in", done + 1, count);
        if (visitor->visit != NULL && !visitor->visit(visitor->context, values, error))
            return false;
    }
    if (has_bytes(reader, 1))
        return error_set(error, ERROR_SOURCE, "it goes on after its last record");
    return !pass_on_failure(reader, error);
}
