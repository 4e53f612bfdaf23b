#include "ledger/job_columns.h"

#include "ledger/bulk.h"
#include "ledger/internal.h"

#include <inttypes.h>
#include <string.h>

/* Rows loaded from an archive all have a recent mod_time, and must not all bear on every day up to it. */
enum { LATE_RECORD_LIMIT = 7 * DAY_SECONDS };

enum { AT_ID, AT_CLUSTER, AT_KEY, AT_BEGAN, AT_REACH, AT_PRESENCE, AT_RELEASE, AT_CHECKSUM, AT_FIELDS };

typedef enum { FIELD_TIME, FIELD_INT64, FIELD_UINT32, FIELD_TEXT, FIELD_NAME, FIELD_TRES } FieldType;

typedef struct {
    const char *column;
    size_t offset;
    FieldType type;
    RowChange change; /* what a new value means */
} Field;

/* In the table's order. */
static const Field FIELDS[] = {
    {"time_submit", offsetof(JobRow, submit), FIELD_TIME, ROW_REVISED},
    {"time_eligible", offsetof(JobRow, eligible), FIELD_TIME, ROW_REVISED},
    {"time_start", offsetof(JobRow, start), FIELD_TIME, ROW_REVISED},
    {"time_end", offsetof(JobRow, end), FIELD_TIME, ROW_ENDED},
    {"mod_time", offsetof(JobRow, modified), FIELD_TIME, ROW_TOUCHED},
    {"tres", offsetof(JobRow, tres), FIELD_TRES, ROW_REVISED},
    {"nodelist", offsetof(JobRow, nodelist), FIELD_TEXT, ROW_REVISED},
    {"job_name", offsetof(JobRow, name), FIELD_TEXT, ROW_TOUCHED},
    {"account", offsetof(JobRow, account), FIELD_NAME, ROW_REVISED},
    {"partition", offsetof(JobRow, partition), FIELD_NAME, ROW_REVISED},
    {"job_id", offsetof(JobRow, id), FIELD_UINT32, ROW_REVISED},
    {"array_id", offsetof(JobRow, array_id), FIELD_UINT32, ROW_REVISED},
    {"array_task", offsetof(JobRow, array_task), FIELD_UINT32, ROW_REVISED},
    {"het_id", offsetof(JobRow, het_id), FIELD_UINT32, ROW_REVISED},
    {"het_offset", offsetof(JobRow, het_offset), FIELD_UINT32, ROW_REVISED},
    {"association", offsetof(JobRow, association), FIELD_UINT32, ROW_REVISED},
    {"uid", offsetof(JobRow, uid), FIELD_UINT32, ROW_REVISED},
    {"gid", offsetof(JobRow, gid), FIELD_UINT32, ROW_TOUCHED},
    {"qos", offsetof(JobRow, qos), FIELD_UINT32, ROW_REVISED},
    {"reservation", offsetof(JobRow, reservation), FIELD_UINT32, ROW_REVISED},
    {"state", offsetof(JobRow, state), FIELD_UINT32, ROW_TOUCHED},
    {"flags", offsetof(JobRow, flags), FIELD_UINT32, ROW_TOUCHED},
    {"exit_code", offsetof(JobRow, exit_code), FIELD_UINT32, ROW_TOUCHED},
    {"time_limit", offsetof(JobRow, time_limit), FIELD_UINT32, ROW_TOUCHED},
    {"node_count", offsetof(JobRow, node_count), FIELD_UINT32, ROW_TOUCHED},
    {"cpus", offsetof(JobRow, cpus), FIELD_UINT32, ROW_TOUCHED},
    {"cpus_requested", offsetof(JobRow, cpus_requested), FIELD_UINT32, ROW_TOUCHED},
    {"memory_mb", offsetof(JobRow, memory_mb), FIELD_INT64, ROW_TOUCHED},
    {"request_shape", offsetof(JobRow, shape), FIELD_UINT32, ROW_TOUCHED},
};
G_STATIC_ASSERT(AT_FIELDS + G_N_ELEMENTS(FIELDS) == JOB_COLUMN_COUNT);
G_STATIC_ASSERT(sizeof(RequestShape) == sizeof(uint32_t));

static bool is_number(const Field *field)
{
    return field->type <= FIELD_UINT32;
}

static int64_t number_of(const JobRow *row, const Field *field)
{
    const void *value = (const char *)row + field->offset;
    return field->type == FIELD_UINT32 ? *(const uint32_t *)value : *(const int64_t *)value;
}

static const char *text_of(const JobRow *row, const Field *field)
{
    const void *value = (const char *)row + field->offset;
    const char *text = field->type == FIELD_TRES ? row->tres->text : *(const char *const *)value;
    return text != NULL ? text : "";
}

static uint32_t checksum_add(uint32_t checksum, uint32_t value)
{
    return (checksum ^ value) * UINT32_C(16777619); /* FNV-1a's step */
}

static int32_t checksum_of(const JobRow *row)
{
    uint32_t checksum = checksum_add((uint32_t)row->release, (uint32_t)(row->key ^ (row->key >> 32)));
    for (size_t i = 0; i < G_N_ELEMENTS(FIELDS); i++) {
        const Field *field = &FIELDS[i];
        if (is_number(field)) {
            checksum = checksum_add(checksum, (uint32_t)number_of(row, field));
            continue;
        }
        for (const char *text = text_of(row, field); *text != '\0'; text++)
            checksum = checksum_add(checksum, (unsigned char)*text);
    }
    return (int32_t)checksum;
}

/* The `reach` column; 0 stands for NULL. */
static int64_t indexed_reach(const JobRow *row)
{
    int64_t reach = job_row_reach(row);
    return reach - job_row_began(row) > DAY_SECONDS ? reach : 0;
}

bool stored_job_is_intact(Query *query, const StoredJob *job)
{
    return query_int(query, AT_CHECKSUM) == checksum_of(&job->row) &&
           query_int(query, AT_BEGAN) == job_row_began(&job->row) &&
           query_int(query, AT_REACH) == indexed_reach(&job->row);
}

void stored_job_read(Query *query, StoredJob *job)
{
    job->id = query_int(query, AT_ID);
    job->row.key = (uint64_t)query_int(query, AT_KEY);
    job->presence = (Presence)query_bounded(query, AT_PRESENCE, PRESENCE_VANISHED);
    job->row.release = (Release)query_int(query, AT_RELEASE);
    for (int i = 0; i < (int)G_N_ELEMENTS(FIELDS); i++) {
        void *value = (char *)&job->row + FIELDS[i].offset;
        int column = AT_FIELDS + i;
        switch (FIELDS[i].type) {
        case FIELD_TIME:
            *(int64_t *)value = query_time(query, column);
            break;
        case FIELD_INT64:
            *(int64_t *)value = query_int(query, column);
            break;
        case FIELD_UINT32:
            *(uint32_t *)value = (uint32_t)query_int(query, column);
            break;
        case FIELD_TEXT: {
            const char *text = query_text(query, column);
            *(const char **)value = text != NULL ? text : "";
            break;
        }
        case FIELD_NAME:
            *(const char **)value = query_name(query, column);
            break;
        case FIELD_TRES:
            job->row.tres = query_tres_set(query, column);
            break;
        }
    }
}

static Value field_value(Ledger *ledger, const JobRow *row, const Field *field)
{
    if (is_number(field))
        return value_int(number_of(row, field));
    if (field->type == FIELD_TRES)
        return value_int(ledger_tres_set_id(ledger, row->tres));
    const char *text = text_of(row, field);
    return field->type == FIELD_TEXT ? value_text(text)
                                     : value_int(ledger_name_id(ledger, *text != '\0' ? text : NULL));
}

int64_t ledger_last_job_id(Ledger *ledger)
{
    if (ledger->last_job_id == 0) {
        Query *query = query_start(ledger, sql_jobs_last_id);
        while (query_next(query))
            ledger->last_job_id = query_bounded(query, 0, UINT32_MAX);
    }
    return ledger->last_job_id;
}

int64_t stored_job_insert(Ledger *ledger, const Cluster *cluster, const StoredJob *job)
{
    const JobRow *row = &job->row;
    int64_t id = job->id != 0 ? job->id : ledger_last_job_id(ledger) + 1;
    ledger->last_job_id = MAX(ledger_last_job_id(ledger), id);
    Value values[JOB_COLUMN_COUNT];
    values[AT_ID] = value_int(id);
    values[AT_CLUSTER] = value_int(cluster->ledger_id);
    values[AT_KEY] = value_int((int64_t)row->key);
    values[AT_BEGAN] = value_int(job_row_began(row));
    values[AT_REACH] = value_int_unless(indexed_reach(row), 0);
    values[AT_PRESENCE] = value_int(job->presence);
    values[AT_RELEASE] = value_int(row->release);
    values[AT_CHECKSUM] = value_int(checksum_of(row));
    for (size_t i = 0; i < G_N_ELEMENTS(FIELDS); i++)
        values[AT_FIELDS + i] = field_value(ledger, row, &FIELDS[i]);
    ledger_insert(ledger, sql_jobs_insert, values, JOB_COLUMN_COUNT);
    return id;
}

int64_t job_row_reach(const JobRow *row)
{
    if (row->end == 0)
        return TIME_MAX;
    return CLAMP(row->modified, row->end, MIN(row->end + LATE_RECORD_LIMIT, TIME_MAX));
}

static bool field_differs(const JobRow *a, const JobRow *b, const Field *field)
{
    if (is_number(field))
        return number_of(a, field) != number_of(b, field);
    return strcmp(text_of(a, field), text_of(b, field)) != 0;
}

RowChange job_row_compare(const JobRow *before, const JobRow *after)
{
    RowChange change = ROW_SAME;
    for (size_t i = 0; i < G_N_ELEMENTS(FIELDS); i++) {
        if (FIELDS[i].change > change && field_differs(before, after, &FIELDS[i]))
            change = FIELDS[i].change;
    }
    return change;
}

void job_row_describe(const JobRow *row, const JobRow *other, GString *text)
{
    for (size_t i = 0; i < G_N_ELEMENTS(FIELDS); i++) {
        const Field *field = &FIELDS[i];
        if (other != NULL && (field->change == ROW_TOUCHED || !field_differs(row, other, field)))
            continue;
        if (is_number(field)) {
            g_string_append_printf(text, " %s=%" PRId64, field->column, number_of(row, field));
        } else {
            g_autofree char *escaped = g_strescape(text_of(row, field), NULL);
            g_string_append_printf(text, " %s=\"%s\"", field->column, escaped);
        }
    }
}
