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
    int64_t sums_end;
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

static bool job_ran(const HourEvidence *hour)
{
    return hour->job_ran;
}

static bool shows_jobs_arriving(const HourEvidence *hour)
{
    return hour->sums != SUMS_LATE || job_ended(hour) || hour->excess > 0;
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
    return hour->sums == SUMS_NONE ? hour->hour < judge->sums_end : distrusts_late && hour->sums != SUMS_ON_TIME;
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
        if (!hour->end_is_unknown && (!lacks_jobs(hour) || is_edited))
            continue;
        int64_t from = i;
        while (from > MAX(0, i - judge->longest_job) && is_blind(judge, from - 1, false))
            from--;
        mark(judge, (Stretch){from, i + 1});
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

/* Whether the cluster's habits show that it would not have been quiet for so long. */
static bool is_unusual(const Judge *judge, Stretch quiet, HourTest test)
{
    int64_t margin = MAX(window_seconds(quiet), QUIET_HOURS);
    return count_hours(judge, (Stretch){quiet.from - margin, quiet.to + margin}, test) >= BUSY_NEIGHBOURS;
}

/* Whether a stretch in which no hour passes `test` is empty because of a purge. */
static bool is_purged(const Judge *judge, Stretch quiet, HourTest test, bool distrusts_late)
{
    int64_t length = window_seconds(quiet);
    if (length < QUIET_HOURS)
        return false;
    return lacks_several_jobs(judge, quiet) || (count_blind(judge, quiet, distrusts_late) > length / 2 &&
                                                (length > WEEK_HOURS || is_unusual(judge, quiet, test)));
}

/* Half as long a stretch will do in time that a purge is known to have reached. */
static bool is_left_in_archives(const Judge *judge, Stretch quiet, HourTest test)
{
    int64_t length = window_seconds(quiet);
    return length >= QUIET_HOURS / 2 && count_blind(judge, quiet, false) == length && is_unusual(judge, quiet, test) &&
           windows_overlap(judge->facts->purge_reached,
                           (Window){judge->hours[quiet.from].hour, judge->hours[quiet.to - 1].hour});
}

static void judge_quiet_stretches(const Judge *judge, HourTest test)
{
    for (Stretch quiet = until(judge, 0, test); quiet.from < judge->count; quiet = until(judge, quiet.to + 1, test)) {
        if (is_purged(judge, quiet, test, false) || is_left_in_archives(judge, quiet, test))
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

/* With no sums at all, a purge shows only where a busy cluster's history opens with a long time in which no job ends.
 */
static void judge_opening_without_sums(Judge judge)
{
    Stretch quiet = until(&judge, 0, job_ended);
    if (window_seconds(quiet) < QUIET_HOURS || !is_unusual(&judge, quiet, job_ended))
        return;
    /* Jobs that were running at the purge's midnight have stayed, and those that ran beside them have not. */
    Stretch idle = until(&judge, 0, job_ran);
    int64_t midnight = calendar_period(judge.facts->calendar, GRAIN_DAY, judge.hours[quiet.to].hour).from;
    judge.sums_end = TIME_MAX;
    if (judge.hours[idle.to].hour < midnight)
        mark_purge(&judge, quiet, false);
    else
        mark(&judge, idle);
}

/* A restored slurmdbd rolls up the time since its backup at once, without the jobs that ran in it. */
static void judge_restore_reached(const Judge *judge, Stretch reached)
{
    Stretch empty = window_intersect(reached, (Stretch){reached.from, until(judge, reached.from + 1, job_ended).to});
    if (count_blind(judge, empty, true) > 0)
        mark(judge, empty);
}

/* A restore of a backup that is newer than the last run shows only in this: slurmdbd made hours of sums at once, and
 * has jobs running through them, but none that ends. After a plain outage it would have been sent those ends. */
static void judge_outages(const Judge *judge)
{
    for (Stretch outage = until(judge, 0, shows_jobs_arriving); outage.from < judge->count;
         outage = until(judge, outage.to + 1, shows_jobs_arriving)) {
        /* The last two hours were rolled up with the others, but not late. */
        Stretch empty = {outage.from, MIN(until(judge, outage.from, job_ended).to, outage.to + 2)};
        bool is_bounded = outage.from > 0 && judge->hours[outage.from - 1].sums != SUMS_LATE;
        if (window_seconds(outage) >= OPENING_HOURS && is_bounded &&
            count_hours(judge, outage, job_ran) == window_seconds(outage) && is_unusual(judge, empty, job_ended))
            mark(judge, empty);
    }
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
    Judge judge = {facts, (const void *)hours->data, hours->len, 1, facts->sums_end, lost};
    if (judge.count == 0)
        return;
    FOR_EACH (const HourEvidence, hour, hours)
        judge.longest_job = CLAMP(hour->longest_ended / HOUR_SECONDS + 1, judge.longest_job, REACH_HOURS);

    if (judge.hours[0].hour <= facts->first_record)
        judge_opening(&judge, 0, facts->start_is_purged);
    if (judge.hours[0].hour <= facts->first_record && facts->sums_end == 0)
        judge_opening_without_sums(judge);
    FOR_EACH (const Window, window, facts->purge_reached) {
        if (window_seconds(stretch_of(&judge, *window)) > 0)
            judge_purge_reached(&judge, stretch_of(&judge, *window));
    }
    judge_quiet_stretches(&judge, job_ended);
    judge_quiet_stretches(&judge, job_began);
    judge_idle_stretches(&judge);
    FOR_EACH (const Window, window, facts->read_nightly)
        windows_remove(lost, window_intersect(*window, (Window){judge.hours[0].hour, TIME_MAX}));

    FOR_EACH (const Window, window, facts->restore_reached)
        judge_restore_reached(&judge, stretch_of(&judge, *window));
    judge_outages(&judge);
}
