#include "reconcile/replay/suspects.h"

#include "reconcile/replay/rollup.h"

const TresSet *suspect_tres(const Suspect *suspect)
{
    return suspect->job != NULL ? suspect->job->row.tres : suspect->event->tres;
}

Subject suspect_subject(const Suspect *suspect)
{
    return suspect->job != NULL ? job_subject(&suspect->job->row) : node_subject(suspect->event->node);
}

FindingCode suspect_cause(const Suspect *suspect)
{
    static const FindingCode causes[] = {
        [START_MISSING] = CAUSE_LATE_RECORD,     [END_MISSING] = CAUSE_LATE_RECORD,  [NOT_YET_HELD] = CAUSE_HELD_JOB,
        [JOB_GONE] = CAUSE_REROLLED_AFTER_PURGE, [EVENT_MISSING] = CAUSE_LATE_EVENT, [EVENT_OPEN] = CAUSE_LATE_EVENT,
    };
    return causes[suspect->kind];
}

JobRow suspect_job_row(const Suspect *suspect)
{
    JobRow row = suspect->job->row;
    if (suspect->kind == END_MISSING)
        row.end = 0;
    else if (suspect->kind == NOT_YET_HELD)
        row.eligible = job_row_began(&row);
    else
        row.start = 0;
    return row;
}

static Figures effect_in(const Hour *hour, const Suspect *suspect)
{
    if (suspect->job != NULL) {
        JobRow then = suspect_job_row(suspect);
        return figures_add(rollup_job_effect(hour, &then), rollup_job_effect(hour, &suspect->job->row), -1);
    }
    EventRow open = *suspect->event;
    open.end = 0;
    Figures then = suspect->kind == EVENT_OPEN ? rollup_event_effect(hour, &open) : (Figures){0};
    return figures_add(then, rollup_event_effect(hour, suspect->event), -1);
}

/* Whether the rows of `other` show that the suspect was as it is today when they were written. */
static bool is_cleared_by(const Worksheet *sheet, const Hour *other, const Suspect *suspect)
{
    if (!other->agrees && suspect->kind != NOT_YET_HELD)
        return false;
    Figures effect = effect_in(other, suspect);
    for (size_t t = 0; !figures_are_zero(effect) && t < sheet->tres_count; t++) {
        const Cell *cell = &other->cells[t];
        Figures then = figures_add(cell->replay, effect, tres_set_count(suspect_tres(suspect), sheet->tres[t]));
        if (cell->row == NULL)
            continue;
        /* Whole hours of a held job look like those of any job of its size, so it must fit into each of its hours. */
        if (other->agrees ? !cell_matches(cell, then) : rollup_clamp(then).allocated > cell->stored[COLUMN_ALLOCATED])
            return true;
    }
    return false;
}

/* What had not arrived for this rollup had not for an earlier one, and what was gone stayed gone for a later one. */
static bool is_cleared(const Worksheet *sheet, const Hour *hour, const Suspect *suspect)
{
    for (const Hour *other = sheet->hours; other < sheet->hours + sheet->hour_count; other++) {
        bool is_witness =
            suspect->kind == JOB_GONE ? other->rolled_at >= hour->rolled_at : other->rolled_at <= hour->rolled_at;
        if (other != hour && other->has_rows && is_witness && is_cleared_by(sheet, other, suspect))
            return true;
    }
    return false;
}

static bool consider(const Worksheet *sheet, const Hour *hour, Suspect suspect, bool even_without_effect,
                     GArray *suspects)
{
    suspect.effect = effect_in(hour, &suspect);
    if ((figures_are_zero(suspect.effect) && !even_without_effect) || is_cleared(sheet, hour, &suspect))
        return false;
    g_array_append_val(suspects, suspect);
    return true;
}

static void consider_job(const Worksheet *sheet, const Hour *hour, const Job *job, GArray *suspects)
{
    const JobRow *row = &job->row;
    /* A row that was written after the rollup had not been purged by then. */
    if (job->presence != PRESENCE_IN_SOURCE && row->modified < hour->rolled_at)
        consider(sheet, hour, (Suspect){.kind = JOB_GONE, .job = job}, false, suspects);

    /* The fix for a runaway job leaves mod_time alone. It makes the job last no time, and rewinds the rollup. */
    bool is_fixed_runaway =
        row->end == job_row_began(row) && hour->window.to > sheet->facts->cluster->rolled_to[GRAIN_HOUR];
    if (row->modified < hour->rolled_at && !is_fixed_runaway)
        return;
    if (row->eligible == 0) {
        consider(sheet, hour, (Suspect){.kind = NOT_YET_HELD, .job = job}, false, suspects);
        return;
    }
    bool ended_late = consider(sheet, hour, (Suspect){.kind = END_MISSING, .job = job}, false, suspects);
    consider(sheet, hour, (Suspect){.kind = START_MISSING, .job = job}, ended_late, suspects);
}

GArray *suspects_collect(const Worksheet *sheet, const Hour *hour)
{
    const DayFacts *facts = sheet->facts;
    GArray *suspects = g_array_new(FALSE, FALSE, sizeof(Suspect));
    for (size_t i = 0; i < facts->job_count; i++) {
        const Job *job = facts->jobs[i];
        if (job->row.start < hour->window.to && job->row.tres->length > 0)
            consider_job(sheet, hour, job, suspects);
    }

    /* Events have no mod_time, so they are suspected only where the downtime is what differs. */
    bool downtime_differs = false;
    for (const Cell *cell = hour->cells; cell < hour->cells + sheet->tres_count; cell++) {
        Figures replay = rollup_clamp(cell->replay);
        downtime_differs |= cell->row != NULL && (cell->stored[COLUMN_DOWN] != replay.down ||
                                                  cell->stored[COLUMN_PLANNED_DOWN] != replay.planned_down);
    }
    for (guint i = 0; downtime_differs && i < facts->events->len; i++) {
        const EventRow *event = &g_array_index(facts->events, EventRow, i);
        if (event->node == NULL || event->tres->length == 0)
            continue;
        consider(sheet, hour, (Suspect){.kind = EVENT_MISSING, .event = event}, false, suspects);
        consider(sheet, hour, (Suspect){.kind = EVENT_OPEN, .event = event}, false, suspects);
    }
    return suspects;
}

GArray *suspects_collect_reserved(const Worksheet *sheet, const Hour *hour)
{
    GArray *suspects = g_array_new(FALSE, FALSE, sizeof(Suspect));
    for (guint i = 0; i < sheet->irregular_jobs->len; i++) {
        const Job *job = sheet->irregular_jobs->pdata[i];
        if (job->row.reservation == 0 || job->row.start >= hour->window.to || job->row.modified < hour->rolled_at)
            continue;
        const Suspect both[] = {{.kind = END_MISSING, .job = job}, {.kind = START_MISSING, .job = job}};
        for (size_t k = 0; k < G_N_ELEMENTS(both); k++) {
            if (effect_in(hour, &both[k]).allocated == 0)
                g_array_append_vals(suspects, &both[k], 1);
        }
    }
    return suspects;
}
