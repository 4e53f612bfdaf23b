#include "slurm/releases.h"

/* Each release, oldest first, with its protocol version and a column that it was the first to have. Columns tell more
 * than convert_version_table, which has not changed since 24.11. A new release needs a row here. */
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
};

/* A rule holds from the release `since` to the release `until`, both included. Either may be left open. */
static const struct {
    Release since, until;
    bool changes_cluster_rollup;
} RULES[RULE_COUNT] = {
    /* Job and step rows name the GPU types that were allocated. Before, they named those asked for, or a guess. */
    [RULE_TRUE_TYPES] = {.since = 2108},
    /* When a job is resized, the row that ends gets the new GPU count but keeps the old node list. */
    [RULE_RESIZE_OVERWRITES_TOTAL] = {.until = 2011},
    /* A job row gets JOB_FLAG_START_RECEIVED when the job starts. */
    [RULE_START_FLAG] = {.since = 2205},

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

void cluster_set_releases(Cluster *cluster, uint32_t rpc_version, SchemaHasColumn has_column, void *context)
{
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

void job_apply_release_rules(Job *job)
{
    const JobRow *row = &job->row;
    job->may_have_true_types = release_follows(row->release, RULE_TRUE_TYPES);
    job->total_overwritten =
        row->state == JOB_STATE_RESIZING && release_follows(row->release, RULE_RESIZE_OVERWRITES_TOTAL);
}
