#include "reconcile/replay/candidates.h"

#include "reconcile/replay/rollup.h"

const TresSet *candidate_tres(const Candidate *candidate)
{
    return candidate->job != NULL ? candidate->job->row.tres : candidate->event->tres;
}

EntrySubject candidate_subject(const Candidate *candidate)
{
    return candidate->job != NULL ? job_subject(&candidate->job->row) : node_subject(candidate->event->node);
}

FindingCode candidate_cause(const Candidate *candidate)
{
    static const FindingCode causes[] = {
        [START_MISSING] = CAUSE_LATE_RECORD,     [END_MISSING] = CAUSE_LATE_RECORD,  [NOT_YET_HELD] = CAUSE_HELD_JOB,
        [JOB_GONE] = CAUSE_REROLLED_AFTER_PURGE, [EVENT_MISSING] = CAUSE_LATE_EVENT, [EVENT_OPEN] = CAUSE_LATE_EVENT,
    };
    return causes[candidate->kind];
}

JobRow candidate_job_row(const Candidate *candidate)
{
    JobRow row = candidate->job->row;
    if (candidate->kind == END_MISSING)
        row.end = 0;
    else if (candidate->kind == NOT_YET_HELD)
        row.eligible = job_row_began(&row);
    else
        row.start = 0;
    return row;
}

static Figures effect_in(const Hour *hour, const Candidate *candidate)
{
    if (candidate->job != NULL) {
        JobRow then = candidate_job_row(candidate);
        return figures_add(rollup_job_effect(hour, &then), rollup_job_effect(hour, &candidate->job->row), -1);
    }
    EventRow open = *candidate->event;
    open.end = 0;
    Figures then = candidate->kind == EVENT_OPEN ? rollup_event_effect(hour, &open) : (Figures){0};
    return figures_add(then, rollup_event_effect(hour, candidate->event), -1);
}

/* Whether the usage rows of `other` show that the record was already as it is today when they were written. */
static bool is_ruled_out_by(const Worksheet *sheet, const Hour *other, const Candidate *candidate)
{
    if (!other->agrees && candidate->kind != NOT_YET_HELD)
        return false;
    Figures effect = effect_in(other, candidate);
    for (size_t t = 0; !figures_are_zero(effect) && t < sheet->tres_count; t++) {
        const HourCell *cell = &other->cells[t];
        Figures then = figures_add(cell->replay, effect, tres_set_count(candidate_tres(candidate), sheet->tres[t]));
        if (cell->row == NULL)
            continue;
        /* For a whole hour a held job looks like any job of its size, so it is ruled out if any hour lacks room. */
        if (other->agrees ? !cell_matches(cell, then) : rollup_clamp(then).allocated > cell->stored[COLUMN_ALLOCATED])
            return true;
    }
    return false;
}

/* A record that this rollup lacked was also missing for earlier rollups, unless a restore took it. A purged one was
 * missing for later rollups. */
static bool is_ruled_out(const Worksheet *sheet, const Hour *hour, const Candidate *candidate)
{
    if (candidate->kind == END_MISSING && candidate->job->presence == PRESENCE_RESTORED_AWAY)
        return false;
    for (const Hour *other = sheet->hours; other < sheet->hours + sheet->hour_count; other++) {
        bool can_tell =
            candidate->kind == JOB_GONE ? other->rolled_at >= hour->rolled_at : other->rolled_at <= hour->rolled_at;
        if (other != hour && other->has_rows && can_tell && is_ruled_out_by(sheet, other, candidate))
            return true;
    }
    return false;
}

static bool consider(const Worksheet *sheet, const Hour *hour, Candidate candidate, bool even_without_effect,
                     GArray *candidates)
{
    candidate.effect = effect_in(hour, &candidate);
    if ((figures_are_zero(candidate.effect) && !even_without_effect) || is_ruled_out(sheet, hour, &candidate))
        return false;
    g_array_append_val(candidates, candidate);
    return true;
}

static void consider_job(const Worksheet *sheet, const Hour *hour, const Job *job, GArray *candidates)
{
    const JobRow *row = &job->row;
    /* A row that was written after the rollup had not been purged by then. */
    if (job->presence != PRESENCE_IN_SOURCE && row->modified < hour->rolled_at)
        consider(sheet, hour, (Candidate){.kind = JOB_GONE, .job = job}, false, candidates);

    /* The fix for a runaway job leaves mod_time alone. It makes the job last no time, and rewinds the rollup. */
    bool is_fixed_runaway =
        row->end == job_row_began(row) && hour->window.to > sheet->facts->cluster->rolled_to[GRAIN_HOUR];
    if (row->modified < hour->rolled_at && !is_fixed_runaway)
        return;
    if (row->eligible == 0) {
        consider(sheet, hour, (Candidate){.kind = NOT_YET_HELD, .job = job}, false, candidates);
        return;
    }
    bool ended_late = consider(sheet, hour, (Candidate){.kind = END_MISSING, .job = job}, false, candidates);
    consider(sheet, hour, (Candidate){.kind = START_MISSING, .job = job}, ended_late, candidates);
}

GArray *candidates_collect(const Worksheet *sheet, const Hour *hour)
{
    const DayFacts *facts = sheet->facts;
    GArray *candidates = g_array_new(FALSE, FALSE, sizeof(Candidate));
    for (size_t i = 0; i < facts->job_count; i++) {
        const Job *job = facts->jobs[i];
        if (job->row.start < hour->window.to && job->row.tres->length > 0)
            consider_job(sheet, hour, job, candidates);
    }

    /* Events have no mod_time, so they are candidates only where the downtime is what differs. */
    bool downtime_differs = false;
    for (const HourCell *cell = hour->cells; cell < hour->cells + sheet->tres_count; cell++) {
        Figures replay = rollup_clamp(cell->replay);
        downtime_differs |= cell->row != NULL && (cell->stored[COLUMN_DOWN] != replay.down ||
                                                  cell->stored[COLUMN_PLANNED_DOWN] != replay.planned_down);
    }
    for (guint i = 0; downtime_differs && i < facts->events->len; i++) {
        const EventRow *event = &g_array_index(facts->events, EventRow, i);
        if (event->node == NULL || event->tres->length == 0)
            continue;
        consider(sheet, hour, (Candidate){.kind = EVENT_MISSING, .event = event}, false, candidates);
        consider(sheet, hour, (Candidate){.kind = EVENT_OPEN, .event = event}, false, candidates);
    }
    return candidates;
}

GArray *candidates_collect_reloaded(const Worksheet *sheet, const Hour *hour)
{
    GArray *candidates = g_array_new(FALSE, FALSE, sizeof(Candidate));
    for (size_t i = 0; i < sheet->facts->job_count; i++) {
        const Job *job = sheet->facts->jobs[i];
        bool was_old = job->row.end != 0 && job->row.end + DAY_SECONDS < hour->rolled_at;
        if (job->presence != PRESENCE_IN_SOURCE ||
            (was_old && job->row.submit < sheet->facts->cluster->jobs_purged_before))
            consider(sheet, hour, (Candidate){.kind = JOB_GONE, .job = job}, false, candidates);
    }
    return candidates;
}

GArray *candidates_collect_reserved(const Worksheet *sheet, const Hour *hour)
{
    GArray *candidates = g_array_new(FALSE, FALSE, sizeof(Candidate));
    for (guint i = 0; i < sheet->irregular_jobs->len; i++) {
        const Job *job = sheet->irregular_jobs->pdata[i];
        if (job->row.reservation == 0 || job->row.start >= hour->window.to || job->row.modified < hour->rolled_at)
            continue;
        const Candidate both[] = {{.kind = END_MISSING, .job = job}, {.kind = START_MISSING, .job = job}};
        for (size_t k = 0; k < G_N_ELEMENTS(both); k++) {
            if (effect_in(hour, &both[k]).allocated == 0)
                g_array_append_vals(candidates, &both[k], 1);
        }
    }
    return candidates;
}
