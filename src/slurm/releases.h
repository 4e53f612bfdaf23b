/* releases.h: what differs between Slurm's releases. Only archive_layout.c also names releases in its code. */
#pragma once

#include "model/job.h"

/* The table in releases.c says what each rule means and which releases follow it. */
typedef enum {
    RULE_TRUE_TYPES,
    RULE_RESIZE_OVERWRITES_TOTAL,
    RULE_SHRINK_KEEPS_TOTAL,
    RULE_START_FLAG,
    RULE_POWER_DOWN_EVENTS,
    RULE_IGNORE_JOBS_IS_ALLOCATED,
    RULE_DOWN_NODE_LEAVES_RESERVATION,
    RULE_CLOUD_IS_PLANNED_DOWN,
    RULE_POWERED_DOWN_IS_PLANNED_DOWN,
    RULE_FIRST_JOB_LIMITS_TRES,
    RULE_PURGE_BY_SUBMIT_TIME,
    RULE_PURGE_TAKES_DELETED,
    RULE_TREE_BY_LINEAGE,
    RULE_SREPORT_ROUNDS_OUTWARDS,
    RULE_JSON_HAS_DUPLICATES,
    RULE_COUNT
} ReleaseRule;

bool release_follows(Release release, ReleaseRule rule);
/* The last release before `release` that changed how the cluster's usage is rolled up, counting the oldest known
 * release as one. 0 if there is none. */
Release release_of_earlier_rollup(Release release);

/* `table` is the name without the cluster's prefix, such as job_table. */
typedef bool (*SchemaHasColumn)(const char *table, const char *column, void *context);
/* Sets cluster->release from the schema, and cluster->controller_release from cluster_table's `rpc_version`. */
void cluster_set_releases(Cluster *cluster, uint32_t rpc_version, SchemaHasColumn has_column, void *context);

/* 0 if no release since the oldest known one has that version. The name of one after the newest is a forecast. */
Release release_of_protocol(uint32_t version);
/* The oldest and the newest that are known. A later release follows the rules of the newest. */
Release release_oldest(void);
Release release_newest(void);
/* The oldest that follows the rule. */
Release release_first_with(ReleaseRule rule);
/* Reads 22.05.8. 0 if it is no such text. */
Release release_from_version(const char *version);
/* The first release whose sacct or sacctmgr has a column of that name. */
Release release_of_sacct_column(const char *name);

/* The oldest release that can have written the row. An upgraded database keeps the rows of earlier releases. */
Release job_row_oldest_release(const JobRow *row);
/* Sets the fields of `job` that depend on its row's release. Placement and reconciliation need them. */
void job_apply_release_rules(Job *job);

/* Whether the row has no GRES, and no GPU figure depends on it. Such a row is kept without its steps and its request.
 */
bool job_row_is_only_for_cpus(const JobRow *row);
