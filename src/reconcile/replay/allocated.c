/* The Allocated column: what the jobs held, and why the rollup counts them differently. */
#include "reconcile/replay/replay.h"

#include "model/cpus.h"
#include "reconcile/replay/rollup.h"

HeldCount job_held(const Job *job, const Tres *tres)
{
    if (tres->type == NULL && job->total_is_limit && tres_is_gres(tres))
        return holdings_total(job->holdings, job->holding_count, tres->kind);
    if (tres->type == NULL) {
        int64_t total = tres_set_total(job->row.tres, tres->kind);
        return (HeldCount){total, total, total};
    }
    HeldCount held = {0};
    for (size_t i = 0; i < job->holding_count; i++) {
        const Holding *holding = &job->holdings[i];
        if (holding->type == tres->type && holding->kind == tres->kind)
            held = (HeldCount){held.best + holding->count, holding->of_type.min, holding->of_type.max};
    }
    return held;
}

Window job_counted_span(const Worksheet *sheet, const Job *job)
{
    return (Window){job->span.from, MIN(job->span.to, sheet->facts->cluster->horizon)};
}

static HourRange job_hours(const Worksheet *sheet, const Job *job)
{
    return worksheet_hours(sheet, (Window){job->row.start, job->row.end != 0 ? job->row.end : TIME_MAX});
}

static bool has_ordinary_times(const Worksheet *sheet, const JobRow *row)
{
    int64_t horizon = sheet->facts->cluster->horizon;
    bool ends_in_view = horizon >= sheet->facts->day.to || (row->end != 0 && row->end <= horizon);
    return row->eligible != 0 && row->eligible <= row->start && row->submit <= row->start && ends_in_view;
}

static void sum_job(const Worksheet *sheet, const Job *job, HourRange range, size_t tres, HeldCount held,
                    int64_t recorded)
{
    const JobRow *row = &job->row;
    Window span = job_counted_span(sheet, job);
    GresKind kind = sheet->tres[tres]->kind;
    for (Hour *hour = range.first; hour < range.end; hour++) {
        HourCell *cell = &hour->cells[tres];
        int64_t seconds = job_held_seconds(job, kind, window_intersect(span, hour->window));
        cell->ledger.allocated += held.best * seconds;
        cell->allocated_min += held.min * seconds;
        cell->allocated_max += held.max * seconds;
        cell->used |= recorded > 0;
        Window rolled = rollup_job_window(hour, row);
        if (row->reservation == 0)
            cell->unreserved_jobs += recorded * job_held_seconds(job, kind, rolled);
        else
            cell->reserved_jobs += recorded * rollup_ignore_jobs_seconds(hour, row, rolled);
    }
}

void allocated_sum(Worksheet *sheet)
{
    sheet->job_outlines = g_new(JobOutline, sheet->facts->job_count);
    sheet->job_cells = g_new0(JobCell, sheet->facts->job_count * sheet->tres_count);
    for (size_t i = 0; i < sheet->facts->job_count; i++) {
        const Job *job = sheet->facts->jobs[i];
        sheet->job_outlines[i] =
            (JobOutline){job->row.eligible, job->row.start, job->row.end != 0 ? job->row.end : TIME_MAX,
                         job->row.association, has_ordinary_times(sheet, &job->row) && job->suspension_count == 0};
        if (job->row.tres->length == 0)
            continue;
        HourRange range = job_hours(sheet, job);
        bool regular = job->row.reservation == 0 && has_ordinary_times(sheet, &job->row);
        for (size_t t = 0; t < sheet->tres_count; t++) {
            HeldCount held = job_held(job, sheet->tres[t]);
            int64_t recorded = tres_set_count(job->row.tres, sheet->tres[t]);
            sheet->job_cells[i * sheet->tres_count + t] = (JobCell){held.best, recorded};
            if (held.best != 0 || held.max != 0 || recorded != 0)
                sum_job(sheet, job, range, t, held, recorded);
            regular = regular && held.best == recorded;
        }
        if (!regular)
            g_ptr_array_add(sheet->irregular_jobs, (gpointer)job);
    }
}

static FindingCode count_cause(const Job *job, const Tres *tres, int64_t held, int64_t recorded)
{
    if (job->total_is_limit && recorded > held)
        return CAUSE_SHRINK_NOT_RECORDED;
    if (tres->type == NULL)
        return CAUSE_UNTYPED_COUNT_LOW;
    return recorded < held ? CAUSE_TYPE_NOT_RECORDED : CAUSE_TYPE_MISRECORDED;
}

/* The cluster's row counts a job in a reservation also while it is suspended, if it counts it at all. */
static int64_t counted_seconds(const Hour *hour, const Job *job, GresKind kind, Window part, bool for_cluster)
{
    return for_cluster && job->row.reservation != 0 ? rollup_job_seconds(hour, &job->row, part)
                                                    : job_held_seconds(job, kind, part);
}

void job_enter_causes(const Worksheet *sheet, const Hour *hour, const Job *job, size_t tres, bool for_cluster,
                      GArray *entries)
{
    const JobRow *row = &job->row;
    EntrySubject subject = job_subject(row);
    Window span = job_counted_span(sheet, job);
    GresKind kind = sheet->tres[tres]->kind;
    int64_t seconds = job_held_seconds(job, kind, window_intersect(span, hour->window));
    int64_t held = job_held(job, sheet->tres[tres]).best;
    int64_t recorded = tres_set_count(row->tres, sheet->tres[tres]);
    if (held != recorded)
        entries_add(entries, tres, count_cause(job, sheet->tres[tres], held, recorded), subject,
                    (recorded - held) * seconds);
    if (recorded == 0)
        return;

    Window rolled = rollup_job_window(hour, row);
    if (window_seconds(rolled) == 0) {
        entries_add(entries, tres, row->eligible == 0 ? CAUSE_HELD_JOB : CAUSE_ELIGIBLE_AFTER_START, subject,
                    -recorded * seconds);
        return;
    }
    Window before = window_intersect(rolled, (Window){0, span.from});
    Window after = window_intersect(rolled, (Window){MAX(span.from, span.to), TIME_MAX});
    int64_t extra = counted_seconds(hour, job, kind, window_intersect(rolled, span), for_cluster) - seconds;
    entries_add(entries, tres, CAUSE_RESIZE_OVERLAP, subject,
                recorded * counted_seconds(hour, job, kind, before, for_cluster));
    entries_add(entries, tres, CAUSE_PAST_HORIZON, subject,
                recorded * counted_seconds(hour, job, kind, after, for_cluster));
    bool is_counted_twice = extra + seconds > window_overlap(rolled, span);
    entries_add(entries, tres, is_counted_twice ? CAUSE_RESERVATION_ROWS_OVERLAP : CAUSE_JOB_IN_RESERVATION, subject,
                recorded * extra);
}

static void attribute_reservations(const Worksheet *sheet, Hour *hour)
{
    FOR_EACH_POINTER (const Reservation, reservation, hour->reservations) {
        for (size_t t = 0; t < sheet->tres_count; t++) {
            FindingCode reserved = tres_is_gres(sheet->tres[t]) ? CAUSE_RESERVED_GPUS : CAUSE_RESERVED_CPUS;
            hour_enter(hour, t, reservation_is_maintenance(reservation->row) ? CAUSE_MAINTENANCE_RESERVATION : reserved,
                       reservation_subject(reservation->row),
                       rollup_reservation_effect(hour, reservation, sheet->tres[t]));
        }
    }
}

void allocated_attribute(Worksheet *sheet)
{
    FOR_EACH_POINTER (const Job, job, sheet->irregular_jobs) {
        HourRange range = job_hours(sheet, job);
        for (size_t t = 0; t < sheet->tres_count; t++) {
            if (job_held(job, sheet->tres[t]).best == 0 && tres_set_count(job->row.tres, sheet->tres[t]) == 0)
                continue;
            for (Hour *hour = range.first; hour < range.end; hour++)
                job_enter_causes(sheet, hour, job, t, true, hour->entries);
        }
    }
    for (size_t i = 0; i < sheet->hour_count; i++)
        attribute_reservations(sheet, &sheet->hours[i]);
}
