/* bench-site WORKLOAD SIZE SINCE UNTIL: writes a site (site.h) as it was between those two days. */
#include "crowds.h"

#include <err.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { WIDEST_JOB = 16, MOST_GPUS = 8, MOST_NODES = 256, LONGEST_SECONDS = 7 * DAY };

/* The shares of jobs, and of the GPUs that are in use. */
static const double WITH_GPUS = 0.7, SPANNING = 0.1, ASKED_PER_NODE = 0.7, LOAD = 0.72;

typedef struct {
    GRand *random;
    int64_t busy_until[POOL_COUNT][MOST_NODES][MOST_GPUS];
} Scheduler;

#define PICK(random, ...)                                                                                              \
    ((const int[]){__VA_ARGS__})[g_rand_int_range(random, 0, G_N_ELEMENTS(((const int[]){__VA_ARGS__})))]

/* Log-normal: most jobs are short, and a few run for days. */
static int64_t duration_draw(GRand *random, double mean)
{
    const double sigma = 1.5;
    double radius = sqrt(-2 * log(1 - g_rand_double(random)));
    double normal = radius * cos(2 * G_PI * g_rand_double(random));
    double seconds = mean * exp(sigma * normal - sigma * sigma / 2);
    return 1 + (int64_t)MIN(seconds, LONGEST_SECONDS);
}

/* Takes between `least` and `most` of a node's GPUs for the job, or none. Returns how many. */
static int gpus_take(int64_t *busy_until, int installed, int least, int most, const Job *job)
{
    int idle = 0;
    for (int gpu = 0; gpu < installed; gpu++)
        idle += busy_until[gpu] <= job->start;
    int taken = 0;
    for (int gpu = 0; idle >= least && gpu < installed && taken < most; gpu++) {
        if (busy_until[gpu] <= job->start) {
            busy_until[gpu] = job->end;
            taken++;
        }
    }
    return taken;
}

static int share_compare(const void *a, const void *b)
{
    return ((const Share *)a)->node - ((const Share *)b)->node;
}

/* Takes the first nodes with room, from a random one on. In a full pool the job gets fewer, or no GPUs at all. */
static void job_place(Scheduler *scheduler, const Pool *pool, bool spans, Job *job, Share *shares)
{
    GRand *random = scheduler->random;
    int width = spans ? PICK(random, 2, 2, 2, 3, 4, 4, 8, WIDEST_JOB) : 1;
    int each = spans ? PICK(random, 2, 4, pool->gpus_each) : PICK(random, 1, 1, 1, 2, 4);
    job->asked_per_node = !spans || g_rand_double(random) < ASKED_PER_NODE;
    int first = g_rand_int_range(random, 0, pool->nodes);
    for (int tried = 0; tried < pool->nodes && job->share_count < width; tried++) {
        int node = (first + tried) % pool->nodes;
        int gpus = gpus_take(scheduler->busy_until[job->pool][node], pool->gpus_each, job->asked_per_node ? each : 1,
                             each, job);
        if (gpus > 0)
            shares[job->share_count++] = (Share){node, gpus};
    }
    qsort(shares, (size_t)job->share_count, sizeof *shares, share_compare);
}

static void mix_run(Site *site, int64_t jobs_a_day, double with_gpus, double spanning)
{
    const double gpus_on_one_node = 1.8, gpus_on_several = 20;
    double gpus = 0;
    for (int i = 0; i < POOL_COUNT; i++)
        gpus += site->pools[i].nodes * site->pools[i].gpus_each;
    double gpus_a_job = with_gpus * (spanning * gpus_on_several + (1 - spanning) * gpus_on_one_node);
    double mean_seconds = LOAD * gpus * DAY / ((double)jobs_a_day * gpus_a_job);

    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    g_autofree Scheduler *scheduler = g_new0(Scheduler, 1);
    scheduler->random = random;
    for (int64_t i = 0; SITE_START + i * DAY / jobs_a_day < site->until; i++) {
        Share shares[WIDEST_JOB];
        Job job = {.start = SITE_START + i * DAY / jobs_a_day, .shares = shares, .srun_steps = (int)(i % 2)};
        job.end = job.start + duration_draw(random, mean_seconds);
        job.user = g_rand_int_range(random, 0, USERS);
        job.pool = PICK(random, 0, 0, 0, 0, 1, 1, 1, 1, 1, 1, 2); /* as their GPUs are */
        if (g_rand_double(random) < with_gpus)
            job_place(scheduler, &site->pools[job.pool], g_rand_double(random) < spanning, &job, shares);
        site_add_job(site, &job);
    }
}

/* One job on the first nodes, with one to four GPUs on each. */
static void lone_job_run(Site *site, int nodes, int64_t end, int narrow_steps)
{
    g_autofree Share *shares = g_new(Share, (size_t)nodes);
    for (int node = 0; node < nodes; node++)
        shares[node] = (Share){node, 4 - node % 4};
    site_add_job(site, &(Job){.start = SITE_START,
                              .end = end,
                              .shares = shares,
                              .share_count = nodes,
                              .srun_steps = MAX(narrow_steps, 1),
                              .narrow_steps = narrow_steps > 0});
}

static void array_run(Site *site, int tasks)
{
    for (int task = 0; task < tasks; task++) {
        int64_t start = SITE_START + task / site->pools[0].gpus_each;
        site_add_job(site, &(Job){.start = start, .end = start + 1, .shares = &(Share){0, 1}, .share_count = 1});
    }
}

/* Two-node jobs whose rows name 250,000 nodes, and no two rows the same ones. */
static void false_lists_run(Site *site, int jobs)
{
    for (int i = 0; i < jobs; i++) {
        g_autofree char *nodelist = g_strdup_printf("r%dn[1-500]x[1-500]", i);
        site_add_job(site, &(Job){.start = SITE_START + i / 4,
                                  .end = SITE_START + i / 4 + 1,
                                  .shares = (Share[]){{0, 1}, {1, 1}},
                                  .share_count = 2,
                                  .false_nodelist = nodelist});
    }
}

static int number_parse(const char *text, int least, int most)
{
    gint64 number = 0;
    g_autoptr(GError) error = NULL;
    if (!g_ascii_string_to_signed(text, 10, least, most, &number, &error))
        errx(EXIT_FAILURE, "%s", error->message);
    return (int)number;
}

int main(int argc, char **argv)
{
    if (argc != 5)
        errx(EXIT_FAILURE, "usage: bench-site WORKLOAD SIZE SINCE UNTIL\n"
                           "SIZE is jobs a day for mix and spanning, nodes for wide and open, or else steps or jobs");
    const char *workload = argv[1];
    int size = number_parse(argv[2], 1, 300000);
    Site site = {
        .since = SITE_START + (int64_t)number_parse(argv[3], 0, 10000) * DAY,
        .until = SITE_START + (int64_t)number_parse(argv[4], 1, 10000) * DAY,
        .pools = {{'a', "a100", MOST_NODES, 4, NULL}, {'h', "h100", 192, MOST_GPUS, NULL}, {'l', "l40s", 64, 4, NULL}}};
    if (strcmp(workload, "wide") == 0 || strcmp(workload, "open") == 0)
        site.pools[0].nodes = MAX(size, MOST_NODES);

    site_begin(&site);
    if (strcmp(workload, "mix") == 0)
        mix_run(&site, size, WITH_GPUS, SPANNING);
    else if (strcmp(workload, "spanning") == 0)
        mix_run(&site, size, 1, 1);
    else if (strcmp(workload, "wide") == 0)
        lone_job_run(&site, size, site.until, 0);
    else if (strcmp(workload, "open") == 0)
        lone_job_run(&site, size, site.until + 1, 0);
    else if (strcmp(workload, "steps") == 0)
        lone_job_run(&site, WIDEST_JOB, site.until, size);
    else if (strcmp(workload, "array") == 0)
        array_run(&site, size);
    else if (strcmp(workload, "lists") == 0)
        false_lists_run(&site, size);
    else if (strcmp(workload, "beside") == 0)
        beside_long_jobs_run(&site, size);
    else if (strcmp(workload, "staggered") == 0)
        staggered_jobs_run(&site, size);
    else if (strcmp(workload, "chain") == 0)
        chain_run(&site, size);
    else
        errx(EXIT_FAILURE, "no workload is called %s", workload);
    site_finish(&site);
    return EXIT_SUCCESS;
}
