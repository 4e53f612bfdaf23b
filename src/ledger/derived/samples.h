/* samples.h: sums over the SQL views, for monitoring. sql/metrics.sql names their columns. */
#pragma once

#include "ledger/ledger.h"

typedef enum {
    SAMPLES_USAGE,
    SAMPLES_CAPACITY,
    SAMPLES_COVERAGE,
    SAMPLES_BALANCE,
    SAMPLES_CAUSES,
    SAMPLES_FINDINGS,
    SAMPLES_PROGRESS,
    SAMPLE_KIND_COUNT
} SampleKind;

/* One row of such a sum. */
typedef struct Query Sample;
/* NULL if the column is, as for an untyped GPU. It lasts as long as the visit. */
const char *sample_text(Sample *sample, const char *column);

typedef void (*SampleVisitor)(Sample *sample, void *context);
/* `days` is whole local days. The findings and the progress are not tied to any. */
void ledger_visit_samples(Ledger *ledger, const Cluster *cluster, SampleKind kind, Window days, SampleVisitor visit,
                          void *context);
