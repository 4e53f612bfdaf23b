#include "ledger/intake_state.h"
#include "ledger/internal.h"
#include "ledger/job_columns.h"

#include <inttypes.h>
#include <string.h>

static bool insert_step(Intake *intake, int64_t job, const StepRow *step)
{
    const int64_t values[] = {job,         step->id,  step->het_component,
                              step->start, step->end, ledger_tres_set_id(intake->ledger, step->tres)};
    const int count = G_N_ELEMENTS(values);
    Query *query = query_start(intake->ledger, sql_intake_add_step);
    query_bind_leading(query, values, count);
    sqlite3_bind_text(query->statement, count + 1, step->nodelist, -1, SQLITE_STATIC);
    return query_run(query) > 0;
}

static Query *start_step_query(Intake *intake, const char *sql, int64_t job, const StepRow *step)
{
    Query *query = query_start(intake->ledger, sql);
    query_bind_int(query, ":job", job);
    query_bind_int(query, ":id", step->id);
    query_bind_int(query, ":component", step->het_component);
    return query;
}

static void report_change(Intake *intake, const StepRow *before)
{
    g_autofree char *subject = g_strdup_printf("step %s of row %" PRIu64, step_row_label(before).text, before->job_key);
    g_autofree char *values = g_strdup_printf("time_start=%" PRId64 " time_end=%" PRId64 " tres=\"%s\" nodelist=\"%s\"",
                                              before->start, before->end, before->tres->text, before->nodelist);
    if (intake_keep_revision(intake, subject, values))
        findings_add(intake->findings, "row-changed", SEVERITY_NOTICE, subject, (Window){before->start, before->end}, 0,
                     "%s changed in the source after it had ended; it had %s", subject, values);
}

/* Returns whether the ledger's copy was different. */
static bool update_step(Intake *intake, int64_t job, const StepRow *step)
{
    Query *query = start_step_query(intake, sql_intake_step, job, step);
    if (!query_next(query))
        return false;
    StepRow before = *step;
    before.start = query_int(query, 0);
    before.end = query_int(query, 1);
    before.tres = query_tres_set(query, 2);
    before.nodelist = query_text(query, 3);
    bool differs = before.start != step->start || before.end != step->end || before.tres != step->tres ||
                   g_strcmp0(before.nodelist, step->nodelist) != 0;
    if (differs && before.end != 0)
        report_change(intake, &before);
    query_stop(query);
    if (differs) {
        query_run(start_step_query(intake, sql_intake_delete_step, job, step));
        insert_step(intake, job, step);
    }
    return differs;
}

static void mark_placement(Intake *intake, int64_t id)
{
    Query *query = query_start(intake->ledger, sql_intake_job);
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
    for (guint i = 0; i < steps->len;) {
        uint64_t key = g_array_index(steps, StepRow, i).job_key;
        int64_t job = intake_job_id(intake, key);
        bool changed = false;
        for (; i < steps->len && g_array_index(steps, StepRow, i).job_key == key; i++) {
            const StepRow *step = &g_array_index(steps, StepRow, i);
            if (job != 0 && (insert_step(intake, job, step) || update_step(intake, job, step)))
                changed = true;
        }
        if (changed && job <= intake->last_earlier_id)
            mark_placement(intake, job);
    }
}

void intake_add_suspensions(Intake *intake, const GArray *suspensions)
{
    for (guint i = 0; i < suspensions->len; i++) {
        const SuspensionRow *suspension = &g_array_index(suspensions, SuspensionRow, i);
        int64_t job = intake_job_id(intake, suspension->job_key);
        if (job == 0)
            continue;
        Query *query = query_start(intake->ledger, sql_intake_put_suspension);
        query_bind_int(query, ":job", job);
        query_bind_int(query, ":start", suspension->start);
        query_bind_int(query, ":end", suspension->end);
        query_run(query);
    }
}
