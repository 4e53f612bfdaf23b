#include "slurm/archive_layout.h"

#include "slurm/releases.h"

/* 26.05.0rc1 already has the version of 26.05, but not yet the field `sluid`. */
enum { CANDIDATE_OF_2605 = 2604 };

/* Fields that follow each other, in the releases from `since` to `until`. Either may be left open. */
typedef struct {
    const char *names;
    Release since, until;
} FieldRun;

static const FieldRun JOB[] = {
    {.names = "account admin_comment nodes_alloc id_assoc id_array_job array_max_tasks id_array_task"},
    {"array_task_pending array_task_str", .since = 2002},
    {"batch_script", .since = 2108, .until = 2108},
    {"script_hash_inx", .since = 2205},
    {.names = "id_block constraints"},
    {"container", .since = 2205},
    {"deleted", .since = 2002},
    {.names = "derived_ec derived_es"},
    {"env_vars", .since = 2108, .until = 2108},
    {"env_hash_inx", .since = 2205},
    {"exclusive", .since = CANDIDATE_OF_2605},
    {.names = "exit_code"},
    {"extra", .since = 2302},
    {.names = "flags timelimit time_eligible time_end id_group"},
    {"gres_alloc gres_req", .since = 2002, .until = 2002},
    {"gres_used", .since = 2002},
    {.names = "job_db_inx id_job kill_requid"},
    {"licenses", .since = 2302},
    {.names = "mcs_label"},
    {"mod_time", .since = 2002},
    {.names = "job_name nodelist node_inx het_job_id het_job_offset"},
    {"oversubscribe", .since = CANDIDATE_OF_2605},
    {.names = "partition priority id_qos"},
    {"qos_req", .since = 2411},
    {.names = "cpus_req mem_req"},
    {"restart_cnt", .since = 2411},
    {.names = "id_resv"},
    {"resv_req segment_size", .since = 2505},
    {"sluid", .since = 2605},
    {.names = "time_start state state_reason_prev"},
    {"std_err std_in std_out", .since = 2405},
    {.names = "time_submit time_suspended"},
    {"submit_line", .since = 2205},
    {.names = "system_comment"},
    {"track_steps", .until = 2108},
    {.names = "tres_alloc tres_req id_user wckey id_wckey work_dir"},
    {0},
};

static const FieldRun STEP[] = {
    {.names = "act_cpufreq"},
    {"deleted", .since = 2002},
    {.names = "exit_code consumed_energy"},
    {"container", .since = 2205},
    {.names = "job_db_inx kill_requid step_name nodelist nodes_alloc node_inx time_end time_start time_suspended"},
    {.names = "req_cpufreq_min req_cpufreq req_cpufreq_gov state id_step"},
    {"step_het_comp", .since = 2011},
    {"cwd std_err std_in std_out", .since = 2505},
    {"submit_line", .since = 2108},
    {.names = "sys_sec sys_usec task_cnt task_dist"},
    {"timelimit", .since = 2505},
    {.names = "tres_alloc"},
    {.names = "tres_usage_in_ave tres_usage_in_max tres_usage_in_max_nodeid tres_usage_in_max_taskid"},
    {.names = "tres_usage_in_min tres_usage_in_min_nodeid tres_usage_in_min_taskid tres_usage_in_tot"},
    {.names = "tres_usage_out_ave tres_usage_out_max tres_usage_out_max_nodeid tres_usage_out_max_taskid"},
    {.names = "tres_usage_out_min tres_usage_out_min_nodeid tres_usage_out_min_taskid tres_usage_out_tot"},
    {.names = "user_sec user_usec"},
    {0},
};

static const FieldRun SUSPENSION[] = {{.names = "id_assoc job_db_inx time_end time_start"}, {0}};

static const FieldRun EVENT[] = {
    {.names = "cluster_nodes"},
    {"extra instance_id instance_type", .since = 2311},
    {.names = "node_name time_end time_start reason reason_uid state tres"},
    {0},
};

static const FieldRun RESERVATION[] = {
    {.names = "assoclist"},
    {"comment", .since = 2302},
    {"deleted", .since = 2002},
    {.names = "flags id_resv resv_name nodelist node_inx time_end"},
    {"time_force", .since = 2505},
    {.names = "time_start tres unused_wall"},
    {0},
};

static const FieldRun USAGE[] = {
    {.names = "id_tres time_start count alloc_secs down_secs"},
    {"pdown_secs", .since = 2002},
    {.names = "idle_secs plan_secs over_secs"},
    {"creation_time mod_time deleted", .since = 2002},
    {0},
};

static const FieldRun ACCOUNT_USAGE[] = {
    {.names = "id"},
    {"id_alt", .since = 2411},
    {.names = "id_tres time_start alloc_secs"},
    {"creation_time mod_time deleted", .since = 2002},
    {0},
};

static const struct {
    uint16_t type;
    const FieldRun *fields;
} KINDS[ARCHIVE_NOT_NEEDED] = {
    [ARCHIVE_JOBS] = {1421, JOB},
    [ARCHIVE_STEPS] = {1442, STEP},
    [ARCHIVE_SUSPENSIONS] = {1427, SUSPENSION},
    [ARCHIVE_EVENTS] = {1471, EVENT},
    [ARCHIVE_RESERVATIONS] = {1465, RESERVATION},
    [ARCHIVE_USAGE] = {1420, USAGE},
    [ARCHIVE_ACCOUNT_USAGE] = {1418, ACCOUNT_USAGE},
};

ArchiveKind archive_kind_of(uint16_t type)
{
    enum { TRANSACTIONS = 1446, WCKEY_USAGE = 1458, ENVIRONMENTS = 1499, SCRIPTS = 1500, QOS_USAGE = 1506 };
    for (ArchiveKind kind = 0; kind < ARCHIVE_NOT_NEEDED; kind++) {
        if (KINDS[kind].type == type)
            return kind;
    }
    return type == TRANSACTIONS || type == WCKEY_USAGE || type == ENVIRONMENTS || type == SCRIPTS || type == QOS_USAGE
               ? ARCHIVE_NOT_NEEDED
               : ARCHIVE_UNKNOWN;
}

Release archive_release_of(uint16_t version)
{
    /* Records have no column names, and two layouts can have the same number of fields. So a file of an unknown release
     * may seem to fit and still give wrong figures. */
    Release release = release_of_protocol(version);
    return release <= release_newest() ? release : 0;
}

Release archive_candidate_of(ArchiveKind kind, Release release)
{
    return kind == ARCHIVE_JOBS && release == 2605 ? CANDIDATE_OF_2605 : 0;
}

GPtrArray *archive_columns(ArchiveKind kind, Release release)
{
    GPtrArray *columns = g_ptr_array_new();
    for (const FieldRun *run = KINDS[kind].fields; run->names != NULL; run++) {
        if (release < run->since || (run->until != 0 && release > run->until))
            continue;
        g_auto(GStrv) names = g_strsplit(run->names, " ", -1);
        for (char **name = names; *name != NULL; name++)
            g_ptr_array_add(columns, (gpointer)g_intern_string(*name));
    }
    g_assert(columns->len <= ARCHIVE_FIELD_LIMIT);
    return columns;
}
