#include "ledger/facts/job_columns.h"

#include <inttypes.h>
#include <string.h>

#define COUNTED .is_counted = true
#define SINCE(checksum_version) .storage = STORED_NULL_IF_UNKNOWN, .first_checksum = (checksum_version)

static const RowField FIELDS[] = {
    FIELD(StoredJob, id, "id"),
    FIELD(StoredJob, presence, "presence", .limit = PRESENCE_LISTED),
    FIELD(StoredJob, row.release, "release"),
    FIELD(StoredJob, row.key, "db_inx"),

    /* Slurm's values begin here. */
    TIME_FIELD(StoredJob, row.submit, "time_submit", COUNTED),
    TIME_FIELD(StoredJob, row.eligible, "time_eligible", COUNTED),
    TIME_FIELD(StoredJob, row.start, "time_start", COUNTED),
    TIME_FIELD(StoredJob, row.end, "time_end", COUNTED),
    TIME_FIELD(StoredJob, row.modified, "mod_time"),
    FIELD(StoredJob, row.tres, "tres", COUNTED),
    FIELD(StoredJob, row.nodelist, "nodelist", COUNTED),
    FIELD(StoredJob, row.name, "job_name"),
    NAME_FIELD(StoredJob, row.account, "account", COUNTED),
    NAME_FIELD(StoredJob, row.partition, "partition_name", COUNTED),
    FIELD(StoredJob, row.id, "job_id", COUNTED),
    FIELD(StoredJob, row.array_id, "array_id", COUNTED),
    FIELD(StoredJob, row.array_task, "array_task", COUNTED),
    FIELD(StoredJob, row.het_id, "het_id", COUNTED),
    FIELD(StoredJob, row.het_offset, "het_offset", COUNTED),
    FIELD(StoredJob, row.association, "association", COUNTED),
    FIELD(StoredJob, row.uid, "uid", COUNTED),
    FIELD(StoredJob, row.qos, "qos", COUNTED),
    FIELD(StoredJob, row.reservation, "reservation", COUNTED),
    FIELD(StoredJob, row.state, "state"),
    FIELD(StoredJob, row.flags, "flags"),
    FIELD(StoredJob, row.time_limit, "time_limit"),
    FIELD(StoredJob, row.node_count, "node_count"),
    FIELD(StoredJob, row.shape, "request_shape"),
    FIELD(StoredJob, row.gpu_use, "gpu_use", SINCE(2)),

    /* The details, which are read only on request: see JOB_DETAILS. */
    FIELD(StoredJob, row.gid, "gid"),
    FIELD(StoredJob, row.exit_code, "exit_code"),
    FIELD(StoredJob, row.cpus, "cpus"),
    FIELD(StoredJob, row.cpus_requested, "cpus_requested"),
    FIELD(StoredJob, row.memory_mb, "memory_mb"),
    FIELD(StoredJob, row.wckey, "wckey", SINCE(2)),
    FIELD(StoredJob, row.comment, "comment", SINCE(2)),
    FIELD(StoredJob, row.billing, "billing", SINCE(2)),
    FIELD(StoredJob, row.requested.tres, "requested_tres", SINCE(2)),
    FIELD(StoredJob, row.requested.memory_mb, "requested_memory_mb", SINCE(2)),
    FIELD(StoredJob, row.requested.nodes, "requested_nodes", SINCE(2)),
    FIELD(StoredJob, row.requested.billing, "requested_billing", SINCE(2)),

    /* The ledger's own again. */
    FIELD(StoredJob, cluster, "cluster"),
    FIELD(StoredJob, began, "began"),
    FIELD(StoredJob, relevant_until, "relevant_until", .storage = STORED_NULL_IF_ZERO),
    FIELD(StoredJob, checksum, "checksum"),
    FIELD(StoredJob, checksum_version, "checksum_version"),
};
enum { FIRST_FROM_SLURM = 4, FIRST_DETAIL = 29, END_FROM_SLURM = G_N_ELEMENTS(FIELDS) - 5 };

const RowLayout JOB_ROWS = {ROWS_OF(StoredJob, FIELDS), .table = "job"};

#define FIGURES_WITHOUT(columns)                                                                                       \
    {                                                                                                                  \
        sizeof(StoredJob), FIELDS, .field_count = FIRST_DETAIL, .is_bundled = true, .left_out = (columns)              \
    }
#define NOT_SUMMED                                                                                                     \
    " presence release time_eligible mod_time nodelist reservation flags time_limit node_count request_shape gpu_use "

const RowLayout JOB_ROWS_IN_DETAIL = {ROWS_OF(StoredJob, FIELDS), .is_bundled = true};
const RowLayout JOB_ROWS_FOR_FIGURES = FIGURES_WITHOUT(NULL);
const RowLayout JOB_ROWS_FOR_LABELLED_SUMS = FIGURES_WITHOUT(NOT_SUMMED);
const RowLayout JOB_ROWS_FOR_SUMS = FIGURES_WITHOUT(NOT_SUMMED "job_name array_id array_task het_id het_offset ");
const RowLayout JOB_ROWS_FOR_REPLAY =
    FIGURES_WITHOUT(" job_name account partition_name uid qos time_limit node_count request_shape gpu_use ");

/* One step of FNV-1a. */
static uint32_t mix(uint32_t checksum, int64_t value)
{
    return (checksum ^ (uint32_t)value) * UINT32_C(16777619);
}

static uint32_t mix_numbers(uint32_t checksum, const int64_t *numbers, size_t count)
{
    for (size_t i = 0; i < count; i++)
        checksum = mix(checksum, numbers[i]);
    return checksum;
}

static uint32_t mix_text(uint32_t checksum, const char *text)
{
    for (; text != NULL && *text != '\0'; text++)
        checksum = mix(checksum, (unsigned char)*text);
    return checksum;
}

static uint32_t checksum_version_1(const JobRow *row)
{
    const int64_t times[] = {row->submit, row->eligible, row->start, row->end, row->modified};
    const char *const texts[] = {row->tres->text, row->nodelist, row->name, row->account, row->partition};
    const int64_t numbers[] = {
        row->id,        row->array_id,   row->array_task, row->het_id,      row->het_offset,     row->association,
        row->uid,       row->gid,        row->qos,        row->reservation, row->state,          row->flags,
        row->exit_code, row->time_limit, row->node_count, row->cpus,        row->cpus_requested, row->memory_mb,
        row->shape};
    uint32_t checksum = mix((uint32_t)row->release, (uint32_t)(row->key ^ (row->key >> 32)));
    checksum = mix_numbers(checksum, times, G_N_ELEMENTS(times));
    for (size_t i = 0; i < G_N_ELEMENTS(texts); i++)
        checksum = mix_text(checksum, texts[i]);
    return mix_numbers(checksum, numbers, G_N_ELEMENTS(numbers));
}

static uint32_t checksum_version_2(const JobRow *row)
{
    const TresRequest *requested = &row->requested;
    const char *const texts[] = {row->wckey, row->comment, row->gpu_use,
                                 requested->tres != NULL ? requested->tres->text : NULL};
    const int64_t numbers[] = {row->billing, requested->memory_mb, requested->nodes, requested->billing};
    uint32_t checksum = checksum_version_1(row);
    for (size_t i = 0; i < G_N_ELEMENTS(texts); i++)
        checksum = mix(mix_text(checksum, texts[i]), texts[i] != NULL);
    return mix_numbers(checksum, numbers, G_N_ELEMENTS(numbers));
}

/* By version, from 1. Ledgers keep the checksums that earlier releases wrote, so what a version covers never changes.
 */
static uint32_t (*const CHECKSUMS[])(const JobRow *row) = {checksum_version_1, checksum_version_2};
enum { CHECKSUM_VERSION = G_N_ELEMENTS(CHECKSUMS) };

/* Only long jobs are indexed by it. The others are found by when they began. */
static int64_t indexed_relevance(const JobRow *row)
{
    int64_t until = job_row_relevant_until(row);
    return until - job_row_began(row) > DAY_SECONDS ? until : 0;
}

void stored_job_complete(StoredJob *job)
{
    job->began = job_row_began(&job->row);
    job->relevant_until = indexed_relevance(&job->row);
    job->checksum = (int32_t)CHECKSUMS[CHECKSUM_VERSION - 1](&job->row);
    job->checksum_version = CHECKSUM_VERSION;
}

/* NULL for a number, and for text that is unknown. */
static const char *field_text(const RowField *field, const StoredJob *job)
{
    const void *member = (const char *)job + field->offset;
    const TresSet *set = field->type == MEMBER_TRES_SET ? *(const TresSet *const *)member : NULL;
    const char *text = field->type == MEMBER_TEXT ? *(const char *const *)member : NULL;
    if (set != NULL)
        return set->text;
    return text == NULL && field->storage == STORED_AS_NAME ? "" : text;
}

static bool is_text(const RowField *field)
{
    return field->type == MEMBER_TEXT || field->type == MEMBER_TRES_SET;
}

static bool is_unknown(const RowField *field, const StoredJob *job)
{
    return field->storage == STORED_NULL_IF_UNKNOWN &&
           (is_text(field) ? field_text(field, job) == NULL : row_field_number(field, job) == AMOUNT_UNKNOWN);
}

static bool field_differs(const RowField *field, const StoredJob *a, const StoredJob *b)
{
    return is_text(field) ? g_strcmp0(field_text(field, a), field_text(field, b)) != 0
                          : row_field_number(field, a) != row_field_number(field, b);
}

bool stored_job_is_intact(const StoredJob *job)
{
    int32_t version = job->checksum_version;
    /* An old version does not cover the columns that came later, so they must still be empty. */
    for (const RowField *field = FIELDS + FIRST_FROM_SLURM; field < FIELDS + END_FROM_SLURM; field++) {
        if (field->first_checksum > version && !is_unknown(field, job))
            return false;
    }
    return version >= 1 && version <= CHECKSUM_VERSION && job->checksum == (int32_t)CHECKSUMS[version - 1](&job->row) &&
           job->began == job_row_began(&job->row) && job->relevant_until == indexed_relevance(&job->row);
}

static RowChange change_of(const RowField *field, const StoredJob *before)
{
    if (field->offset == offsetof(StoredJob, row.end))
        return ROW_ENDED;
    if (field->is_counted)
        return ROW_REVISED;
    if (field->storage != STORED_NULL_IF_UNKNOWN)
        return ROW_TOUCHED;
    return is_unknown(field, before) ? ROW_COMPLETED : ROW_RELABELLED;
}

RowChange job_row_compare(const JobRow *before, const JobRow *after)
{
    const StoredJob a = {.row = *before}, b = {.row = *after};
    RowChange change = ROW_SAME;
    for (const RowField *field = FIELDS + FIRST_FROM_SLURM; field < FIELDS + END_FROM_SLURM; field++) {
        if (field_differs(field, &a, &b))
            change = MAX(change, change_of(field, &a));
    }
    return change;
}

void job_row_describe(const JobRow *row, const JobRow *other, GString *text)
{
    const StoredJob job = {.row = *row}, compared = {.row = other != NULL ? *other : *row};
    for (const RowField *field = FIELDS + FIRST_FROM_SLURM; field < FIELDS + END_FROM_SLURM; field++) {
        if (other != NULL ? !field->is_counted || !field_differs(field, &job, &compared) : is_unknown(field, &job))
            continue;
        /* Messages use Slurm's name for it, which is a keyword in SQL. */
        const char *column = strcmp(field->column, "partition_name") == 0 ? "partition" : field->column;
        g_autofree char *escaped = is_text(field) ? g_strescape(field_text(field, &job), NULL) : NULL;
        if (escaped != NULL)
            g_string_append_printf(text, " %s=\"%s\"", column, escaped);
        else
            g_string_append_printf(text, " %s=%" PRId64, column, row_field_number(field, &job));
    }
}
