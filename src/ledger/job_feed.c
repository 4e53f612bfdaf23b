/* The window is cut into slices. A helper thread reads them one after another, and the caller's thread reads one too
 * whenever it would otherwise wait. */
#include "ledger/job_feed.h"

#include "ledger/sqlite/connection.h"

/* A slice is made longer or shorter so that it has about this many jobs, which stay in the processor's cache. */
enum { SLICE_JOBS = 250, SHORTEST_SLICE = 60, LONGEST_SLICE = 6 * HOUR_SECONDS };
/* How many slices may be held at once. That is a day of a busy cluster, which is what some callers take at a time. */
enum { SLICES_AHEAD = 48 };
/* For a shorter window, a second connection costs more than it saves. */
enum { SHORTEST_SHARED_WINDOW = 2 * DAY_SECONDS };

/* The two threads' allocators would wait for each other if one freed what the other made. So each has its own jobs. */
typedef struct {
    Ledger *ledger;
    JobReader *reader;
    GPtrArray *spent; /* arrays of Job that the caller is done with */
} Side;

typedef struct {
    GPtrArray *jobs; /* NULL until they are read */
    Side *side;
} Slice;

struct JobFeed {
    Side own, helper;
    GThread *thread; /* NULL without a twin */
    Slice current;   /* the one that the caller has */
    guint taken;     /* how many of its jobs job_feed_take() is done with */

    GMutex lock; /* for the rest, and for the `spent` arrays */
    GCond changed;
    Window unclaimed;
    int64_t slice_seconds;
    int64_t claimed, given;    /* how many slices */
    Slice ahead[SLICES_AHEAD]; /* by number, modulo the size */
};

static bool can_claim(const JobFeed *feed)
{
    return window_seconds(feed->unclaimed) > 0 && feed->claimed < feed->given + SLICES_AHEAD;
}

/* Call it with the lock, which it lets go of while it reads. */
static void read_slice(JobFeed *feed, Side *side)
{
    int64_t number = feed->claimed++;
    Window window = {feed->unclaimed.from, MIN(feed->unclaimed.from + feed->slice_seconds, feed->unclaimed.to)};
    feed->unclaimed.from = window.to;
    GPtrArray *spent = side->spent->len > 0 ? g_ptr_array_remove_index_fast(side->spent, 0) : NULL;
    g_mutex_unlock(&feed->lock);
    g_clear_pointer(&spent, g_ptr_array_unref);
    GPtrArray *jobs = jobs_new();
    job_reader_began(side->reader, window, jobs);
    g_mutex_lock(&feed->lock);
    int64_t fitting = window_seconds(window) * SLICE_JOBS / MAX(jobs->len, SLICE_JOBS / 2);
    feed->slice_seconds = CLAMP(fitting, SHORTEST_SLICE, LONGEST_SLICE);
    feed->ahead[number % SLICES_AHEAD] = (Slice){jobs, side};
    g_cond_broadcast(&feed->changed);
}

static gpointer help(gpointer data)
{
    JobFeed *feed = data;
    g_mutex_lock(&feed->lock);
    while (window_seconds(feed->unclaimed) > 0) {
        if (can_claim(feed))
            read_slice(feed, &feed->helper);
        else
            g_cond_wait(&feed->changed, &feed->lock);
    }
    g_mutex_unlock(&feed->lock);
    return NULL;
}

JobFeed *job_feed_new(Ledger *ledger, const Cluster *cluster, int64_t closing, JobParts parts, Window window)
{
    parts |= JOB_IN_POOL;
    JobFeed *feed = g_new(JobFeed, 1);
    *feed = (JobFeed){.own = {ledger, job_reader_new(ledger, cluster, closing, parts), g_ptr_array_new()},
                      .unclaimed = window,
                      .slice_seconds = HOUR_SECONDS};
    g_mutex_init(&feed->lock);
    g_cond_init(&feed->changed);
    Ledger *twin = window_seconds(window) >= SHORTEST_SHARED_WINDOW ? ledger_borrow_twin(ledger) : NULL;
    if (twin != NULL) {
        feed->helper = (Side){twin, job_reader_new(twin, cluster, closing, parts), g_ptr_array_new()};
        feed->thread = g_thread_new("job-feed", help, feed);
    }
    return feed;
}

static void side_clear(Side *side)
{
    g_ptr_array_set_free_func(side->spent, (GDestroyNotify)g_ptr_array_unref);
    g_ptr_array_unref(side->spent);
    job_reader_free(side->reader);
}

void job_feed_free(JobFeed *feed)
{
    if (feed->thread != NULL) {
        g_mutex_lock(&feed->lock);
        feed->unclaimed = NO_TIME;
        g_cond_broadcast(&feed->changed);
        g_mutex_unlock(&feed->lock);
        g_thread_join(feed->thread);
        side_clear(&feed->helper);
        ledger_return_twin(feed->own.ledger, feed->helper.ledger);
    }
    side_clear(&feed->own);
    g_clear_pointer(&feed->current.jobs, g_ptr_array_unref);
    for (size_t i = 0; i < SLICES_AHEAD; i++)
        g_clear_pointer(&feed->ahead[i].jobs, g_ptr_array_unref);
    g_mutex_clear(&feed->lock);
    g_cond_clear(&feed->changed);
    g_free(feed);
}

JobReader *job_feed_reader(const JobFeed *feed)
{
    return feed->own.reader;
}

const GPtrArray *job_feed_next(JobFeed *feed)
{
    g_mutex_lock(&feed->lock);
    if (feed->current.jobs != NULL)
        g_ptr_array_add(feed->current.side->spent, feed->current.jobs);
    Slice *next = &feed->ahead[feed->given % SLICES_AHEAD];
    while (next->jobs == NULL && (feed->given < feed->claimed || can_claim(feed))) {
        if (can_claim(feed))
            read_slice(feed, &feed->own);
        else
            g_cond_wait(&feed->changed, &feed->lock);
    }
    feed->current = (Slice){g_steal_pointer(&next->jobs), next->side};
    feed->taken = 0;
    feed->given += feed->current.jobs != NULL;
    g_cond_broadcast(&feed->changed);
    g_mutex_unlock(&feed->lock);
    return feed->current.jobs;
}

void job_feed_take(JobFeed *feed, Window window, GPtrArray *jobs)
{
    do {
        GPtrArray *slice = feed->current.jobs;
        for (; slice != NULL && feed->taken < slice->len; feed->taken++) {
            Job **job = (Job **)&slice->pdata[feed->taken];
            if ((*job)->span.from >= window.to)
                return;
            if ((*job)->span.from >= window.from)
                g_ptr_array_add(jobs, g_steal_pointer(job));
        }
    } while (job_feed_next(feed) != NULL);
}
