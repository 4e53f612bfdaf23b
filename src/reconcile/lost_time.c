#include "reconcile/lost_time.h"

#include "base/windows.h"

enum {
    OPENING_HOURS = 6, /* a new cluster can take this long to finish its first job */
    QUIET_HOURS = 12,  /* a shorter stretch without jobs proves nothing */
    WEEK_HOURS = 7 * 24,
    REACH_HOURS = PURGE_REACH_SECONDS / HOUR_SECONDS,
    ONE_JOB_CHANGES = 4, /* how often one missing job can change the excess from one hour to the next */
    BUSY_NEIGHBOURS = 10,
};

/* Indexes of hours, as [from, to). */
typedef Window Stretch;

typedef struct {
    const LostTimeFacts *facts;
    const HourEvidence *hours;
    int64_t count;
    int64_t longest_job; /* in hours */
    GArray *lost;
} Judge;

typedef bool (*HourTest)(const HourEvidence *hour);

static bool job_began(const HourEvidence *hour)
{
    return hour->job_began;
}

static bool job_ended(const HourEvidence *hour)
{
    return hour->longest_ended > 0;
}

static bool job_began_or_ended(const HourEvidence *hour)
{
    return job_began(hour) || job_ended(hour);
}

static bool has_job_or_sums(const HourEvidence *hour)
{
    return hour->job_ran || hour->sums != SUMS_NONE;
}

/* A difference of one second is left to be reported. */
static bool lacks_jobs(const HourEvidence *hour)
{
    return hour->excess > 1 || hour->end_is_unknown;
}

/* Sums that were written late may have been written after the purge. */
static bool is_blind(const Judge *judge, int64_t index, bool distrusts_late)
{
    const HourEvidence *hour = &judge->hours[index];
    return hour->sums == SUMS_NONE ? hour->hour < judge->facts->sums_end : distrusts_late && hour->sums == SUMS_LATE;
}

static int64_t count_blind(const Judge *judge, Stretch stretch, bool distrusts_late)
{
    int64_t count = 0;
    for (int64_t i = stretch.from; i < stretch.to; i++)
        count += is_blind(judge, i, distrusts_late);
    return count;
}

static int64_t count_hours(const Judge *judge, Stretch stretch, HourTest test)
{
    int64_t count = 0;
    for (int64_t i = MAX(stretch.from, 0); i < MIN(stretch.to, judge->count); i++)
        count += test(&judge->hours[i]);
    return count;
}

/* The hours from `from` up to the first that passes `test`. */
static Stretch until(const Judge *judge, int64_t from, HourTest test)
{
    Stretch stretch = {from, from};
    while (stretch.to < judge->count && !test(&judge->hours[stretch.to]))
        stretch.to++;
    return stretch;
}

static void mark(const Judge *judge, Stretch stretch)
{
    if (stretch.to > stretch.from)
        windows_add(judge->lost,
                    (Window){judge->hours[stretch.from].hour, judge->hours[stretch.to - 1].hour + HOUR_SECONDS});
}

static void mark_lacking(const Judge *judge, Stretch stretch)
{
    for (int64_t i = stretch.from; i < MIN(stretch.to, judge->count); i++) {
        const HourEvidence *hour = &judge->hours[i];
        bool is_edited = windows_overlap(judge->facts->edited, (Window){hour->hour, hour->hour + HOUR_SECONDS});
        if (hour->end_is_unknown || (lacks_jobs(hour) && !is_edited))
            mark(judge, (Stretch){i, i + 1});
    }
}

static bool starts_day(const Judge *judge, int64_t index)
{
    int64_t time = judge->hours[index].hour;
    return calendar_period(judge->facts->calendar, GRAIN_DAY, time).from == time;
}

/* Whether the hour may lack a job that left with those of a purged stretch `distance` hours away. */
static bool is_reached(const Judge *judge, int64_t index, int64_t distance, int64_t blind_reach, bool distrusts_late)
{
    const HourEvidence *hour = &judge->hours[index];
    return (distance < REACH_HOURS && (hour->excess > 0 || hour->end_is_unknown)) ||
           (distance < blind_reach && is_blind(judge, index, distrusts_late));
}

/* Whether a run read the hour before the purge that emptied the hours from there up to `to`. */
static bool precedes_reached(const Judge *judge, int64_t index, int64_t to)
{
    int64_t time = judge->hours[index].hour;
    const GArray *reached = judge->facts->purge_reached;
    return !windows_overlap(reached, (Window){time, time + HOUR_SECONDS / 2}) &&
           windows_overlap(reached, (Window){time, judge->hours[to - 1].hour + HOUR_SECONDS});
}

/* Marks a stretch that a purge has emptied, and the hours around it into which its jobs may have run. */
static void mark_purge(const Judge *judge, Stretch purged, bool distrusts_late)
{
    /* A purge cuts at midnight. Hours that look whole before that may lack a job that the rollup leaves out. */
    while (purged.to > purged.from && !is_reached(judge, purged.to - 1, 0, 1, distrusts_late) &&
           (purged.to == judge->count || !starts_day(judge, purged.to)))
        purged.to--;
    while (purged.from > 0 && purged.from < purged.to && !is_reached(judge, purged.from, 0, 1, distrusts_late) &&
           (!starts_day(judge, purged.from) || precedes_reached(judge, purged.from, purged.to)))
        purged.from++;

    Stretch lost = purged;
    bool by_submit = judge->facts->purges_by_submit;
    while (lost.from > 0 && is_reached(judge, lost.from - 1, purged.from - lost.from, judge->longest_job, false))
        lost.from--;
    while (lost.to < judge->count &&
           is_reached(judge, lost.to, lost.to - purged.to, by_submit ? judge->longest_job : 1, distrusts_late))
        lost.to++;
    mark(judge, lost);
    /* A job that was submitted before the cutoff may have waited, and begun much later. */
    if (by_submit || lost.to > purged.to + 1)
        mark_lacking(judge, (Stretch){lost.to, purged.to + REACH_HOURS});
    if (lost.from < purged.from)
        mark_lacking(judge, (Stretch){MAX(0, purged.from - judge->longest_job), lost.from});
}

static bool lacks_several_jobs(const Judge *judge, Stretch stretch)
{
    int64_t changes = 0;
    for (int64_t i = stretch.from + 1; i < stretch.to; i++)
        changes += ABS(judge->hours[i].excess - judge->hours[i - 1].excess) > 1;
    return changes > ONE_JOB_CHANGES;
}

/* Whether a stretch in which no hour passes `test` is empty because of a purge. */
static bool is_purged(const Judge *judge, Stretch quiet, HourTest test, bool distrusts_late)
{
    int64_t length = window_seconds(quiet);
    if (length < QUIET_HOURS)
        return false;
    if (lacks_several_jobs(judge, quiet))
        return true;
    /* Without sums, only the cluster's own habits show that it would not have been quiet for so long. */
    return count_blind(judge, quiet, distrusts_late) > length / 2 &&
           (length > WEEK_HOURS ||
            count_hours(judge, (Stretch){quiet.from - length, quiet.to + length}, test) >= BUSY_NEIGHBOURS);
}

static void judge_quiet_stretches(const Judge *judge, HourTest test)
{
    for (Stretch quiet = until(judge, 0, test); quiet.from < judge->count; quiet = until(judge, quiet.to + 1, test)) {
        if (is_purged(judge, quiet, test, false))
            mark_purge(judge, quiet, false);
    }
}

/* Less evidence will do where a purge is likely: at the start of history, and after runs were missed. */
static void judge_opening(const Judge *judge, int64_t from, bool start_is_purged)
{
    Stretch quiet = until(judge, from, job_ended);
    bool sums_went_with_jobs = (start_is_purged || count_blind(judge, quiet, false) > 0) && quiet.to < judge->count &&
                               judge->hours[quiet.to].sums != SUMS_NONE;
    bool is_long = start_is_purged || window_seconds(quiet) >= OPENING_HOURS;
    if (is_long && (sums_went_with_jobs || count_hours(judge, quiet, lacks_jobs) > 1))
        mark_purge(judge, quiet, false);
    else if (is_purged(judge, quiet, job_ended, true))
        mark_purge(judge, quiet, true);
}

/* A restored slurmdbd rolls up the time since its backup at once, without the jobs that ran in it. */
static void judge_restore_reached(const Judge *judge, Stretch reached)
{
    Stretch empty = window_intersect(reached, until(judge, reached.from, job_began_or_ended));
    for (int64_t i = empty.from; i < empty.to; i++)
        mark(judge, (Stretch){i, i + is_blind(judge, i, true)});
}

/* Archives that are loaded back may stop short of the purge's cutoff. */
static void judge_cutoff(const Judge *judge, int64_t cutoff)
{
    Stretch quiet = {cutoff, cutoff};
    while (quiet.from > 0 && is_blind(judge, quiet.from - 1, false) && !job_ended(&judge->hours[quiet.from - 1]))
        quiet.from--;
    if (window_seconds(quiet) >= OPENING_HOURS / 2)
        mark_purge(judge, quiet, false);
}

static void judge_purge_reached(const Judge *judge, Stretch reached)
{
    judge_opening(judge, reached.from, false);
    mark_lacking(judge, reached);
    judge_cutoff(judge, reached.to);
    Stretch idle = until(judge, reached.from, has_job_or_sums);
    if (window_seconds(idle) == judge->count)
        mark(judge, idle);
    else if (window_seconds(idle) > WEEK_HOURS && idle.to < judge->count)
        mark_purge(judge, idle, false);
}

/* Some sites keep no sums at all. */
static void judge_idle_stretches(const Judge *judge)
{
    for (Stretch idle = until(judge, 0, has_job_or_sums); idle.to < judge->count;
         idle = until(judge, idle.to + 1, has_job_or_sums)) {
        if (window_seconds(idle) > REACH_HOURS)
            mark_purge(judge, idle, false);
    }
}

/* The hours that `window` touches. */
static Stretch stretch_of(const Judge *judge, Window window)
{
    int64_t start = judge->hours[0].hour;
    return (Stretch){MAX(0, window.from - start) / HOUR_SECONDS,
                     CLAMP((window.to - start + HOUR_SECONDS - 1) / HOUR_SECONDS, 0, judge->count)};
}

void lost_time_find(const LostTimeFacts *facts, const GArray *hours, GArray *lost)
{
    Judge judge = {facts, (const void *)hours->data, hours->len, 1, lost};
    if (judge.count == 0)
        return;
    FOR_EACH (const HourEvidence, hour, hours)
        judge.longest_job = CLAMP(hour->longest_ended / HOUR_SECONDS + 1, judge.longest_job, REACH_HOURS);

    if (judge.hours[0].hour <= facts->first_record)
        judge_opening(&judge, 0, facts->start_is_purged);
    FOR_EACH (const Window, window, facts->purge_reached) {
        if (window_seconds(stretch_of(&judge, *window)) > 0)
            judge_purge_reached(&judge, stretch_of(&judge, *window));
    }
    FOR_EACH (const Window, window, facts->restore_reached)
        judge_restore_reached(&judge, stretch_of(&judge, *window));
    judge_quiet_stretches(&judge, job_ended);
    judge_quiet_stretches(&judge, job_began);
    judge_idle_stretches(&judge);
}
