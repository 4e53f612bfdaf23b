/* Which rows are one job is known only once all rows of an id are together. So with KEY_JOB the pieces are sorted
 * twice: by id, and then by their values. If the job is the first key, the second sort takes one id at a time. */
#include "usage/sorted_groups.h"

#include "base/sorter.h"
#include "usage/usage_private.h"

enum { SORT_MEMORY = 4 << 20 };

/* A group's figures are what comes before its values. Most of them are 0, and are left out of a record. */
enum { FIGURE_WORDS = offsetof(UsageGroup, value_count) / sizeof(uint64_t) };
G_STATIC_ASSERT(FIGURE_WORDS <= 64);

/* The start of a record. With KEY_JOB, a JobIdentity stands before it, and that job's label and name at the end. */
typedef struct {
    uint64_t nonzero;    /* a bit for each word of the figures that follows the values */
    uint32_t word_count; /* values and figures */
    bool is_empty;       /* the record only stands for a job row */
    UsageValue words[];
} Piece;

struct SortedGroups {
    const UsageQuery *query;
    size_t job_position; /* among the keys; key_count if there is none */
    size_t piece_offset; /* in a record */
    Sorter *by_id;       /* NULL without KEY_JOB */
    Sorter *by_values;
    bool has_any, has_estimates[GRES_KIND_COUNT];

    UsageGroup *group; /* the one that is being added up, and its job */
    JobIdentity job;
    GString *job_label, *job_name;
};

static const Piece *piece_of(const SortedGroups *sorted, const void *record)
{
    return (const void *)((const char *)record + sorted->piece_offset);
}

/* With the job's texts, which last as long as the record. */
static JobIdentity job_of(const SortedGroups *sorted, const void *record)
{
    const Piece *piece = piece_of(sorted, record);
    JobIdentity job = *(const JobIdentity *)record;
    job.label = (const char *)(piece->words + piece->word_count);
    job.name = job.label + strlen(job.label) + 1;
    return job;
}

static int compare_ids(const void *a, const void *b, void *context G_GNUC_UNUSED)
{
    return COMPARE(((const JobIdentity *)a)->id, ((const JobIdentity *)b)->id);
}

static int compare_values(const SortedGroups *sorted, const UsageValue *a, const JobIdentity *a_job,
                          const UsageValue *b, const JobIdentity *b_job)
{
    int order = 0;
    for (size_t i = 0; i < sorted->query->key_count && order == 0; i++) {
        if (i == sorted->job_position)
            order = job_identity_compare(a_job, b_job);
        else if (a[i].time != b[i].time)
            order = usage_value_compare(sorted->query->keys[i], a[i], b[i]);
    }
    return order;
}

static int compare_records(const void *a, const void *b, void *sorted)
{
    return compare_values(sorted, piece_of(sorted, a)->words, a, piece_of(sorted, b)->words, b);
}

SortedGroups *sorted_groups_new(const UsageQuery *query)
{
    SortedGroups *sorted = g_new(SortedGroups, 1);
    *sorted = (SortedGroups){query, .by_values = sorter_new(compare_records, sorted, SORT_MEMORY),
                             .group = usage_group_new(query->key_count), .job_label = g_string_new(NULL),
                             .job_name = g_string_new(NULL)};
    while (sorted->job_position < query->key_count && query->keys[sorted->job_position] != KEY_JOB)
        sorted->job_position++;
    if (sorted->job_position < query->key_count) {
        sorted->piece_offset = sizeof(JobIdentity);
        sorted->by_id = sorter_new(compare_ids, NULL, SORT_MEMORY);
    }
    return sorted;
}

void sorted_groups_free(SortedGroups *sorted)
{
    g_clear_pointer(&sorted->by_id, sorter_free);
    sorter_free(sorted->by_values);
    g_free(sorted->group);
    g_string_free(sorted->job_label, TRUE);
    g_string_free(sorted->job_name, TRUE);
    g_free(sorted);
}

static void add_record(Sorter *sorter, const JobIdentity *job, const Piece *piece)
{
    size_t size = sizeof *piece + piece->word_count * sizeof *piece->words;
    char *record =
        sorter_add(sorter, job != NULL ? sizeof *job + size + strlen(job->label) + strlen(job->name) + 2 : size);
    if (job == NULL) {
        memcpy(record, piece, size);
        return;
    }
    char *label = mempcpy(mempcpy(record, job, sizeof *job), piece, size);
    g_stpcpy(g_stpcpy(label, job->label) + 1, job->name);
}

static void pack(const UsageGroup *group, Piece *piece)
{
    uint64_t figures[FIGURE_WORDS];
    memcpy(figures, group, sizeof figures);
    memcpy(piece->words, group->values, group->value_count * sizeof *group->values);
    uint32_t count = (uint32_t)group->value_count;
    uint64_t nonzero = 0;
    for (size_t i = 0; i < FIGURE_WORDS; i++) {
        if (figures[i] != 0) {
            nonzero |= UINT64_C(1) << i;
            piece->words[count++].time = (int64_t)figures[i];
        }
    }
    *piece = (Piece){nonzero, count, false};
}

/* Sets only the figures. */
static void unpack(const SortedGroups *sorted, const Piece *piece, UsageGroup *group)
{
    memset(group, 0, FIGURE_WORDS * sizeof(uint64_t));
    const UsageValue *next = piece->words + sorted->query->key_count;
    for (uint64_t left = piece->nonzero; left != 0; left &= left - 1)
        memcpy((char *)group + (size_t)__builtin_ctzll(left) * sizeof *next, next++, sizeof *next);
}

void sorted_groups_add(SortedGroups *sorted, const JobIdentity *row, const UsageGroup *piece)
{
    Piece *packed = g_alloca(sizeof(Piece) + (USAGE_KEY_COUNT + FIGURE_WORDS) * sizeof(UsageValue));
    *packed = (Piece){.is_empty = true};
    if (piece != NULL) {
        pack(piece, packed);
        sorted->has_any = true;
        for (GresKind kind = 0; kind < GRES_KIND_COUNT; kind++)
            sorted->has_estimates[kind] |= piece->held[kind].min != piece->held[kind].max;
    }
    add_record(row != NULL ? sorted->by_id : sorted->by_values, row, packed);
}

bool sorted_groups_are_none(const SortedGroups *sorted)
{
    return !sorted->has_any;
}

bool sorted_groups_have_estimates(const SortedGroups *sorted, GresKind kind)
{
    return sorted->has_estimates[kind];
}

static void begin_group(SortedGroups *sorted, const void *record)
{
    const Piece *piece = piece_of(sorted, record);
    unpack(sorted, piece, sorted->group);
    memcpy(sorted->group->values, piece->words, sorted->query->key_count * sizeof *piece->words);
    if (sorted->by_id == NULL)
        return;
    sorted->job = job_of(sorted, record);
    sorted->job.label = g_string_assign(sorted->job_label, sorted->job.label)->str;
    sorted->job.name = g_string_assign(sorted->job_name, sorted->job.name)->str;
    sorted->group->values[sorted->job_position].job = &sorted->job;
}

static bool continues_group(const SortedGroups *sorted, const void *record)
{
    return record != NULL &&
           compare_values(sorted, sorted->group->values, &sorted->job, piece_of(sorted, record)->words, record) == 0;
}

static void visit_by_values(SortedGroups *sorted, GroupVisitor visit, void *context)
{
    sorter_rewind(sorted->by_values);
    for (const void *record = sorter_next(sorted->by_values); record != NULL;) {
        begin_group(sorted, record);
        while (continues_group(sorted, record = sorter_next(sorted->by_values))) {
            UsageGroup more;
            unpack(sorted, piece_of(sorted, record), &more);
            usage_group_add(sorted->group, &more);
        }
        /* After a failure, the group may lack pieces. */
        if (record != NULL || sorter_check(sorted->by_values, NULL))
            visit(sorted->group, context);
    }
}

/* Moves the pieces of one id to the second sort, each with its whole job. Returns the first record of the next id. */
static const void *identify_jobs(SortedGroups *sorted, JobIdentities *jobs, const void *record)
{
    job_identities_clear(jobs);
    for (uint32_t id = ((const JobIdentity *)record)->id; record != NULL && ((const JobIdentity *)record)->id == id;
         record = sorter_next(sorted->by_id)) {
        JobIdentity row = job_of(sorted, record);
        const JobIdentity *job = job_identities_get(jobs, &row);
        if (!piece_of(sorted, record)->is_empty)
            add_record(sorted->by_values, job, piece_of(sorted, record));
    }
    return record;
}

static void visit_by_jobs(SortedGroups *sorted, GroupVisitor visit, void *context)
{
    g_autoptr(JobIdentities) jobs = job_identities_new();
    sorter_rewind(sorted->by_id);
    for (const void *record = sorter_next(sorted->by_id); record != NULL;) {
        record = identify_jobs(sorted, jobs, record);
        if (record != NULL ? sorted->job_position == 0 : sorter_check(sorted->by_id, NULL)) {
            visit_by_values(sorted, visit, context);
            sorter_clear(sorted->by_values);
        }
    }
}

bool sorted_groups_visit(SortedGroups *sorted, GroupVisitor visit, void *context, GError **error)
{
    if (sorted->by_id != NULL)
        visit_by_jobs(sorted, visit, context);
    else
        visit_by_values(sorted, visit, context);
    return (sorted->by_id == NULL || sorter_check(sorted->by_id, error)) && sorter_check(sorted->by_values, error);
}
