/* steps.c: steps and suspensions, which are stored under their job. */
#include "ledger/facts/steps.h"
#include "engine/import/import.h"

#include <inttypes.h>
#include <string.h>

/* Rows come in the order of their jobs' keys, so the ids are read ahead, a stretch of keys at a time. */
typedef struct {
    GArray *ids; /* KeyedJobId of every job whose key is from `first_key` up to the last one's */
    int64_t first_key;
    guint next;
    guint next_of_batch;
} IdCursor;

/* Moves `*next` past the smaller keys. The id of the job there if it has that key, or else 0. */
static int64_t seek_key(const GArray *ids, guint *next, int64_t key)
{
    while (*next < ids->len && g_array_index(ids, KeyedJobId, *next).key < key)
        (*next)++;
    return *next < ids->len && g_array_index(ids, KeyedJobId, *next).key == key
               ? g_array_index(ids, KeyedJobId, *next).id
               : 0;
}

/* 0 if the ledger has no row with that key. */
static int64_t find_job(Import *import, IdCursor *ahead, uint64_t job_key)
{
    int64_t key = (int64_t)job_key;
    /* A range of keys brings its jobs and their steps together, in the same order. */
    int64_t id = seek_key(import->batch_jobs, &ahead->next_of_batch, key);
    if (id != 0)
        return id;

    id = seek_key(ahead->ids, &ahead->next, key);
    if (key < ahead->first_key || ahead->next == ahead->ids->len) {
        g_array_unref(ahead->ids);
        ahead->ids = ledger_job_ids_from_key(import->ledger, &import->cluster, key);
        ahead->next = 0;
        id = seek_key(ahead->ids, &ahead->next, key);
    }
    ahead->first_key = key;
    return id;
}

static void report_change(Import *import, const StepRow *before)
{
    g_autofree char *subject = g_strdup_printf("step %s of row %" PRIu64, step_row_label(before).text, before->job_key);
    g_autofree char *values = g_strdup_printf("time_start=%" PRId64 " time_end=%" PRId64 " tres=\"%s\" nodelist=\"%s\"",
                                              before->start, before->end, before->tres->text, before->nodelist);
    if (!import_keep_revision(import, subject, values))
        return;
    Finding *finding =
        findings_add(import->findings, finding_kind(FINDING_ROW_CHANGED), subject, (Window){before->start, before->end},
                     0, "%s changed in the source after it had ended; it had %s", subject, values);
    finding_advise(finding, "no job's total depends on a step, so no action is needed");
    finding->severity = SEVERITY_NOTICE;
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

/* Adds to `steps` the stored ones that it lacks, since a purge has removed those. */
static StepNews merge_stored_steps(Import *import, const Job *stored, GArray *steps)
{
    guint delivered = steps->len;
    guint known = 0;
    int64_t first_end = TIME_MAX;
    for (guint i = 0, next = 0; i < stored->step_count; i++) {
        const StepRow *before = &stored->steps[i];
        while (next < delivered && step_row_compare(&g_array_index(steps, StepRow, next), before) < 0)
            next++;
        if (next == delivered || step_row_compare(&g_array_index(steps, StepRow, next), before) != 0) {
            g_array_append_vals(steps, before, 1);
            continue;
        }
        StepRow *after = &g_array_index(steps, StepRow, next);
        /* A step that the ledger saw end does not begin again with a restore. */
        after->end = after->end != 0 || !differ_only_in_end(before, after) ? after->end : before->end;
        if (differ_only_in_end(before, after) && (before->end == after->end || before->end == 0)) {
            known++;
            first_end = MIN(first_end, before->end != after->end ? after->end : TIME_MAX);
        } else if (before->end != 0 && !import->involves_listing) {
            report_change(import, before);
        }
    }
    g_array_sort(steps, step_row_compare);
    return (StepNews){known < delivered, first_end};
}

/* `steps` are one job's, in order. */
static StepNews put_steps(Import *import, int64_t id, GArray *steps, bool may_have_steps, GString *buffer)
{
    StepNews news = {true, TIME_MAX};
    Job stored = {0};
    if (may_have_steps) {
        ledger_add_steps_to(import->ledger, &stored, id, g_array_index(steps, StepRow, 0).job_key);
        news = merge_stored_steps(import, &stored, steps);
    }
    if (news.adds_evidence || news.first_end < TIME_MAX)
        ledger_store_steps(import->ledger, id, steps, buffer);
    g_free(stored.steps);
    return news;
}

void import_mark_placement(Import *import, int64_t id)
{
    StoredJob job;
    /* The steps of a resized row are also evidence for the rows that follow it. */
    if (ledger_job_by_id(import->ledger, id, &job))
        import_mark(import, import->stale_placement,
                    (Window){job.began, job.row.state == JOB_STATE_RESIZING ? TIME_MAX : 0});
}

void import_steps(Import *import, const GArray *steps)
{
    IdCursor ahead = {.ids = g_array_new(FALSE, FALSE, sizeof(KeyedJobId))};
    g_autoptr(GArray) of_job = g_array_new(FALSE, FALSE, sizeof(StepRow));
    g_autoptr(GString) buffer = g_string_new("");
    int64_t last_with_steps = ledger_last_job_with_steps(import->ledger);
    for (guint first = 0, end = 0; first < steps->len; first = end) {
        uint64_t key = g_array_index(steps, StepRow, first).job_key;
        bool in_order = true;
        for (end = first + 1; end < steps->len && g_array_index(steps, StepRow, end).job_key == key; end++)
            in_order &=
                step_row_compare(&g_array_index(steps, StepRow, end - 1), &g_array_index(steps, StepRow, end)) < 0;
        int64_t job = find_job(import, &ahead, key);
        if (job == 0)
            continue;

        g_array_set_size(of_job, 0);
        g_array_append_vals(of_job, &g_array_index(steps, StepRow, first), end - first);
        if (!in_order)
            g_array_sort(of_job, step_row_compare);
        StepNews news = put_steps(import, job, of_job, job <= last_with_steps, buffer);
        if (news.adds_evidence && job <= import->last_earlier_id)
            import_mark_placement(import, job);
        /* All that placement learns from a step's end is that its job was still running then. */
        if (news.first_end < TIME_MAX)
            import_mark(import, import->stale_placement, (Window){news.first_end - 1, TIME_MAX});
        last_with_steps = MAX(last_with_steps, job);
    }
    g_array_unref(ahead.ids);
}

void import_suspensions(Import *import, const GArray *suspensions)
{
    IdCursor ahead = {.ids = g_array_new(FALSE, FALSE, sizeof(KeyedJobId))};
    FOR_EACH (const SuspensionRow, suspension, suspensions) {
        int64_t job = find_job(import, &ahead, suspension->job_key);
        if (job != 0)
            ledger_store_suspension(import->ledger, job, suspension);
    }
    g_array_unref(ahead.ids);
}
