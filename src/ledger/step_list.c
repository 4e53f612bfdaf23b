#include "ledger/step_list.h"

#include "ledger/bulk.h"
#include "ledger/internal.h"

#include <string.h>
#include <zlib.h>

enum { AT_JOB, AT_CHECKSUM, AT_STEPS };
enum { FIELD_ID, FIELD_COMPONENT, FIELD_START, FIELD_END, FIELD_TRES, FIELD_COUNT };
enum { SAME_NODELIST, NEW_NODELIST };

gint step_row_compare(gconstpointer a, gconstpointer b)
{
    const StepRow *left = a;
    const StepRow *right = b;
    if (left->id != right->id)
        return left->id < right->id ? -1 : 1;
    return (left->het_component > right->het_component) - (left->het_component < right->het_component);
}

static int16_t checksum_of(int64_t job, const void *bytes, size_t size)
{
    return (int16_t)crc32((uLong)job, bytes, (uInt)size);
}

static void put_number(GString *buffer, int64_t number)
{
    uint64_t bits = number < 0 ? ~((uint64_t)number << 1) : (uint64_t)number << 1;
    for (; bits >= 0x80; bits >>= 7)
        g_string_append_c(buffer, (char)(bits | 0x80));
    g_string_append_c(buffer, (char)bits);
}

void step_list_store(Ledger *ledger, int64_t job, const StepRow *steps, size_t count, GString *buffer)
{
    int64_t previous[FIELD_COUNT] = {0};
    g_string_truncate(buffer, 0);
    for (size_t i = 0; i < count; i++) {
        const StepRow *step = &steps[i];
        const int64_t fields[FIELD_COUNT] = {step->id, step->het_component, step->start, step->end,
                                             ledger_tres_set_id(ledger, step->tres)};
        for (int k = 0; k < FIELD_COUNT; k++) {
            put_number(buffer, fields[k] - previous[k]);
            previous[k] = fields[k];
        }
        bool same = i > 0 && strcmp(step->nodelist, steps[i - 1].nodelist) == 0;
        put_number(buffer, same ? SAME_NODELIST : NEW_NODELIST);
        if (!same)
            g_string_append_len(buffer, step->nodelist, (gssize)strlen(step->nodelist) + 1);
    }
    const Value row[] = {value_int(job),
                         value_int(checksum_of(job, buffer->str, buffer->len)),
                         {.type = VALUE_BLOB, .size = (int)buffer->len, .bytes = buffer->str}};
    ledger_insert(ledger, sql_jobs_put_steps, row, G_N_ELEMENTS(row));
}

typedef struct {
    const unsigned char *next, *end;
    bool damaged;
} Reader;

/* Seven bytes hold any difference of two times, and adding what they can hold to one cannot overflow. */
static int64_t take_number(Reader *reader)
{
    uint64_t bits = 0;
    for (int shift = 0; shift < 7 * 7 && reader->next < reader->end; shift += 7) {
        unsigned char byte = *reader->next++;
        bits |= (uint64_t)(byte & 0x7f) << shift;
        if (byte < 0x80)
            return (bits & 1) != 0 ? ~(int64_t)(bits >> 1) : (int64_t)(bits >> 1);
    }
    reader->damaged = true;
    return 0;
}

static const char *take_text(Reader *reader)
{
    const char *text = (const char *)reader->next;
    const unsigned char *last = memchr(text, '\0', (size_t)(reader->end - reader->next));
    reader->next = last != NULL ? last + 1 : reader->end;
    return last != NULL ? text : NULL;
}

static Reader start_reading(Query *query)
{
    const unsigned char *bytes = sqlite3_column_blob(query->statement, AT_STEPS);
    return (Reader){bytes, bytes != NULL ? bytes + sqlite3_column_bytes(query->statement, AT_STEPS) : NULL, false};
}

void step_list_read(Query *query, uint64_t job_key, GArray *steps)
{
    int64_t fields[FIELD_COUNT] = {0};
    const char *nodelist = NULL;
    for (Reader reader = start_reading(query); reader.next != reader.end;) {
        for (int k = 0; k < FIELD_COUNT; k++) {
            fields[k] += take_number(&reader);
            reader.damaged |= fields[k] > TIME_MAX || fields[k] < (k < FIELD_START ? INT32_MIN : 0);
        }
        if (take_number(&reader) == NEW_NODELIST)
            nodelist = take_text(&reader);
        if (reader.damaged || nodelist == NULL) {
            ledger_fail(query->ledger, "the steps of a job are damaged\nhint: restore it from a backup");
            return;
        }
        StepRow step = {
            .job_key = job_key,
            .id = (int32_t)fields[FIELD_ID],
            .het_component = (int32_t)fields[FIELD_COMPONENT],
            .start = fields[FIELD_START],
            .end = fields[FIELD_END],
            .tres = ledger_tres_set(query->ledger, fields[FIELD_TRES]),
            .nodelist = nodelist,
        };
        g_array_append_val(steps, step);
    }
}

bool step_list_is_intact(Query *query)
{
    Reader reader = start_reading(query);
    return query_int(query, AT_CHECKSUM) ==
           checksum_of(query_int(query, AT_JOB), reader.next, (size_t)(reader.end - reader.next));
}
