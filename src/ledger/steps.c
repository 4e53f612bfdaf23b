#include "ledger/steps.h"

#include "ledger/job_reader.h"

#include <string.h>

/* One job's steps so far. Their node lists follow each other in `text`, and are pointed to only at the end. */
typedef struct {
    GArray *steps;
    GString *text;
} StepList;

static StepList step_list_new(void)
{
    return (StepList){g_array_new(FALSE, FALSE, sizeof(StepRow)), g_string_new("")};
}

static void step_list_clear(StepList *list)
{
    g_array_unref(list->steps);
    g_string_free(list->text, TRUE);
}

static void step_list_add(StepList *list, const StepRow *step)
{
    g_array_append_vals(list->steps, step, 1);
    g_string_append_len(list->text, step->nodelist, (gssize)strlen(step->nodelist) + 1);
}

static StepRow step_from_row(Query *query, uint64_t job_key)
{
    return (StepRow){
        .job_key = job_key,
        .id = (int32_t)query_int(query, 1),
        .het_component = (int32_t)query_int(query, 2),
        .start = query_time(query, 3),
        .end = query_time(query, 4),
        .tres = query_tres_set(query, 5),
        .nodelist = query_text(query, 6),
    };
}

static void read_step(Query *query, const Job *job, void *list)
{
    StepRow step = step_from_row(query, job->row.key);
    step_list_add(list, &step);
}

static void hand_over(Job *job, void *context)
{
    StepList *list = context;
    if (list->steps->len == 0)
        return;
    g_free(job->steps);
    g_free(job->step_text);
    job->step_count = list->steps->len;
    job->steps = g_new(StepRow, job->step_count);
    job->step_text = memcpy(g_malloc(list->text->len), list->text->str, list->text->len);
    const char *nodelist = job->step_text;
    for (size_t i = 0; i < job->step_count; i++) {
        job->steps[i] = g_array_index(list->steps, StepRow, i);
        job->steps[i].nodelist = nodelist;
        nodelist += strlen(nodelist) + 1;
    }
    g_array_set_size(list->steps, 0);
    g_string_truncate(list->text, 0);
}

void ledger_attach_steps(Ledger *ledger, Job *const *jobs, size_t count)
{
    static const JobDetailReader reader = {read_step, hand_over};
    StepList list = step_list_new();
    jobs_read_details(query_start(ledger, sql_jobs_steps), jobs, count, &reader, &list);
    step_list_clear(&list);
}

static void add_steps_of_row(Ledger *ledger, int64_t ledger_id, uint64_t key, StepList *list)
{
    Query *query = query_start(ledger, sql_jobs_steps);
    query_bind_int(query, ":first", ledger_id);
    query_bind_int(query, ":last", ledger_id);
    while (query_next(query)) {
        StepRow step = step_from_row(query, key);
        step_list_add(list, &step);
    }
}

void ledger_follow_resizes(Ledger *ledger, const Cluster *cluster, Job *job, bool with_steps)
{
    StepList list = step_list_new();
    for (size_t i = 0; i < job->step_count; i++)
        step_list_add(&list, &job->steps[i]);

    for (int64_t resized_at = job->row.submit;;) {
        Query *query = query_for_cluster(ledger, sql_jobs_resized, cluster);
        query_bind_int(query, ":id", job->row.id);
        query_bind_int(query, ":time", resized_at);
        if (!query_next(query))
            break;
        job->follows_resize = true;
        if (with_steps)
            add_steps_of_row(ledger, query_int(query, 0), (uint64_t)query_int(query, 1), &list);
        resized_at = query_int(query, 2);
    }
    hand_over(job, &list);
    step_list_clear(&list);
}
