#include "site.h"

#include <err.h>
#include <inttypes.h>
#include <stdlib.h>
#include <time.h>

enum { CPUS, MEMORY, NODES, GPUS, FIRST_TYPE, TRES_COUNT = FIRST_TYPE + POOL_COUNT };
static const int TRES_IDS[TRES_COUNT] = {1, 2, 4, 1001, 1002, 1003, 1004};

enum { JOB_CPUS = 4, JOB_MEMORY_MB = 16000, NODE_CPUS = 128, NODE_MEMORY_MB = 512000 };
enum { QUEUED_SECONDS = 30, FIRST_USER_ASSOCIATION = 2 + ACCOUNTS, RUNNING = 1, COMPLETED = 3 };

static FILE *file_begin(const char *name, const char *first_line)
{
    FILE *file = fopen(name, "we");
    if (file == NULL)
        err(EXIT_FAILURE, "%s", name);
    fprintf(file, "%s\n", first_line);
    return file;
}

static void file_finish(FILE *file)
{
    if (ferror(file) || fclose(file) != 0)
        err(EXIT_FAILURE, "cannot write the site");
}

static int64_t *allocated_at(const Site *site, int64_t time, int user)
{
    return site->allocated + ((time - SITE_START) / HOUR * USERS + user) * TRES_COUNT;
}

void site_begin(Site *site)
{
    site->allocated = g_new0(int64_t, (size_t)(site->until - SITE_START) / HOUR * USERS * TRES_COUNT);
    for (int i = 0; i < POOL_COUNT; i++)
        site->pools[i].gpu_seconds = g_new0(int64_t, (size_t)site->pools[i].nodes + 1);
    site->jobs = file_begin("dragon_job_table.tsv",
                            "job_db_inx,id_job,id_assoc,id_user,id_group,id_qos,account,partition,job_name,cpus_req,"
                            "state,flags,het_job_offset,timelimit,time_submit,time_eligible,time_start,time_end,"
                            "mod_time,nodelist,nodes_alloc,tres_alloc,tres_req,work_dir,submit_line");
    site->steps =
        file_begin("dragon_step_table.tsv",
                   "job_db_inx,id_step,step_name,state,time_start,time_end,nodelist,nodes_alloc,task_cnt,tres_alloc");
}

/* What some of a job's nodes hold, as amounts and in Slurm's notations. */
typedef struct {
    int64_t amounts[TRES_COUNT];
    GString *nodelist, *tres;
} Holding;

static GString *tres_format(const int64_t *amounts)
{
    GString *text = g_string_sized_new(63);
    for (int i = 0; i < TRES_COUNT; i++) {
        if (amounts[i] > 0)
            g_string_append_printf(text, "%s%d=%" PRId64, text->len > 0 ? "," : "", TRES_IDS[i], amounts[i]);
    }
    return text;
}

static Holding holding_new(const Site *site, const Job *job, int first, int count)
{
    int64_t nodes = MAX(count, 1);
    Holding holding = {{nodes * JOB_CPUS, nodes * JOB_MEMORY_MB, nodes}, g_string_sized_new(15), NULL};
    if (count == 0)
        g_string_printf(holding.nodelist, "c%04d", (int)(site->last_key % CPU_NODES));
    else
        g_string_printf(holding.nodelist, "%c%s", site->pools[job->pool].prefix, count > 1 ? "[" : "");
    for (int i = first; i < first + count; i++) {
        const Share *share = &job->shares[i];
        bool follows = i > first && share[-1].node == share->node - 1;
        bool leads = i + 1 < first + count && share[1].node == share->node + 1;
        if (!follows || !leads)
            g_string_append_printf(holding.nodelist, "%s%04d", follows ? "-" : i > first ? "," : "", share->node);
        holding.amounts[FIRST_TYPE + job->pool] = holding.amounts[GPUS] += share->gpus;
    }
    g_string_append(holding.nodelist, count > 1 ? "]" : "");
    if (job->false_nodelist != NULL)
        g_string_assign(holding.nodelist, job->false_nodelist);
    holding.tres = tres_format(holding.amounts);
    return holding;
}

static void holding_clear(Holding *holding)
{
    g_string_free(holding->nodelist, TRUE);
    g_string_free(holding->tres, TRUE);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Holding, holding_clear)

static void step_write(const Site *site, int id, const char *name, int64_t start, int64_t end, const Holding *holding)
{
    bool ended = end <= site->until;
    fprintf(site->steps, "%" PRIu64 "\t%d\t%s\t%d\t%" PRId64 "\t%" PRId64 "\t%s\t%" PRId64 "\t1\t%s\n", site->last_key,
            id, name, ended ? COMPLETED : RUNNING, start, ended ? end : 0, holding->nodelist->str,
            holding->amounts[NODES], holding->tres->str);
}

static void steps_write(const Site *site, const Job *job, const Holding *whole)
{
    g_auto(Holding) first = holding_new(site, job, 0, MIN(job->share_count, 1));
    step_write(site, -5, "batch", job->start, job->end, &first);
    step_write(site, -4, "extern", job->start, job->end, whole);
    int64_t length = (job->end - job->start) / MAX(job->srun_steps, 1);
    for (int id = 0; id < job->srun_steps; id++) {
        g_auto(Holding) part = job->narrow_steps ? holding_new(site, job, id % job->share_count, 1)
                                                 : holding_new(site, job, 0, job->share_count);
        step_write(site, id, "python", job->start + id * length, job->start + (id + 1) * length, &part);
    }
}

static void job_write(const Site *site, const Job *job, const Holding *whole)
{
    bool ended = job->end <= site->until;
    int64_t submit = MAX(job->start - QUEUED_SECONDS, SITE_START);
    fprintf(site->jobs,
            "%" PRIu64 "\t%" PRIu64 "\t%d\t%d\t2000\t1\tproject%d\tgpu\ttrain\t%d\t%d\t20\t4294967294\t525600\t",
            site->last_key, site->last_key, FIRST_USER_ASSOCIATION + job->user, 2000 + job->user, job->user / 2,
            JOB_CPUS, ended ? COMPLETED : RUNNING);
    fprintf(site->jobs, "%" PRId64 "\t%" PRId64 "\t%" PRId64 "\t%" PRId64 "\t%" PRId64 "\t", submit, submit, job->start,
            ended ? job->end : 0, ended ? job->end : job->start);
    fprintf(site->jobs, "%s\t%" PRId64 "\t%s\t%s\t/home/user%d/project/run\tsbatch ", whole->nodelist->str,
            whole->amounts[NODES], whole->tres->str, whole->tres->str, job->user);
    /* Most users put their options in the script, where slurmdbd does not see them. */
    if (job->asked_per_node && job->share_count > 0 && job->user % 4 == 0)
        fprintf(site->jobs, "--gres=gpu:%d ", job->shares[0].gpus);
    fputs("run.sh\n", site->jobs);
}

void site_add_job(Site *site, const Job *job)
{
    site->last_key++;
    g_auto(Holding) whole = holding_new(site, job, 0, job->share_count);
    int64_t end = MIN(job->end, site->until);
    const Pool *pool = &site->pools[job->pool];
    for (int i = 0; i < job->share_count; i++) {
        int node = job->false_nodelist != NULL ? pool->nodes : job->shares[i].node;
        pool->gpu_seconds[node] += job->shares[i].gpus * (end - job->start);
    }
    for (int64_t hour = job->start - job->start % HOUR; hour < end; hour += HOUR) {
        for (int i = 0; i < TRES_COUNT; i++)
            allocated_at(site, hour, job->user)[i] +=
                whole.amounts[i] * (MIN(end, hour + HOUR) - MAX(job->start, hour));
    }
    if (job->end > site->since) {
        job_write(site, job, &whole);
        if (!job->without_steps)
            steps_write(site, job, &whole);
    }
}

static void capacity_get(const Site *site, int64_t *capacity)
{
    capacity[NODES] = CPU_NODES;
    capacity[GPUS] = 0;
    for (int i = 0; i < POOL_COUNT; i++) {
        capacity[NODES] += site->pools[i].nodes;
        capacity[GPUS] += capacity[FIRST_TYPE + i] = (int64_t)site->pools[i].nodes * site->pools[i].gpus_each;
    }
    capacity[CPUS] = capacity[NODES] * NODE_CPUS;
    capacity[MEMORY] = capacity[NODES] * NODE_MEMORY_MB;
}

/* A `length` of 0 is a month. */
static int64_t period_end(int64_t start, int64_t length)
{
    time_t time = start;
    struct tm date;
    gmtime_r(&time, &date);
    date.tm_mon++;
    return length > 0 ? start + length : timegm(&date);
}

static void period_write(const Site *site, int64_t start, int64_t end, FILE *cluster, FILE *associations)
{
    int64_t capacity[TRES_COUNT];
    capacity_get(site, capacity);
    for (int tres = 0; tres < TRES_COUNT; tres++) {
        int64_t total = 0;
        for (int user = 0; user < USERS; user++) {
            int64_t seconds = 0;
            for (int64_t hour = start; hour < end; hour += HOUR)
                seconds += allocated_at(site, hour, user)[tres];
            if (seconds > 0)
                fprintf(associations, "%" PRId64 "\t%" PRId64 "\t%d\t%d\t%" PRId64 "\t%" PRId64 "\n", end, end,
                        FIRST_USER_ASSOCIATION + user, TRES_IDS[tres], start, seconds);
            total += seconds;
        }
        fprintf(cluster, "%" PRId64 "\t%" PRId64 "\t%d\t%" PRId64 "\t%" PRId64 "\t%" PRId64 "\t%" PRId64 "\n", end, end,
                TRES_IDS[tres], start, capacity[tres], total, MAX(capacity[tres] * (end - start) - total, 0));
    }
}

/* Returns the end of the last whole period. */
static int64_t usage_write(const Site *site, const char *grain, int64_t length)
{
    g_autofree char *cluster_name = g_strdup_printf("dragon_usage_%s_table.tsv", grain);
    g_autofree char *associations_name = g_strdup_printf("dragon_assoc_usage_%s_table.tsv", grain);
    FILE *cluster = file_begin(cluster_name, "creation_time,mod_time,id_tres,time_start,count,alloc_secs,idle_secs");
    FILE *associations = file_begin(associations_name, "creation_time,mod_time,id,id_tres,time_start,alloc_secs");
    int64_t start = SITE_START;
    for (int64_t end = 0; (end = period_end(start, length)) <= site->until; start = end) {
        if (end > site->since)
            period_write(site, start, end, cluster, associations);
    }
    file_finish(cluster);
    file_finish(associations);
    return start;
}

static void rollup_write(const Site *site)
{
    FILE *file = file_begin("dragon_last_ran_table.tsv", "hourly_rollup,daily_rollup,monthly_rollup");
    fprintf(file, "%" PRId64 "\t%" PRId64 "\t%" PRId64 "\n", usage_write(site, "hour", HOUR),
            usage_write(site, "day", DAY), usage_write(site, "month", 0));
    file_finish(file);
}

/* root, its accounts, and two users in each, as a nested set. */
static void associations_write(void)
{
    FILE *file = file_begin("dragon_assoc_table.tsv", "id_assoc,acct,user,parent_acct,lft,rgt");
    fprintf(file, "1\troot\t\t\t1\t%d\n", 2 + 6 * ACCOUNTS);
    for (int account = 0; account < ACCOUNTS; account++)
        fprintf(file, "%d\tproject%d\t\troot\t%d\t%d\n", 2 + account, account, 2 + 6 * account, 7 + 6 * account);
    for (int user = 0; user < USERS; user++) {
        int left = 3 + 6 * (user / 2) + 2 * (user % 2);
        fprintf(file, "%d\tproject%d\tuser%d\t\t%d\t%d\n", FIRST_USER_ASSOCIATION + user, user / 2, user, left,
                left + 1);
    }
    file_finish(file);
}

static void nodes_write(const Site *site)
{
    FILE *tres = file_begin("tres_table.tsv", "id,type,name\n1001\tgres\tgpu");
    FILE *event = file_begin("dragon_event_table.tsv", "time_start,reason,tres,cluster_nodes");
    FILE *conf = file_begin("slurm.conf", "ClusterName=dragon");
    FILE *truth = file_begin("truth.csv", "node,type,gpu_seconds");
    int64_t capacity[TRES_COUNT];
    capacity_get(site, capacity);
    g_autoptr(GString) registered = tres_format(capacity);
    fprintf(event, "%d\tCluster Registered TRES\t%s\tc[0000-%04d]", SITE_START, registered->str, CPU_NODES - 1);
    fprintf(conf, "NodeName=c[0000-%04d]\n", CPU_NODES - 1);
    for (int i = 0; i < POOL_COUNT; i++) {
        const Pool *pool = &site->pools[i];
        fprintf(tres, "%d\tgres\tgpu:%s\n", TRES_IDS[FIRST_TYPE + i], pool->type);
        fprintf(event, ",%c[0000-%04d]", pool->prefix, pool->nodes - 1);
        fprintf(conf, "NodeName=%c[0000-%04d] Gres=gpu:%s:%d\n", pool->prefix, pool->nodes - 1, pool->type,
                pool->gpus_each);
        for (int node = 0; node < pool->nodes; node++)
            fprintf(truth, "%c%04d,%s,%" PRId64 "\n", pool->prefix, node, pool->type, pool->gpu_seconds[node]);
        fprintf(truth, ",%s,%" PRId64 "\n", pool->type, pool->gpu_seconds[pool->nodes]);
    }
    fputc('\n', event);
    file_finish(tres);
    file_finish(event);
    file_finish(conf);
    file_finish(truth);
}

void site_finish(Site *site)
{
    file_finish(site->jobs);
    file_finish(site->steps);
    rollup_write(site);
    associations_write();
    nodes_write(site);
    g_free(site->allocated);
    for (int i = 0; i < POOL_COUNT; i++)
        g_free(site->pools[i].gpu_seconds);
}
