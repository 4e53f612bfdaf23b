#include "crowds.h"

enum { POOL = 1, NODES = 64, GPUS = 8 };

typedef struct {
    Site *site;
    GRand *random;
    int most_on_a_node; /* that one job takes */
    int64_t busy_until[NODES][GPUS];
} Crowd;

static int idle_gpus(const Crowd *crowd, int node, int64_t time)
{
    int idle = 0;
    for (int gpu = 0; gpu < GPUS; gpu++)
        idle += crowd->busy_until[node][gpu] <= time;
    return idle;
}

static void take_gpu(Crowd *crowd, Share *share, const Job *job)
{
    int64_t *busy_until = crowd->busy_until[share->node];
    while (*busy_until > job->start)
        busy_until++;
    *busy_until = job->end;
    share->gpus++;
}

/* Picks `width` nodes that have an idle GPU, at random. Returns how many GPUs a job can have there, or 0. */
static int nodes_pick(const Crowd *crowd, int64_t time, int width, Share *shares)
{
    int candidates = 0, picked = 0, room = 0;
    for (int node = 0; node < NODES; node++)
        candidates += idle_gpus(crowd, node, time) > 0;
    for (int node = 0; node < NODES && candidates >= width - picked; node++) {
        int idle = idle_gpus(crowd, node, time);
        if (idle > 0 && g_rand_int_range(crowd->random, 0, candidates--) < width - picked) {
            shares[picked++] = (Share){node, 0};
            room += MIN(idle, crowd->most_on_a_node);
        }
    }
    return room;
}

/* The job gets one GPU on each node and the rest at random, or as many as are idle. Without nodes, it is left out. */
static void crowd_add(Crowd *crowd, int64_t start, int64_t seconds, int width, int gpus)
{
    Share shares[NODES];
    int room = nodes_pick(crowd, start, width, shares);
    if (room == 0)
        return;
    Job job = {.start = start,
               .end = MIN(start + seconds, crowd->site->until),
               .pool = POOL,
               .shares = shares,
               .share_count = width,
               .without_steps = true};
    for (int taken = 0; taken < MIN(gpus, room);) {
        Share *share = &shares[taken < width ? taken : g_rand_int_range(crowd->random, 0, width)];
        if (idle_gpus(crowd, share->node, start) > 0 && share->gpus < crowd->most_on_a_node) {
            take_gpu(crowd, share, &job);
            taken++;
        }
    }
    site_add_job(crowd->site, &job);
}

static int64_t start_of(const Site *site, int job, int jobs)
{
    return SITE_START + (site->until - SITE_START) * job / jobs;
}

void beside_long_jobs_run(Site *site, int jobs)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    Crowd crowd = {.site = site, .random = random, .most_on_a_node = 2}; /* which leaves two for a short job */
    for (int i = 0; i < 3; i++)
        crowd_add(&crowd, SITE_START, site->until - SITE_START, NODES, 100);
    for (int i = 0; i < jobs; i++) {
        int node = 2 * i % NODES, gpus = g_rand_int_range(random, 1, 3);
        site_add_job(site, &(Job){.start = start_of(site, i, jobs),
                                  .end = MIN(start_of(site, i, jobs) + 50, site->until),
                                  .pool = POOL,
                                  .shares = (Share[]){{node, gpus}, {node + 1, 3 - gpus}},
                                  .share_count = 2,
                                  .without_steps = true});
    }
}

void staggered_jobs_run(Site *site, int jobs)
{
    enum { LONG_JOBS = 24, LONG_JOBS_AT_ONCE = 6, SHORT_JOBS_AT_ONCE = 24 };
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    Crowd crowd = {.site = site, .random = random, .most_on_a_node = GPUS};
    int64_t seconds = site->until - SITE_START;
    for (int i = 0; i < jobs; i++) {
        if ((int64_t)i * LONG_JOBS % jobs < LONG_JOBS)
            crowd_add(&crowd, start_of(site, i, jobs), seconds * LONG_JOBS_AT_ONCE / LONG_JOBS, 16, 37);
        int width = g_rand_int_range(random, 2, 5);
        double length = g_rand_double(random) * 2 * SHORT_JOBS_AT_ONCE * (double)seconds / jobs;
        crowd_add(&crowd, start_of(site, i, jobs), 2 + (int64_t)length, width,
                  g_rand_int_range(random, width + 1, 3 * width));
    }
}

void chain_run(Site *site, int jobs)
{
    static const Share turns[2][2] = {{{0, 5}, {1, 2}}, {{0, 3}, {1, 6}}};
    for (int i = 0; i < jobs; i++)
        site_add_job(site, &(Job){.start = start_of(site, i, jobs + 1),
                                  .end = start_of(site, i + 2, jobs + 1),
                                  .pool = POOL,
                                  .shares = turns[i % 2],
                                  .share_count = 2,
                                  .without_steps = true});
}
