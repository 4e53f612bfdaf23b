/* The window is cut into slices. A helper thread reads them one after another, and the caller's thread reads one too
 * whenever it would otherwise wait. */
#include "ledger/job_feed.h"

#include "ledger/sqlite/connection.h"

/* Small enough that a slice's jobs stay in the processor's cache. */
enum { SLICE_SECONDS = 3 * HOUR_SECONDS };
/* How many slices may be held at once: a day and a half, since a caller may work on a whole day at a time. */
enum { SLICES_AHEAD = 12 };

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
    Window window;
    Side own, helper;
    GThread *thread; /* NULL without a twin */
    Slice current;   /* the one that the caller has */
    guint taken;     /* how many of its jobs job_feed_take() is done with */

    GMutex lock; /* for the rest, and for the `spent` arrays */
    GCond changed;
    int64_t count, claimed, given; /* of slices */
    Slice ahead[SLICES_AHEAD];     /* by number, modulo the size */
};

static bool can_claim(const JobFeed *feed)
{
    return feed->claimed < MIN(feed->count, feed->given + SLICES_AHEAD);
}

/* Call it with the lock, which it lets go of while it reads. */
static void read_slice(JobFeed *feed, Side *side)
{
    int64_t number = feed->claimed++;
    GPtrArray *spent = side->spent->len > 0 ? g_ptr_array_remove_index_fast(side->spent, 0) : NULL;
    g_mutex_unlock(&feed->lock);
    g_clear_pointer(&spent, g_ptr_array_unref);
    GPtrArray *jobs = jobs_new();
    int64_t from = feed->window.from + number * SLICE_SECONDS;
    job_reader_began(side->reader, (Window){from, MIN(from + SLICE_SECONDS, feed->window.to)}, jobs);
    g_mutex_lock(&feed->lock);
    feed->ahead[number % SLICES_AHEAD] = (Slice){jobs, side};
    g_cond_broadcast(&feed->changed);
}

static gpointer help(gpointer data)
{
    JobFeed *feed = data;
    g_mutex_lock(&feed->lock);
    while (feed->claimed < feed->count) {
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
    JobFeed *feed = g_new(JobFeed, 1);
    *feed = (JobFeed){window, .own = {ledger, job_reader_new(ledger, cluster, closing, parts), g_ptr_array_new()},
                      .count = (window_seconds(window) + SLICE_SECONDS - 1) / SLICE_SECONDS};
    g_mutex_init(&feed->lock);
    g_cond_init(&feed->changed);
    Ledger *twin = feed->count > SLICES_AHEAD ? ledger_borrow_twin(ledger) : NULL;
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
        feed->count = 0;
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
    while (feed->given < feed->count && next->jobs == NULL) {
        if (can_claim(feed))
            read_slice(feed, &feed->own);
        else
            g_cond_wait(&feed->changed, &feed->lock);
    }
    feed->current = (Slice){g_steal_pointer(&next->jobs), next->side};
    feed->taken = 0;
    feed->given++;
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
