#include "ledger/steps.h"

#include "ledger/job_reader.h"
#include "ledger/step_list.h"

#include <string.h>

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

static void read_steps(Query *query, Job *job, uint64_t key, GArray *scratch)
{
    g_array_set_size(scratch, 0);
    step_list_read(query, key, scratch);
    if (scratch->len > 0)
        add_steps(job, scratch);
}

static void read_own_steps(Query *query, Job *job, void *scratch)
{
    read_steps(query, job, job->row.key, scratch);
}

void ledger_attach_steps(Ledger *ledger, Job *const *jobs, size_t count)
{
    g_autoptr(GArray) scratch = g_array_new(FALSE, FALSE, sizeof(StepRow));
    jobs_read_details(query_start(ledger, sql_jobs_steps), jobs, count, read_own_steps, scratch);
}

void ledger_follow_resizes(Ledger *ledger, const Cluster *cluster, Job *job, bool with_steps)
{
    g_autoptr(GArray) scratch = g_array_new(FALSE, FALSE, sizeof(StepRow));
    for (int64_t resized_at = job->row.submit;;) {
        Query *earlier = query_for_cluster(ledger, sql_jobs_resized, cluster);
        query_bind_int(earlier, ":id", job->row.id);
        query_bind_int(earlier, ":time", resized_at);
        if (!query_next(earlier))
            return;
        job->follows_resize = true;
        resized_at = query_int(earlier, 2);

        Query *steps = query_start(ledger, sql_jobs_steps);
        query_bind_int(steps, ":first", query_int(earlier, 0));
        query_bind_int(steps, ":last", query_int(earlier, 0));
        while (with_steps && query_next(steps))
            read_steps(steps, job, (uint64_t)query_int(earlier, 1), scratch);
    }
}
