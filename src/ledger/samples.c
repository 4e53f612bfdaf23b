#include "ledger/samples.h"

#include "ledger/query.h"

typedef struct {
    const char *sql;
    const char *labels[SAMPLE_LABEL_LIMIT];
    int value_count;
    bool takes_window;
} SampleQuery;

static const SampleQuery QUERIES[SAMPLE_KIND_COUNT] = {
    [SAMPLES_USAGE] = {sql_metrics_usage, {"node", "type"}, 5, true},
    [SAMPLES_CAPACITY] = {sql_metrics_capacity, {"node", "type"}, 1, true},
    [SAMPLES_COVERAGE] = {sql_metrics_coverage, {NULL}, 2, true},
    [SAMPLES_BALANCE] = {sql_metrics_balance, {"tres", "column"}, 3, true},
    [SAMPLES_CAUSES] = {sql_metrics_causes, {"tres", "column", "cause"}, 1, true},
    [SAMPLES_FINDINGS] = {sql_metrics_findings, {"severity"}, 1, false},
    [SAMPLES_PROGRESS] = {sql_metrics_progress, {NULL}, 2, false},
};

bool sample_kind_takes_window(SampleKind kind)
{
    return QUERIES[kind].takes_window;
}

static Sample read_sample(Query *query, const SampleQuery *shape)
{
    Sample sample = {0};
    int column = 0;
    for (; column < SAMPLE_LABEL_LIMIT && shape->labels[column] != NULL; column++)
        sample.labels[sample.label_count++] = (SampleLabel){shape->labels[column], query_text(query, column)};
    for (int i = 0; i < shape->value_count; i++, column++)
        sample.values[i] = query_is_null(query, column) ? SAMPLE_ABSENT : query_int(query, column);
    return sample;
}

void ledger_visit_samples(Ledger *ledger, const Cluster *cluster, SampleKind kind, Window days, SampleVisitor visit,
                          void *context)
{
    const SampleQuery *shape = &QUERIES[kind];
    Query *query = query_start(ledger, shape->sql);
    query_bind_text(query, ":name", cluster->name);
    if (shape->takes_window)
        query_bind_window(query, days);
    while (query_next(query)) {
        Sample sample = read_sample(query, shape);
        visit(&sample, context);
    }
}
