#include "ledger/audit/runs.h"

#include "ledger/sqlite/query.h"

static const RowField RESULT_FIELDS[] = {
    FIELD(ClusterResult, cluster.ledger_id, "cluster"),        FIELD(ClusterResult, cluster.horizon, "horizon"),
    FIELD(ClusterResult, counts.jobs_read, "jobs_read"),       FIELD(ClusterResult, counts.jobs_added, "jobs_added"),
    FIELD(ClusterResult, counts.jobs_updated, "jobs_updated"), FIELD(ClusterResult, counts.steps_read, "steps_read"),
    FIELD(ClusterResult, counts.events_read, "events_read"),   FIELD(ClusterResult, counts.usage_read, "usage_read"),
};
static const RowLayout RESULTS = {ROWS_OF(ClusterResult, RESULT_FIELDS), .table = "run_cluster", .extra = {"run"}};

int64_t ledger_record_run(Ledger *ledger, int64_t now, const char *source, const char *config_digest,
                          const Window *window)
{
    Window asked = window != NULL ? *window : NO_TIME;
    query_change(ledger, sql_clusters_add_run,
                 WITH(NUMBER("now", now), TEXT("version", GPULEDGER_VERSION), TEXT("source", source),
                      TEXT("config_digest", config_digest), NUMBER("has_window", window != NULL), WINDOW(asked)));
    return query_number(ledger, sql_clusters_last_run, NULL, 0);
}

void ledger_record_run_cluster(Ledger *ledger, int64_t run, const ClusterResult *result)
{
    ledger_insert(ledger, &RESULTS, result, EXTRA(run));
}

void ledger_add_revision(Ledger *ledger, const Cluster *cluster, const char *subject, const char *earlier_values,
                         int64_t now)
{
    query_change(
        ledger, sql_clusters_add_revision,
        WITH(CLUSTER(cluster), NUMBER("now", now), TEXT("subject", subject), TEXT("earlier_values", earlier_values)));
}

int64_t ledger_horizon_unmoved_since(Ledger *ledger, const Cluster *cluster)
{
    return query_number(ledger, sql_clusters_horizon_since, WITH(CLUSTER(cluster), NUMBER("horizon", cluster->horizon)),
                        TIME_MAX);
}

GArray *ledger_run_horizons(Ledger *ledger, const Cluster *cluster)
{
    return query_numbers(ledger, sql_clusters_run_horizons, WITH(CLUSTER(cluster)));
}
