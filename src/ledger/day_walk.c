#include "ledger/day_walk.h"

#include "ledger/facts/account_usage.h"
#include "ledger/facts/accounts.h"
#include "ledger/facts/clusters.h"
#include "ledger/facts/events.h"
#include "ledger/facts/nodes.h"
#include "ledger/facts/slurm_usage.h"
#include "ledger/job_feed.h"
#include "ledger/read_ahead.h"

struct DayWalk {
    Ledger *ledger;
    JobReader *reader;
    JobParts parts;
    ReadAhead *ahead; /* or NULL */
    int lookahead_days;
    JobFeed *feed; /* or NULL */
    GPtrArray *jobs;
    GPtrArray *dropped; /* by the last move */
    int64_t loaded_to;  /* jobs that began before this have been read */
    Inventory *inventory;
    GArray *lost, *listed, *associations, *power_downs, *events, *reservations, *usage, *account_usage;
    DayFacts facts;
};

DayWalk *day_walk_new(Ledger *ledger, const Cluster *cluster, JobParts parts, int lookahead_days)
{
    parts |= cluster->with_cpus ? JOB_DETAILS | JOB_SUSPENSIONS | JOB_CPUS_AS_TRES : 0;
    DayWalk *walk = g_new(DayWalk, 1);
    *walk = (DayWalk){
        .ledger = ledger,
        .reader = job_reader_new(ledger, cluster, 0, parts),
        .parts = parts,
        .lookahead_days = lookahead_days,
        .jobs = g_ptr_array_new(),
        .dropped = jobs_new(),
        .loaded_to = INT64_MIN,
        .lost = ledger_windows(ledger, cluster, WINDOWS_LOST),
        .listed = ledger_windows(ledger, cluster, WINDOWS_LISTED),
        .inventory = ledger_inventory(ledger, cluster),
        .associations = ledger_associations(ledger, cluster),
        .power_downs = ledger_first_power_downs(ledger, cluster),
    };
    walk->facts = (DayFacts){
        .cluster = cluster,
        .calendar = ledger_calendar(ledger),
        .lost = walk->lost,
        .listed = walk->listed,
        .inventory = walk->inventory,
        .usage_extent = ledger_usage_extent(ledger, cluster),
        .oldest_event_end = ledger_oldest_event_end(ledger, cluster),
        .power_downs = walk->power_downs,
        .associations = walk->associations,
    };
    return walk;
}

void day_walk_read_ahead(DayWalk *walk)
{
    walk->ahead = read_ahead_new(walk->ledger, walk->facts.cluster, walk->parts);
}

static int64_t end_of_lookahead(const DayWalk *walk, int64_t time)
{
    for (int i = 0; i < walk->lookahead_days; i++)
        time = calendar_period(walk->facts.calendar, GRAIN_DAY, time).to;
    return time;
}

void day_walk_plan(DayWalk *walk, Window days)
{
    days.to = end_of_lookahead(walk, days.to);
    walk->feed = job_feed_new(walk->ledger, walk->facts.cluster, 0, walk->parts, days);
}

/* Moves the jobs that began before `time`, and are no longer relevant to it, to `dropped`. */
static void drop_jobs_before(DayWalk *walk, int64_t time, GPtrArray *dropped)
{
    Job **jobs = (Job **)walk->jobs->pdata;
    guint kept = 0;
    guint next = 0;
    for (; next < walk->jobs->len && jobs[next]->span.from < time; next++) {
        if (job_row_relevant_until(&jobs[next]->row) < time)
            g_ptr_array_add(dropped, jobs[next]);
        else
            jobs[kept++] = jobs[next];
    }
    if (next > kept)
        g_ptr_array_remove_range(walk->jobs, kept, next - kept);
}

static void clear_facts(DayWalk *walk)
{
    g_clear_pointer(&walk->events, g_array_unref);
    g_clear_pointer(&walk->reservations, g_array_unref);
    g_clear_pointer(&walk->usage, g_array_unref);
    g_clear_pointer(&walk->account_usage, g_array_unref);
}

void day_walk_free(DayWalk *walk)
{
    read_ahead_free(walk->ahead);
    g_clear_pointer(&walk->feed, job_feed_free);
    clear_facts(walk);
    g_ptr_array_set_free_func(walk->jobs, (GDestroyNotify)job_free);
    g_ptr_array_unref(walk->jobs);
    g_ptr_array_unref(walk->dropped);
    job_reader_free(walk->reader);
    g_array_unref(walk->lost);
    g_array_unref(walk->listed);
    inventory_free(walk->inventory);
    g_array_unref(walk->associations);
    g_array_unref(walk->power_downs);
    g_free(walk);
}

static size_t first_starting_from(const GPtrArray *jobs, int64_t time)
{
    size_t index = 0;
    while (index < jobs->len && ((const Job *)g_ptr_array_index(jobs, index))->span.from < time)
        index++;
    return index;
}

DayJobs day_walk_move(DayWalk *walk, Window day)
{
    g_autoptr(GPtrArray) unused = walk->dropped;
    GPtrArray *dropped = walk->dropped = jobs_new();
    bool skips_days = day.from > walk->loaded_to;
    drop_jobs_before(walk, skips_days ? INT64_MAX : day.from, dropped);
    size_t kept = walk->jobs->len;
    if (skips_days) {
        job_reader_earlier(walk->reader, day.from, walk->jobs);
        drop_jobs_before(walk, day.from, dropped);
        walk->loaded_to = day.from;
    }

    Window needed = {walk->loaded_to, end_of_lookahead(walk, day.to)};
    if (walk->feed != NULL)
        job_feed_take(walk->feed, needed, walk->jobs);
    else if (walk->ahead == NULL || !read_ahead_take(walk->ahead, needed, walk->jobs))
        job_reader_began(walk->reader, needed, walk->jobs);
    walk->loaded_to = needed.to;
    if (walk->ahead != NULL)
        read_ahead_start(walk->ahead, calendar_period(walk->facts.calendar, GRAIN_DAY, needed.to),
                         g_steal_pointer(&unused));

    DayJobs jobs = {(Job *const *)walk->jobs->pdata, walk->jobs->len, first_starting_from(walk->jobs, day.from),
                    first_starting_from(walk->jobs, day.to), kept};
    walk->facts.day = day;
    walk->facts.jobs = jobs.jobs;
    walk->facts.job_count = jobs.end_of_day;
    walk->facts.later_job_count = first_starting_from(walk->jobs, day.to + LONGEST_BOOT_SECONDS) - jobs.end_of_day;
    return jobs;
}

const Inventory *day_walk_inventory(const DayWalk *walk)
{
    return walk->inventory;
}

DayFacts day_walk_facts(DayWalk *walk, bool with_account_usage)
{
    Ledger *ledger = walk->ledger;
    DayFacts facts = walk->facts;
    const Cluster *cluster = facts.cluster;
    clear_facts(walk);
    facts.events = walk->events = ledger_events(ledger, cluster, facts.day);
    facts.reservations = walk->reservations = ledger_reservations(ledger, cluster, facts.day);
    facts.usage = walk->usage = ledger_slurm_usage(ledger, cluster, GRAIN_HOUR, facts.day);
    if (with_account_usage || facts.reservations->len > 0 || purge_may_reach(cluster, facts.day.from))
        facts.account_usage = walk->account_usage = ledger_account_usage(ledger, cluster, GRAIN_HOUR, facts.day);
    return facts;
}
