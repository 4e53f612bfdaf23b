#include "slurm/releases.h"

#include "base/hostlist.h"

/* Each release, oldest first, with its protocol version and a column that it was the first to have. Columns tell more
 * than convert_version_table, which has not changed since 24.11. A new release needs a row here, once its
 * archives have been compared with archive_layout.c. */
static const struct {
    Release release;
    uint32_t rpc_version;
    const char *table, *new_column;
} RELEASES[] = {
    {1905, 8704, NULL, NULL},
    {2002, 8960, "job_table", "het_job_id"},
    {2011, 9216, "step_table", "step_het_comp"},
    {2108, 9472, "job_table", "submit_line"},
    {2205, 9728, "job_table", "script_hash_inx"},
    {2302, 9984, "job_table", "failed_node"},
    {2311, 10240, "assoc_table", "lineage"},
    {2405, 10496, "job_table", "std_out"},
    {2411, 10752, "job_table", "restart_cnt"},
    {2505, 11008, "job_table", "segment_size"},
    {2511, 11264, NULL, NULL},
    {2605, 11520, "job_table", "sluid"},
    {2611, 11776, NULL, NULL},
};
enum { NEWEST = G_N_ELEMENTS(RELEASES) - 1, PROTOCOL_STEP = 256 };

/* A rule holds from the release `since` to the release `until`, both included. Either may be left open. */
static const struct {
    Release since, until;
    bool changes_cluster_rollup;
} RULES[RULE_COUNT] = {
    /* Job and step rows name the GPU types that were allocated. Before, they named those asked for, or a guess. */
    [RULE_TRUE_TYPES] = {.since = 2108},
    /* When a job is resized, the row that ends gets the new row's counts but keeps the old node list. This was fixed
     * in 21.08.2. A schema does not show the patch level, so the job's rows have to decide. */
    [RULE_RESIZE_OVERWRITES_TOTAL] = {.until = 2108},
    /* A job that gives up nodes keeps its old GPU counts, in its row and in scontrol. Fixed in 21.08.7, likewise. */
    [RULE_SHRINK_KEEPS_TOTAL] = {.until = 2108},
    /* A job row gets JOB_FLAG_START_RECEIVED when the job starts. */
    [RULE_START_FLAG] = {.since = 2205},
    /* A node that powers down gets an event. */
    [RULE_POWER_DOWN_EVENTS] = {.since = 2205},

    /* The rollup counts the jobs in an IGNORE_JOBS reservation as Allocated. Before, it left them out. */
    [RULE_IGNORE_JOBS_IS_ALLOCATED] = {.since = 2002, .changes_cluster_rollup = true},
    /* The rollup takes a down node's time off the reservations that hold the node. Before, it counted both. */
    [RULE_DOWN_NODE_LEAVES_RESERVATION] = {.since = 2011, .changes_cluster_rollup = true},
    /* The rollup counts future nodes and powered-down cloud nodes as Planned Down. Before, they were Down. */
    [RULE_CLOUD_IS_PLANNED_DOWN] = {.since = 2205, .changes_cluster_rollup = true},
    /* The rollup counts every powered-down node as Planned Down, in the cloud or not. */
    [RULE_POWERED_DOWN_IS_PLANNED_DOWN] = {.since = 2311, .changes_cluster_rollup = true},
    /* In each hour, the rollup charges an association only for the TRES that its first job had. This was fixed in
     * 19.05.7 and 20.02.3, but a schema does not show the patch level, so the stored rows have to decide. */
    [RULE_FIRST_JOB_LIMITS_TRES] = {.until = 2002},
    /* slurmdbd purges a job by its submit time. Later releases go by its end. */
    [RULE_PURGE_BY_SUBMIT_TIME] = {.until = 2205},
    /* A purge also takes every row that is flagged as deleted, whatever its age. */
    [RULE_PURGE_TAKES_DELETED] = {.since = 2411},

    /* sreport finds what is under an account by the column `lineage`. Before, it used `lft` and `rgt`. */
    [RULE_TREE_BY_LINEAGE] = {.since = 2311},
    /* sreport widens its window to whole hours. Before, it moved each end to the nearest hour. */
    [RULE_SREPORT_ROUNDS_OUTWARDS] = {.since = 2505},
    /* sacct's JSON has every run of a requeued job. Later releases need -D for that, as the text always does. */
    [RULE_JSON_HAS_DUPLICATES] = {.until = 2205},
};

bool release_follows(Release release, ReleaseRule rule)
{
    return release >= RULES[rule].since && (RULES[rule].until == 0 || release <= RULES[rule].until);
}

Release release_of_earlier_rollup(Release release)
{
    Release earlier = release > RELEASES[0].release ? RELEASES[0].release : 0;
    for (ReleaseRule rule = 0; rule < RULE_COUNT; rule++) {
        if (RULES[rule].changes_cluster_rollup && RULES[rule].since < release)
            earlier = MAX(earlier, RULES[rule].since);
    }
    return earlier;
}

Release release_of_protocol(uint32_t version)
{
    if (version < RELEASES[0].rpc_version || version > UINT16_MAX || version % PROTOCOL_STEP != 0)
        return 0;
    if (version <= RELEASES[NEWEST].rpc_version)
        return RELEASES[(version - RELEASES[0].rpc_version) / PROTOCOL_STEP].release;
    /* Slurm is released each May and November. */
    Release release = RELEASES[NEWEST].release;
    for (uint32_t later = RELEASES[NEWEST].rpc_version; later < version; later += PROTOCOL_STEP)
        release = release / 100 * 100 + (release % 100 == 5 ? 11 : 105);
    return release;
}

void cluster_set_releases(Cluster *cluster, uint32_t rpc_version, SchemaHasColumn has_column, void *context)
{
    /* An unknown release may have dropped the columns that mark the others. */
    if (release_of_protocol(rpc_version) > release_newest()) {
        cluster->release = cluster->controller_release = release_of_protocol(rpc_version);
        return;
    }
    size_t schema = 0;
    size_t controller = 0;
    for (size_t i = 1; i < G_N_ELEMENTS(RELEASES); i++) {
        if (RELEASES[i].new_column != NULL && has_column(RELEASES[i].table, RELEASES[i].new_column, context))
            schema = i;
        if (rpc_version >= RELEASES[i].rpc_version)
            controller = i;
    }
    /* A release without a new column shows only in its controller, which is never newer than its slurmdbd. */
    if (controller == schema + 1 && RELEASES[controller].new_column == NULL)
        schema = controller;
    cluster->release = RELEASES[schema].release;
    /* A controller that never registered has no protocol version. */
    cluster->controller_release = RELEASES[rpc_version != 0 ? MIN(controller, schema) : schema].release;
}

Release release_oldest(void)
{
    return RELEASES[0].release;
}

Release release_newest(void)
{
    return RELEASES[NEWEST].release;
}

Release release_first_with(ReleaseRule rule)
{
    return MAX(RULES[rule].since, release_oldest());
}

Release release_from_version(const char *version)
{
    char *rest = NULL;
    guint64 year = g_ascii_strtoull(version, &rest, 10);
    guint64 month = *rest == '.' ? g_ascii_strtoull(rest + 1, NULL, 10) : 0;
    return year > 0 && year < 100 && month > 0 && month <= 12 ? (Release)(year * 100 + month) : 0;
}

Release release_of_sacct_column(const char *name)
{
    static const struct {
        const char *name;
        Release release;
    } columns[] = {{"DBIndex", 2002}, {"SubmitLine", 2108}, {"FailedNode", 2302},  {"Planned", 2302},
                   {"StdOut", 2405},  {"Restarts", 2411},   {"SegmentSize", 2505}, {"OriginalSLUID", 2605}};
    for (size_t i = 0; i < G_N_ELEMENTS(columns); i++) {
        if (g_ascii_strcasecmp(name, columns[i].name) == 0)
            return columns[i].release;
    }
    return release_oldest();
}

Release job_row_oldest_release(const JobRow *row)
{
    return (row->flags & JOB_FLAG_START_RECEIVED) != 0 ? RULES[RULE_START_FLAG].since : RELEASES[0].release;
}

/* Empty if the list cannot be read. */
static GPtrArray *nodes_of(JobSize size)
{
    GPtrArray *nodes = g_ptr_array_new();
    (void)hostlist_expand(size.nodelist, nodes, NULL);
    return nodes;
}

static bool has_fewer_nodes(JobSize size, JobSize other)
{
    g_autoptr(GPtrArray) nodes = nodes_of(size);
    g_autoptr(GPtrArray) other_nodes = nodes_of(other);
    return nodes->len < other_nodes->len;
}

static bool has_lower_total(JobSize size, JobSize other)
{
    bool is_lower = false;
    for (GresKind kind = 0; kind < GRES_KIND_COUNT; kind++)
        is_lower |= tres_set_total(size.tres, kind) < tres_set_total(other.tres, kind);
    return is_lower;
}

static bool has_first_nodes_of(JobSize size, JobSize other)
{
    g_autoptr(GPtrArray) nodes = nodes_of(size);
    g_autoptr(GPtrArray) other_nodes = nodes_of(other);
    guint same = 0;
    while (same < MIN(nodes->len, other_nodes->len) && nodes->pdata[same] == other_nodes->pdata[same])
        same++;
    return same == nodes->len;
}

/* The job's last loss of nodes shows whether its release lowered the total. A row whose start precedes its submit time
 * follows a resize, so if the rows before it are gone, it may have kept their total. */
static bool kept_old_total(const Job *job, JobSize size)
{
    for (size_t i = 0; i < job->earlier_size_count; size = job->earlier_sizes[i++]) {
        if (has_fewer_nodes(size, job->earlier_sizes[i]))
            return !has_lower_total(size, job->earlier_sizes[i]);
    }
    return size.starts_before_submit;
}

static bool got_later_total(const Job *job, JobSize size)
{
    JobSize later = job->later_size;
    return later.tres != NULL && has_fewer_nodes(size, later) && !has_lower_total(size, later);
}

void job_apply_release_rules(Job *job)
{
    const JobRow *row = &job->row;
    job->may_have_true_types = release_follows(row->release, RULE_TRUE_TYPES);
    Release oldest = job_row_oldest_release(row);
    JobSize size = {row->nodelist, row->tres, row->start < row->submit};
    bool kept = release_follows(oldest, RULE_SHRINK_KEEPS_TOTAL) && kept_old_total(job, size);
    job->total_is_limit = kept || (release_follows(oldest, RULE_RESIZE_OVERWRITES_TOTAL) && got_later_total(job, size));
    /* scontrol then pairs the job's nodes with what its first nodes had at the start. */
    JobSize first = job->earlier_size_count > 0 ? job->earlier_sizes[job->earlier_size_count - 1] : size;
    job->capture_is_shifted = kept && (first.starts_before_submit || !has_first_nodes_of(size, first));
}

bool job_row_is_only_for_cpus(const JobRow *row)
{
    return row->tres != NULL && row->tres->length == 0 && !release_follows(row->release, RULE_FIRST_JOB_LIMITS_TRES);
}
