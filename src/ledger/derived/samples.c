#include "ledger/derived/samples.h"

#include "ledger/sqlite/query.h"

const char *sample_text(Sample *sample, const char *column)
{
    return query_text(sample, column);
}

void ledger_visit_samples(Ledger *ledger, const Cluster *cluster, SampleKind kind, Window days, SampleVisitor visit,
                          void *context)
{
    static const char *const statements[SAMPLE_KIND_COUNT] = {
        [SAMPLES_USAGE] = sql_metrics_usage,       [SAMPLES_CAPACITY] = sql_metrics_capacity,
        [SAMPLES_COVERAGE] = sql_metrics_coverage, [SAMPLES_BALANCE] = sql_metrics_balance,
        [SAMPLES_CAUSES] = sql_metrics_causes,     [SAMPLES_FINDINGS] = sql_metrics_findings,
        [SAMPLES_PROGRESS] = sql_metrics_progress,
    };
    Query *query = query_start(ledger, statements[kind], NULL, WITH(TEXT("name", cluster->name), WINDOW(days)));
    while (query_next(query, NULL))
        visit(query, context);
}
