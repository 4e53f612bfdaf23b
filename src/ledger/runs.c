#include "ledger/runs.h"

#include "ledger/query.h"

int64_t ledger_record_run(Ledger *ledger, const RunRecord *record)
{
    Query *query = query_start(ledger, sql_runs_add);
    query_bind_int(query, ":now", record->started_at);
    query_bind_text(query, ":version", GPULEDGER_VERSION);
    query_bind_text(query, ":source", record->source);
    query_bind_text(query, ":config_digest", record->config_digest);
    if (record->window != NULL)
        query_bind_window(query, *record->window);
    query_run(query);
    return query_single_int(query_start(ledger, sql_runs_last_id), 0);
}

void ledger_record_run_cluster(Ledger *ledger, int64_t run, const Cluster *cluster, const IntakeCounts *counts)
{
    Query *query = query_for_cluster(ledger, sql_runs_add_cluster, cluster);
    query_bind_int(query, ":run", run);
    query_bind_int(query, ":horizon", cluster->horizon);
    query_bind_int(query, ":jobs_read", counts->jobs_read);
    query_bind_int(query, ":jobs_added", counts->jobs_added);
    query_bind_int(query, ":jobs_updated", counts->jobs_updated);
    query_bind_int(query, ":steps_read", counts->steps_read);
    query_bind_int(query, ":events_read", counts->events_read);
    query_bind_int(query, ":usage_read", counts->usage_read);
    query_run(query);
}
