#include "source/database/row.h"

#include "base/latin1.h"

/* A million GPUs for a century, and still safe to add up. */
#define AMOUNT_LIMIT (INT64_C(1) << 52)

void row_reject(Row *row, int field, const char *flaw)
{
    if (row->flaw != NULL)
        return;
    row->flaw = flaw;
    row->flawed_field = field;
}

uint64_t row_u64(Row *row, int field)
{
    enum { DIGITS_THAT_ALWAYS_FIT = 19 };
    const char *text = row->fields[field];
    if (text == NULL)
        return 0;
    const char *first = text + (*text == '-');
    const char *cursor = first;
    uint64_t value = 0;
    for (; *cursor >= '0' && *cursor <= '9'; cursor++)
        value = value * 10 + (uint64_t)(*cursor - '0');
    if (*cursor != '\0' || cursor == first ||
        (cursor - first > DIGITS_THAT_ALWAYS_FIT &&
         !g_ascii_string_to_unsigned(first, 10, 0, G_MAXUINT64, NULL, NULL))) {
        row_reject(row, field, "is not a 64-bit number");
        return 0;
    }
    return first == text ? value : -value;
}

uint32_t row_u32(Row *row, int field)
{
    return (uint32_t)row_u64(row, field);
}

int64_t row_time(Row *row, int field)
{
    int64_t time = row_time_or_never(row, field);
    if (time < TIME_MAX)
        return time;
    row_reject(row, field, "is not a possible time");
    return TIME_MAX - 1;
}

int64_t row_time_or_never(Row *row, int field)
{
    uint64_t time = row_u64(row, field);
    return (int64_t)MIN(time, (uint64_t)TIME_MAX);
}

Window row_span(Row *row, int start_field, int end_field)
{
    Window span;
    span.from = row_time(row, start_field);
    span.to = row_time(row, end_field);
    if (span.to != 0 && span.to < span.from)
        row_reject(row, end_field, "is before time_start");
    return span;
}

int64_t row_amount(Row *row, int field)
{
    int64_t amount = (int64_t)row_u64(row, field);
    if (amount > AMOUNT_LIMIT || amount < -AMOUNT_LIMIT)
        row_reject(row, field, "is not a possible amount");
    return amount;
}

const char *row_bytes(const Row *row, int field)
{
    return row->fields[field] != NULL ? row->fields[field] : "";
}

const char *row_text(const Row *row, int field, GStringChunk *text)
{
    const char *bytes = row_bytes(row, field);
    if (*bytes == '\0')
        return "";
    g_autofree char *utf8 = latin1_repair(bytes);
    return g_string_chunk_insert(text, utf8 != NULL ? utf8 : bytes);
}

const char *row_name(const Row *row, int field)
{
    const char *bytes = row_bytes(row, field);
    g_autofree char *utf8 = latin1_repair(bytes);
    return *bytes != '\0' ? g_intern_string(utf8 != NULL ? utf8 : bytes) : NULL;
}

int64_t job_fields_changed(Fields fields)
{
    Row row = {.fields = fields};
    int64_t changed = row_time(&row, JOB_MODIFIED);
    if (changed == 0)
        changed = row_time(&row, JOB_END);
    if (changed == 0)
        changed = row_time(&row, JOB_START);
    return row.flaw == NULL ? changed : 0;
}
