#include "reconcile/hour_evidence.h"

#include "reconcile/day_findings.h"
#include "reconcile/replay/candidates.h"

/* slurmdbd rolls an hour up as soon as it is over. */
enum { LATE_ROLLUP_SECONDS = 2 * HOUR_SECONDS };

static HourEvidence evidence_of_sums(const Worksheet *sheet, const Hour *hour)
{
    HourEvidence evidence = {hour->window.from, SUMS_NONE, .excess = hour->excess};
    int64_t due = hour->window.to + LATE_ROLLUP_SECONDS;
    if (hour->has_rows && hour->rolled_at <= due)
        evidence.sums = SUMS_ON_TIME;
    else if (hour->has_rows)
        evidence.sums = hour->first_rolled_at > due ? SUMS_LATE : SUMS_REWRITTEN;
    /* A purged job that ran in a reservation shows only in its association's rows. */
    if (hour->agrees && purge_may_reach(sheet->facts->cluster, hour->window.from) &&
        sheet->facts->account_usage != NULL)
        evidence.excess = hour_account_surplus(sheet, hour);
    return evidence;
}

static bool explains_hour(const Hour *hour, const Job *job)
{
    for (guint i = 0; hour->late != NULL && i < hour->late->len; i++) {
        if (g_array_index(hour->late, Candidate, i).job == job)
            return true;
    }
    return false;
}

/* The job ended at some time before its mod_time. Only an hour whose sums agree without it shows that it had, and that
 * only if the rollup would have counted it. */
static void add_unknown_end(const Worksheet *sheet, const Job *job, HourEvidence *evidence)
{
    const JobRow *row = &job->row;
    bool is_left_out = row->eligible == 0 || row->reservation != 0;
    HourRange range = worksheet_hours(sheet, (Window){row->end, row->modified});
    for (const Hour *hour = range.first; hour < range.end; hour++) {
        if (hour->has_rows && hour->excess == 0 && !is_left_out && !explains_hour(hour, job))
            return;
        evidence[hour - sheet->hours].end_is_unknown = true;
    }
}

static void add_job(const Worksheet *sheet, const Job *job, HourEvidence *evidence)
{
    const JobRow *row = &job->row;
    bool is_cut_short = job->presence == PRESENCE_PURGED && job_end_is_assumed(row, job->presence);
    if (is_cut_short)
        add_unknown_end(sheet, job, evidence);
    /* A row that lasts no time shows nothing: a runaway fix can put one anywhere in the past. */
    HourRange range = worksheet_hours(sheet, job->span);
    for (const Hour *hour = range.first; window_seconds(job->span) > 0 && hour < range.end; hour++) {
        HourEvidence *shown = &evidence[hour - sheet->hours];
        shown->job_ran = true;
        shown->job_began |= job->span.from >= hour->window.from;
        if (row->end != 0 && row->end <= hour->window.to && !is_cut_short)
            shown->longest_ended = MAX(shown->longest_ended, row->end - row->submit);
    }
}

void hour_evidence_of_day(const Worksheet *sheet, GArray *evidence)
{
    for (const Hour *hour = sheet->hours; hour < sheet->hours + sheet->hour_count; hour++) {
        HourEvidence shown = evidence_of_sums(sheet, hour);
        g_array_append_val(evidence, shown);
    }
    for (size_t i = 0; i < sheet->facts->job_count; i++)
        add_job(sheet, sheet->facts->jobs[i], &g_array_index(evidence, HourEvidence, 0));
}
