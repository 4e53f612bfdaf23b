#include "ledger/intake_state.h"
#include "ledger/job_columns.h"
#include "ledger/step_list.h"

#include <inttypes.h>
#include <string.h>

/* Rows come in the order of their jobs' keys, so the ids are read ahead, a stretch of keys at a time. */
typedef struct {
    GArray *ids; /* JobId of every job whose key is from `first_key` up to the last one's */
    int64_t first_key;
    guint next;
    guint next_of_batch;
} JobIds;

/* Moves `*next` past the smaller keys. The id of the job there if it has that key, or else 0. */
static int64_t seek_key(const GArray *ids, guint *next, int64_t key)
{
    while (*next < ids->len && g_array_index(ids, JobId, *next).key < key)
        (*next)++;
    return *next < ids->len && g_array_index(ids, JobId, *next).key == key ? g_array_index(ids, JobId, *next).id : 0;
}

/* 0 if the ledger has no row with that key. */
static int64_t find_job(Intake *intake, JobIds *ahead, uint64_t job_key)
{
    int64_t key = (int64_t)job_key;
    /* A backfill's slice brings its jobs and their steps together, in the same order. */
    int64_t id = seek_key(intake->batch_jobs, &ahead->next_of_batch, key);
    if (id != 0)
        return id;

    id = seek_key(ahead->ids, &ahead->next, key);
    if (key < ahead->first_key || ahead->next == ahead->ids->len) {
        g_array_set_size(ahead->ids, 0);
        ahead->next = 0;
        Query *query = query_for_cluster(intake->ledger, sql_intake_job_ids, &intake->cluster);
        query_bind_int(query, ":key", key);
        while (query_next(query))
            g_array_append_vals(ahead->ids, &(JobId){query_int(query, 0), query_int(query, 1)}, 1);
        id = seek_key(ahead->ids, &ahead->next, key);
    }
    ahead->first_key = key;
    return id;
}

static void report_change(Intake *intake, const StepRow *before)
{
    g_autofree char *subject = g_strdup_printf("step %s of row %" PRIu64, step_row_label(before).text, before->job_key);
    g_autofree char *values = g_strdup_printf("time_start=%" PRId64 " time_end=%" PRId64 " tres=\"%s\" nodelist=\"%s\"",
                                              before->start, before->end, before->tres->text, before->nodelist);
    if (intake_keep_revision(intake, subject, values))
        findings_add(intake->findings, finding_kind(FINDING_ROW_CHANGED), subject, (Window){before->start, before->end},
                     0, "%s changed in the source after it had ended; it had %s", subject, values)
            ->severity = SEVERITY_NOTICE;
}

/* What a read tells about a job's steps that the ledger did not know. */
typedef struct {
    bool adds_evidence; /* a step is new, or is not as it was */
    int64_t first_end;  /* the earliest end of a step that has only ended since; TIME_MAX if there is none */
} StepNews;

static bool differ_only_in_end(const StepRow *a, const StepRow *b)
{
    return a->start == b->start && a->tres == b->tres && strcmp(a->nodelist, b->nodelist) == 0;
}

/* Adds to `steps` the stored ones that it lacks, which a purge removed. */
static StepNews merge_stored_steps(Intake *intake, const GArray *stored, GArray *steps)
{
    guint delivered = steps->len;
    guint known = 0;
    int64_t first_end = TIME_MAX;
    for (guint i = 0, next = 0; i < stored->len; i++) {
        const StepRow *before = &g_array_index(stored, StepRow, i);
        while (next < delivered && step_row_compare(&g_array_index(steps, StepRow, next), before) < 0)
            next++;
        if (next == delivered || step_row_compare(&g_array_index(steps, StepRow, next), before) != 0) {
            g_array_append_vals(steps, before, 1);
            continue;
        }
        const StepRow *after = &g_array_index(steps, StepRow, next);
        if (differ_only_in_end(before, after) && (before->end == after->end || before->end == 0)) {
            known++;
            first_end = MIN(first_end, before->end != after->end ? after->end : TIME_MAX);
        } else if (before->end != 0) {
            report_change(intake, before);
        }
    }
    g_array_sort(steps, step_row_compare);
    return (StepNews){known < delivered, first_end};
}

/* `steps` are one job's, in order. */
static StepNews put_steps(Intake *intake, int64_t job, GArray *steps, bool may_have_steps, GString *buffer)
{
    Query *query = NULL;
    StepNews news = {true, TIME_MAX};
    if (may_have_steps) {
        g_autoptr(GArray) stored = g_array_new(FALSE, FALSE, sizeof(StepRow));
        query = query_start(intake->ledger, sql_jobs_steps);
        query_bind_int(query, ":first", job);
        query_bind_int(query, ":last", job);
        if (query_next(query))
            step_list_read(query, g_array_index(steps, StepRow, 0).job_key, stored);
        news = merge_stored_steps(intake, stored, steps);
    }
    if (news.adds_evidence || news.first_end < TIME_MAX)
        step_list_store(intake->ledger, job, &g_array_index(steps, StepRow, 0), steps->len, buffer);
    if (query != NULL)
        query_stop(query);
    return news;
}

static void mark_placement(Intake *intake, int64_t id)
{
    Query *query = query_start(intake->ledger, sql_jobs_by_ledger_id);
    query_bind_int(query, ":job", id);
    while (query_next(query)) {
        StoredJob job;
        stored_job_read(query, &job);
        /* The steps of a resized row also bear on the rows that follow it. */
        int64_t until = job.row.state == JOB_STATE_RESIZING ? TIME_MAX : 0;
        intake_mark(intake, intake->stale_placement, (Window){job_row_began(&job.row), until});
    }
}

void intake_add_steps(Intake *intake, const GArray *steps)
{
    g_autoptr(GArray) ids = g_array_new(FALSE, FALSE, sizeof(JobId));
    JobIds ahead = {.ids = ids};
    g_autoptr(GArray) of_job = g_array_new(FALSE, FALSE, sizeof(StepRow));
    g_autoptr(GString) buffer = g_string_new("");
    int64_t last_with_steps = query_single_int(query_start(intake->ledger, sql_intake_last_job_with_steps), 0);
    for (guint first = 0, end = 0; first < steps->len; first = end) {
        uint64_t key = g_array_index(steps, StepRow, first).job_key;
        bool in_order = true;
        for (end = first + 1; end < steps->len && g_array_index(steps, StepRow, end).job_key == key; end++)
            in_order &=
                step_row_compare(&g_array_index(steps, StepRow, end - 1), &g_array_index(steps, StepRow, end)) < 0;
        int64_t job = find_job(intake, &ahead, key);
        if (job == 0)
            continue;

        g_array_set_size(of_job, 0);
        g_array_append_vals(of_job, &g_array_index(steps, StepRow, first), end - first);
        if (!in_order)
            g_array_sort(of_job, step_row_compare);
        StepNews news = put_steps(intake, job, of_job, job <= last_with_steps, buffer);
        if (news.adds_evidence && job <= intake->last_earlier_id)
            mark_placement(intake, job);
        /* To placement, an end only shows that the job was still alive then. */
        if (news.first_end < TIME_MAX)
            intake_mark(intake, intake->stale_placement, (Window){news.first_end - 1, TIME_MAX});
        last_with_steps = MAX(last_with_steps, job);
    }
}

void intake_add_suspensions(Intake *intake, const GArray *suspensions)
{
    g_autoptr(GArray) ids = g_array_new(FALSE, FALSE, sizeof(JobId));
    JobIds ahead = {.ids = ids};
    for (guint i = 0; i < suspensions->len; i++) {
        const SuspensionRow *suspension = &g_array_index(suspensions, SuspensionRow, i);
        int64_t job = find_job(intake, &ahead, suspension->job_key);
        if (job == 0)
            continue;
        Query *query = query_start(intake->ledger, sql_intake_put_suspension);
        query_bind_int(query, ":job", job);
        query_bind_int(query, ":start", suspension->start);
        query_bind_int(query, ":end", suspension->end);
        query_run(query);
    }
}
