#include "source/database/tables.h"

#include "base/calendar.h"

static const SourceColumn cluster_columns[] = {
    [CLUSTER_NAME] = {.name = "name"},
    [CLUSTER_CREATED] = {.name = "creation_time"},
    [CLUSTER_DELETED] = {.name = "deleted", .optional = true},
    [CLUSTER_RPC_VERSION] = {.name = "rpc_version", .optional = true},
};

static const SourceColumn tres_columns[] = {
    [TRES_ID] = {.name = "id"},
    [TRES_TYPE] = {.name = "type"},
    [TRES_NAME] = {.name = "name"},
};

static const SourceColumn qos_columns[] = {
    [QOS_ID] = {.name = "id"},
    [QOS_NAME] = {.name = "name"},
    [QOS_CREATED] = {.name = "creation_time", .optional = true},
};

static const SourceColumn last_ran_columns[] = {
    [GRAIN_HOUR] = {.name = "hourly_rollup"},
    [GRAIN_DAY] = {.name = "daily_rollup"},
    [GRAIN_MONTH] = {.name = "monthly_rollup"},
};

static const SourceColumn job_columns[] = {
    [JOB_KEY] = {.name = "job_db_inx"},
    [JOB_SUBMIT] = {.name = "time_submit", .is_32_bits = true},
    [JOB_START] = {.name = "time_start", .is_32_bits = true},
    [JOB_END] = {.name = "time_end", .is_32_bits = true},
    [JOB_MODIFIED] = {.name = "mod_time", .is_32_bits = true},
    [JOB_TRES] = {.name = "tres_alloc"},
    [JOB_ELIGIBLE] = {.name = "time_eligible", .is_32_bits = true},
    [JOB_NODELIST] = {.name = "nodelist"},
    [JOB_NAME] = {.name = "job_name", .optional = true},
    [JOB_ACCOUNT] = {.name = "account"},
    [JOB_PARTITION] = {.name = "partition"},
    [JOB_ID] = {.name = "id_job", .is_32_bits = true},
    [JOB_ARRAY_ID] = {.name = "id_array_job", .optional = true, .is_32_bits = true},
    [JOB_ARRAY_TASK] = {.name = "id_array_task", .optional = true, .is_32_bits = true},
    [JOB_HET_ID] = {.name = "het_job_id", .older_name = "pack_job_id", .optional = true, .is_32_bits = true},
    [JOB_HET_OFFSET] = {.name = "het_job_offset",
                        .older_name = "pack_job_offset",
                        .optional = true,
                        .is_32_bits = true},
    [JOB_ASSOCIATION] = {.name = "id_assoc", .is_32_bits = true},
    [JOB_UID] = {.name = "id_user", .is_32_bits = true},
    [JOB_GID] = {.name = "id_group", .optional = true, .is_32_bits = true},
    [JOB_QOS] = {.name = "id_qos", .optional = true, .is_32_bits = true},
    [JOB_RESERVATION] = {.name = "id_resv", .is_32_bits = true},
    [JOB_STATE] = {.name = "state", .is_32_bits = true},
    [JOB_FLAGS] = {.name = "flags", .optional = true, .is_32_bits = true},
    [JOB_EXIT_CODE] = {.name = "exit_code", .optional = true, .is_32_bits = true},
    [JOB_TIME_LIMIT] = {.name = "timelimit", .optional = true, .is_32_bits = true},
    [JOB_NODE_COUNT] = {.name = "nodes_alloc", .is_32_bits = true},
    [JOB_CPUS_REQUESTED] = {.name = "cpus_req", .optional = true, .is_32_bits = true},
    [JOB_SUBMIT_LINE] = {.name = "submit_line", .optional = true, .needed_if = "nodes_alloc > 1"},
    [JOB_WCKEY] = {.name = "wckey", .optional = true},
    [JOB_COMMENT] = {.name = "derived_es", .optional = true},
    [JOB_TRES_REQUESTED] = {.name = "tres_req", .optional = true},
    [JOB_ADMIN_COMMENT] = {.name = "admin_comment", .optional = true, .needed_if = "admin_comment LIKE 'JS1:%'"},
};
G_STATIC_ASSERT(G_N_ELEMENTS(job_columns) <= FIELD_LIMIT);

static const SourceColumn step_columns[] = {
    [STEP_JOB_KEY] = {.name = "job_db_inx"},
    [STEP_ID] = {.name = "id_step"},
    [STEP_HET_COMPONENT] = {.name = "step_het_comp", .optional = true},
    [STEP_START] = {.name = "time_start"},
    [STEP_END] = {.name = "time_end"},
    [STEP_NODELIST] = {.name = "nodelist"},
    [STEP_TRES] = {.name = "tres_alloc"},
};

static const SourceColumn suspend_columns[] = {
    [SUSPEND_JOB_KEY] = {.name = "job_db_inx"},
    [SUSPEND_START] = {.name = "time_start"},
    [SUSPEND_END] = {.name = "time_end"},
};

static const SourceColumn event_columns[] = {
    [EVENT_NODE] = {.name = "node_name"},
    [EVENT_START] = {.name = "time_start"},
    [EVENT_END] = {.name = "time_end"},
    [EVENT_CLUSTER_NODES] = {.name = "cluster_nodes"},
    [EVENT_REASON] = {.name = "reason", .optional = true},
    [EVENT_STATE] = {.name = "state"},
    [EVENT_TRES] = {.name = "tres"},
};

static const SourceColumn reservation_columns[] = {
    [RESV_ID] = {.name = "id_resv"},        [RESV_START] = {.name = "time_start"},
    [RESV_END] = {.name = "time_end"},      [RESV_FORCED] = {.name = "time_force", .optional = true},
    [RESV_FLAGS] = {.name = "flags"},       [RESV_NAME] = {.name = "resv_name"},
    [RESV_NODELIST] = {.name = "nodelist"}, [RESV_ASSOCIATIONS] = {.name = "assoclist"},
    [RESV_TRES] = {.name = "tres"},
};

static const SourceColumn association_columns[] = {
    [ASSOC_ID] = {.name = "id_assoc"},
    [ASSOC_ACCOUNT] = {.name = "acct"},
    [ASSOC_USER] = {.name = "user"},
    [ASSOC_PARTITION] = {.name = "partition"},
    [ASSOC_PARENT] = {.name = "parent_acct"},
    [ASSOC_LINEAGE] = {.name = "lineage", .optional = true},
    [ASSOC_LEFT] = {.name = "lft", .optional = true, .is_retired = true},
    [ASSOC_RIGHT] = {.name = "rgt", .optional = true, .is_retired = true},
    [ASSOC_DELETED] = {.name = "deleted", .optional = true},
    [ASSOC_CREATED] = {.name = "creation_time", .optional = true},
};

static const SourceColumn usage_columns[] = {
    [USAGE_TRES] = {.name = "id_tres"},
    [USAGE_START] = {.name = "time_start"},
    [USAGE_CREATED] = {.name = "creation_time"},
    [USAGE_MODIFIED] = {.name = "mod_time"},
    [USAGE_COUNT] = {.name = "count"},
    [USAGE_ALLOCATED] = {.name = "alloc_secs"},
    [USAGE_DOWN] = {.name = "down_secs"},
    [USAGE_PLANNED_DOWN] = {.name = "pdown_secs"},
    [USAGE_IDLE] = {.name = "idle_secs"},
    [USAGE_PLANNED] = {.name = "plan_secs", .older_name = "resv_secs"},
    [USAGE_OVERCOMMITTED] = {.name = "over_secs"},
    [USAGE_DELETED] = {.name = "deleted", .optional = true},
};

static const SourceColumn account_usage_columns[] = {
    [SHARE_ASSOCIATION] = {.name = "id"},       [SHARE_TRES] = {.name = "id_tres"},
    [SHARE_START] = {.name = "time_start"},     [SHARE_MODIFIED] = {.name = "mod_time"},
    [SHARE_ALLOCATED] = {.name = "alloc_secs"},
};

#define COLUMNS(array) array, G_N_ELEMENTS(array)

const TableSpec *table_spec(TableKind kind)
{
    static const TableSpec specs[TABLE_KIND_COUNT] = {
        [TABLE_CLUSTER] = {"cluster_table", COLUMNS(cluster_columns), 1},
        [TABLE_TRES] = {"tres_table", COLUMNS(tres_columns), 1},
        [TABLE_QOS] = {"qos_table", COLUMNS(qos_columns), 1},
        [TABLE_LAST_RAN] = {"last_ran_table", COLUMNS(last_ran_columns), 3},
        [TABLE_JOB] = {"job_table", COLUMNS(job_columns), 1},
        [TABLE_STEP] = {"step_table", COLUMNS(step_columns), 2},
        [TABLE_SUSPEND] = {"suspend_table", COLUMNS(suspend_columns), 2},
        [TABLE_EVENT] = {"event_table", COLUMNS(event_columns), 2},
        [TABLE_RESERVATION] = {"resv_table", COLUMNS(reservation_columns), 2},
        [TABLE_ASSOCIATION] = {"assoc_table", COLUMNS(association_columns), 1},
        [TABLE_USAGE_HOUR] = {"usage_hour_table", COLUMNS(usage_columns), 2},
        [TABLE_USAGE_DAY] = {"usage_day_table", COLUMNS(usage_columns), 2},
        [TABLE_USAGE_MONTH] = {"usage_month_table", COLUMNS(usage_columns), 2},
        [TABLE_ACCOUNT_USAGE_HOUR] = {"assoc_usage_hour_table", COLUMNS(account_usage_columns), 3},
        [TABLE_ACCOUNT_USAGE_DAY] = {"assoc_usage_day_table", COLUMNS(account_usage_columns), 3},
        [TABLE_ACCOUNT_USAGE_MONTH] = {"assoc_usage_month_table", COLUMNS(account_usage_columns), 3},
    };
    return &specs[kind];
}

char *table_name(TableKind kind, const char *cluster)
{
    const char *suffix = table_spec(kind)->suffix;
    return kind < TABLE_LAST_RAN ? g_strdup(suffix) : g_strconcat(cluster, "_", suffix, NULL);
}

int column_position(const SourceColumn *column, const GPtrArray *names)
{
    int older = -1;
    for (guint i = 0; i < names->len; i++) {
        if (g_ascii_strcasecmp(names->pdata[i], column->name) == 0)
            return (int)i;
        if (column->older_name != NULL && g_ascii_strcasecmp(names->pdata[i], column->older_name) == 0)
            older = (int)i;
    }
    return older;
}
