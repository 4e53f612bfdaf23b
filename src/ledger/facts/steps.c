#include "ledger/facts/steps.h"

#include "ledger/job_reader.h"
#include "ledger/sqlite/packed.h"

#include <string.h>
#include <zlib.h>

enum { FIELD_ID, FIELD_COMPONENT, FIELD_START, FIELD_END, FIELD_TRES, FIELD_COUNT };
enum { SAME_NODELIST, NEW_NODELIST };

typedef struct {
    GString *packed;
} StepList;

static const RowField STEP_FIELDS[] = {FIELD(StepList, packed, "steps")};
static const RowLayout STEP_LISTS = {ROWS_OF(StepList, STEP_FIELDS), .table = "step_list", .extra = {"job", "checksum"},
                                     .replaces = true};

static const RowField SUSPENSION_FIELDS[] = {TIME_FIELD(SuspensionRow, start, "time_start"),
                                             TIME_FIELD(SuspensionRow, end, "time_end")};
static const RowLayout SUSPENSIONS = {ROWS_OF(SuspensionRow, SUSPENSION_FIELDS), .table = "suspension",
                                      .extra = {"job"}, .replaces = true};

gint step_row_compare(gconstpointer a, gconstpointer b)
{
    const StepRow *left = a, *right = b;
    return left->id != right->id ? COMPARE(left->id, right->id) : COMPARE(left->het_component, right->het_component);
}

/* Version 1 is the column's default. */
static int16_t checksum_version_1(int64_t job, const void *bytes, size_t size)
{
    return (int16_t)crc32((uLong)job, bytes, (uInt)size);
}

void ledger_store_steps(Ledger *ledger, int64_t job, const GArray *steps, GString *buffer)
{
    int64_t previous[FIELD_COUNT] = {0};
    g_string_truncate(buffer, 0);
    for (guint i = 0; i < steps->len; i++) {
        const StepRow *step = &g_array_index(steps, StepRow, i);
        const int64_t fields[FIELD_COUNT] = {step->id, step->het_component, step->start, step->end,
                                             ledger_tres_set_id(ledger, step->tres)};
        pack_record(buffer, fields, previous, FIELD_COUNT);
        bool same = i > 0 && strcmp(step->nodelist, step[-1].nodelist) == 0;
        pack_number(buffer, same ? SAME_NODELIST : NEW_NODELIST);
        if (!same)
            g_string_append_len(buffer, step->nodelist, (gssize)strlen(step->nodelist) + 1);
    }
    ledger_insert(ledger, &STEP_LISTS, &(StepList){buffer},
                  EXTRA(job, checksum_version_1(job, buffer->str, buffer->len)));
}

int64_t ledger_last_job_with_steps(Ledger *ledger)
{
    return query_number(ledger, sql_jobs_last_with_steps, NULL, 0);
}

/* Appends the StepRow elements of the query's current row. Their node lists last until its next row. */
static void unpack_steps(Ledger *ledger, Query *query, uint64_t job_key, GArray *steps)
{
    int64_t fields[FIELD_COUNT] = {0};
    const char *nodelist = NULL;
    size_t size = 0;
    const guint8 *bytes = query_bytes(query, "steps", &size);
    for (Unpacker unpacker = {bytes, bytes + size, false}; unpacker.next != unpacker.end;) {
        unpack_record(&unpacker, fields, FIELD_COUNT);
        for (int k = 0; k < FIELD_COUNT; k++)
            unpacker.damaged |= fields[k] > TIME_MAX || fields[k] < (k < FIELD_START ? INT32_MIN : 0);
        if (unpack_number(&unpacker) == NEW_NODELIST)
            nodelist = unpack_text(&unpacker);
        if (unpacker.damaged || nodelist == NULL) {
            ledger_fail(ledger, "the steps of a job are damaged\nhint: restore it from a backup");
            return;
        }
        StepRow step = {
            .job_key = job_key,
            .id = (int32_t)fields[FIELD_ID],
            .het_component = (int32_t)fields[FIELD_COMPONENT],
            .start = fields[FIELD_START],
            .end = fields[FIELD_END],
            .tres = ledger_tres_set(ledger, fields[FIELD_TRES]),
            .nodelist = nodelist,
        };
        g_array_append_val(steps, step);
    }
}

/* Gives the job a copy of its steps and of those in `more`, in one block with their node lists. */
static void add_steps(Job *job, const GArray *more)
{
    StepRow *earlier = job->steps;
    size_t earlier_count = job->step_count;
    size_t count = earlier_count + more->len;
    size_t size = count * sizeof(StepRow);
    const char *nodelist = NULL;
    for (size_t i = 0; i < count; i++) {
        const StepRow *step = i < earlier_count ? &earlier[i] : &g_array_index(more, StepRow, i - earlier_count);
        size += step->nodelist != nodelist ? strlen(step->nodelist) + 1 : 0;
        nodelist = step->nodelist;
    }

    job->steps = g_malloc(size);
    job->step_count = count;
    char *text = (char *)(job->steps + count);
    nodelist = NULL;
    for (size_t i = 0; i < count; i++) {
        const StepRow *step = i < earlier_count ? &earlier[i] : &g_array_index(more, StepRow, i - earlier_count);
        job->steps[i] = *step;
        job->steps[i].nodelist = step->nodelist != nodelist ? text : job->steps[i - 1].nodelist;
        if (step->nodelist != nodelist)
            text = g_stpcpy(text, step->nodelist) + 1;
        nodelist = step->nodelist;
    }
    g_free(earlier);
}

typedef struct {
    Ledger *ledger;
    GArray *scratch;
} StepReading;

static void read_steps(Query *query, Job *job, void *context)
{
    const StepReading *reading = context;
    g_array_set_size(reading->scratch, 0);
    unpack_steps(reading->ledger, query, job->row.key, reading->scratch);
    if (reading->scratch->len > 0)
        add_steps(job, reading->scratch);
}

static void read_closed_steps(Query *query, Job *job, void *context)
{
    job->follows_resize |= query_int(query, "position") > 0;
    read_steps(query, job, context);
}

void ledger_attach_steps(Ledger *ledger, int64_t closing, Job *const *jobs, size_t count)
{
    g_autoptr(GArray) scratch = g_array_new(FALSE, FALSE, sizeof(StepRow));
    const PartQuery part = {closing == 0 ? sql_jobs_steps : sql_closings_steps, NULL, closing,
                            closing == 0 ? read_steps : read_closed_steps, &(StepReading){ledger, scratch}};
    jobs_read_parts(ledger, &part, jobs, count);
}

void ledger_add_steps_to(Ledger *ledger, Job *job, int64_t id, uint64_t key)
{
    g_autoptr(GArray) steps = g_array_new(FALSE, FALSE, sizeof(StepRow));
    Query *query = query_start(ledger, sql_jobs_steps, NULL, WITH(NUMBER("first", id), NUMBER("last", id)));
    if (query_next(query, NULL))
        unpack_steps(ledger, query, key, steps);
    if (steps->len > 0)
        add_steps(job, steps);
    query_stop(query);
}

void ledger_list_edited_steps(Ledger *ledger, const Cluster *cluster, GPtrArray *labels)
{
    for (Query *query = query_start(ledger, sql_jobs_all_steps, NULL, WITH(CLUSTER(cluster)));
         query_next(query, NULL);) {
        size_t size = 0;
        const guint8 *bytes = query_bytes(query, "steps", &size);
        if (query_int(query, "checksum_version") != 1 ||
            query_int(query, "checksum") != checksum_version_1(query_int(query, "job"), bytes, size))
            g_ptr_array_add(labels, g_strdup(query_text(query, "job_id")));
    }
}

void ledger_store_suspension(Ledger *ledger, int64_t job, const SuspensionRow *suspension)
{
    ledger_insert(ledger, &SUSPENSIONS, suspension, EXTRA(job));
}

void ledger_store_suspended_seconds(Ledger *ledger, int64_t job, int64_t seconds)
{
    query_change(ledger, sql_jobs_raise_suspended_seconds, WITH(NUMBER("job", job), NUMBER("seconds", seconds)));
}

static void read_suspension(Query *query, Job *job, G_GNUC_UNUSED void *context)
{
    SuspensionRow suspension = {.job_key = job->row.key};
    query_read(query, &suspension);
    job->suspensions = g_renew(SuspensionRow, job->suspensions, job->suspension_count + 1);
    job->suspensions[job->suspension_count++] = suspension;
}

void ledger_attach_suspensions(Ledger *ledger, int64_t closing, Job *const *jobs, size_t count)
{
    const PartQuery part = {closing == 0 ? sql_jobs_suspensions_of_jobs : sql_closings_suspensions, &SUSPENSIONS,
                            closing, read_suspension, NULL};
    jobs_read_parts(ledger, &part, jobs, count);
}

GArray *ledger_suspensions(Ledger *ledger, const Job *job)
{
    return query_all(ledger, sql_jobs_suspensions, &SUSPENSIONS, WITH(NUMBER("job", job->ledger_id)));
}
