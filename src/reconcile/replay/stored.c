/* Explains the stored hours that a rollup of today's rows would not give. */
#include "reconcile/replay/replay.h"

#include "base/windows.h"
#include "reconcile/replay/boot_waits.h"
#include "reconcile/replay/candidates.h"
#include "reconcile/replay/rollup.h"

static bool hour_matches(const Worksheet *sheet, const Hour *hour)
{
    for (const HourCell *cell = hour->cells; cell < hour->cells + sheet->tres_count; cell++) {
        if (cell->row != NULL && !cell_matches(cell, cell->replay))
            return false;
    }
    return true;
}

/* Whether a job row that was written before the hour's rollup has the flag that old releases do not set. */
static bool start_flag_precedes_rollup(const Worksheet *sheet, const Hour *hour)
{
    for (size_t i = 0; i < sheet->facts->job_count; i++) {
        const JobRow *row = &sheet->facts->jobs[i]->row;
        if ((row->flags & JOB_FLAG_START_RECEIVED) != 0 && row->modified <= hour->rolled_at)
            return true;
    }
    return false;
}

/* A usage row that was first read after an upgrade may have been written before it, by other rules. */
static bool try_older_releases(const Worksheet *sheet, Hour *hour)
{
    if (hour->node_events->len == 0 && hour->reservations->len == 0)
        return false;
    Release stated = hour->release;
    bool flagged = start_flag_precedes_rollup(sheet, hour);
    for (Release older = release_of_earlier_rollup(stated); older != 0; older = release_of_earlier_rollup(older)) {
        if (flagged && !release_follows(older, RULE_START_FLAG))
            break;
        rollup_replay(sheet, hour, older);
        if (hour_matches(sheet, hour))
            return true;
    }
    rollup_replay(sheet, hour, stated);
    return false;
}

static void enter_late_records(const Worksheet *sheet, Hour *hour)
{
    FOR_EACH (const Candidate, candidate, hour->late) {
        for (size_t t = 0; t < sheet->tres_count; t++)
            hour_adjust(hour, t, candidate_cause(candidate), candidate_subject(candidate),
                        figures_scale(candidate->effect, tres_set_count(candidate_tres(candidate), sheet->tres[t])));
    }
}

/* slurmdbd writes no usage row without a registration, so a row proves that there was one, which is now purged. A purge
 * never takes the current registration, so a cluster that has none at all is explained this way only in purged time,
 * for which archives may be the only source. */
static void restore_purged_registration(const Worksheet *sheet, Hour *hour)
{
    bool was_registered = inventory_tracked_at(sheet->facts->inventory, TIME_MAX - 1) != NULL ||
                          hour->window.from < sheet->facts->cluster->jobs_purged_before;
    if (hour->registrations->len > 0 || !was_registered)
        return;
    for (size_t t = 0; t < sheet->tres_count; t++) {
        const HourCell *cell = &hour->cells[t];
        if (cell->row == NULL)
            continue;
        Figures lost = {0, cell->stored[COLUMN_DOWN] - cell->replay.down,
                        cell->stored[COLUMN_PLANNED_DOWN] - cell->replay.planned_down,
                        cell->row->overcommitted == 0 ? cell->stored[COLUMN_REPORTED] : 0};
        hour_adjust(hour, t, CAUSE_EVENTS_PURGED, NO_SUBJECT, lost);
    }
}

/* Notes the Allocated that the rows have beyond the replay. In time that lacks jobs, that is its cause. */
static void enter_purged_jobs(const Worksheet *sheet, Hour *hour)
{
    hour->jobs_purged = windows_overlap(sheet->facts->lost, hour->window);
    for (size_t t = 0; t < sheet->tres_count; t++) {
        const HourCell *cell = &hour->cells[t];
        if (cell->row == NULL || cell_matches(cell, cell->replay))
            continue;
        int64_t excess = MAX(0, cell->stored[COLUMN_ALLOCATED] - cell->replay.allocated);
        hour->excess = MAX(hour->excess, excess);
        if (hour->jobs_purged)
            hour_adjust(hour, t, CAUSE_JOBS_PURGED, NO_SUBJECT, (Figures){.allocated = excess});
    }
}

static bool events_may_be_purged(const Worksheet *sheet, const Hour *hour)
{
    const DayFacts *facts = sheet->facts;
    bool precedes_events = window_precedes_events(facts, hour->window);
    bool goes_by_start = release_follows(hour->release, RULE_PURGE_BY_SUBMIT_TIME);
    bool goes_with_jobs = goes_by_start ? purge_may_reach(facts->cluster, hour->window.from)
                                        : hour->window.from < facts->cluster->jobs_purged_before;
    return (precedes_events || goes_with_jobs) && !hour_differs_by_one_second(sheet, hour);
}

static void enter_purged_events(const Worksheet *sheet, Hour *hour)
{
    for (size_t t = 0; t < sheet->tres_count; t++) {
        const HourCell *cell = &hour->cells[t];
        if (cell->row != NULL && !cell_matches(cell, cell->replay))
            hour_adjust(
                hour, t, CAUSE_EVENTS_PURGED, NO_SUBJECT,
                (Figures){.down = MAX(0, cell->stored[COLUMN_DOWN] - cell->replay.down),
                          .planned_down = MAX(0, cell->stored[COLUMN_PLANNED_DOWN] - cell->replay.planned_down)});
    }
}

void stored_explain(Worksheet *sheet)
{
    Hour *end = sheet->hours + sheet->hour_count;
    for (Hour *hour = sheet->hours; hour < end; hour++) {
        if (!hour->has_rows)
            continue;
        rollup_replay(sheet, hour, hour->release);
        hour->agrees = hour_matches(sheet, hour) || (hour->registrations->len > 0 && try_older_releases(sheet, hour));
        restore_purged_registration(sheet, hour);
    }
    boot_waits_explain(sheet);
    /* Each search compares with the other hours as today's rows give them, so nothing is entered until all are done. */
    for (Hour *hour = sheet->hours; hour < end; hour++) {
        if (hour->has_rows && !hour_matches(sheet, hour))
            hour->late = candidates_search(sheet, hour);
    }
    for (Hour *hour = sheet->hours; hour < end; hour++) {
        if (hour->late != NULL)
            enter_late_records(sheet, hour);
        else if (events_may_be_purged(sheet, hour))
            enter_purged_events(sheet, hour);
        enter_purged_jobs(sheet, hour);
    }
}

bool cpu_sums_were_purged(const Worksheet *sheet, const Hour *hour, size_t tres)
{
    Window extent = sheet->facts->usage_extent;
    return !tres_is_gres(sheet->tres[tres]) && hour->has_rows &&
           (window_seconds(extent) == 0 || hour->window.to <= extent.from);
}

FindingCode stored_absence_cause(const Worksheet *sheet, const Hour *hour, size_t tres)
{
    const DayFacts *facts = sheet->facts;
    bool is_listed = hour->cells[tres].listed;
    if (cpu_sums_were_purged(sheet, hour, tres))
        return CAUSE_USAGE_PURGED;
    if (hour->has_rows)
        return is_listed ? CAUSE_COUNT : CAUSE_TRES_NOT_TRACKED;
    if (facts->listed != NULL && windows_overlap(facts->listed, hour->window))
        return CAUSE_SUMS_NOT_READ;
    if (hour->window.from + HOUR_SECONDS > facts->cluster->rolled_to[GRAIN_HOUR])
        return CAUSE_NOT_ROLLED_UP;
    if (hour->registrations->len > 0 && !is_listed)
        return CAUSE_TRES_NOT_TRACKED;
    if (hour->window.to <= facts->usage_extent.from ||
        (window_seconds(facts->usage_extent) == 0 && hour->window.from < facts->cluster->jobs_purged_before))
        return CAUSE_USAGE_PURGED;
    return is_listed ? CAUSE_USAGE_MISSING : CAUSE_NOT_REGISTERED;
}
