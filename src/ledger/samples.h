/* samples.h: sums over the SQL views, for monitoring. */
#pragma once

#include "ledger/ledger.h"

/* With each kind's labels, then its values. */
typedef enum {
    SAMPLES_USAGE,    /* node, type; GPU-seconds, their minimum and maximum, shard-seconds, MPS-seconds */
    SAMPLES_CAPACITY, /* node, type; GPU-seconds */
    SAMPLES_COVERAGE, /* the seconds covered, the seconds in the window */
    SAMPLES_BALANCE,  /* tres, column; ledger, sreport, unexplained */
    SAMPLES_CAUSES,   /* tres, column, cause; seconds */
    SAMPLES_FINDINGS, /* severity; how many are open */
    SAMPLES_PROGRESS, /* the horizon, the end of the hourly rollup */
    SAMPLE_KIND_COUNT
} SampleKind;

enum { SAMPLE_LABEL_LIMIT = 3, SAMPLE_VALUE_LIMIT = 5 };
#define SAMPLE_ABSENT INT64_MIN

typedef struct {
    const char *name;
    const char *text; /* NULL for none, as for an untyped GPU */
} SampleLabel;

typedef struct {
    SampleLabel labels[SAMPLE_LABEL_LIMIT];
    int label_count;
    int64_t values[SAMPLE_VALUE_LIMIT];
} Sample;

/* The sample lasts for the call. */
typedef void (*SampleVisitor)(const Sample *sample, void *context);

bool sample_kind_takes_window(SampleKind kind);
/* `days` is whole local days, and ignored by a kind that takes no window. */
void ledger_visit_samples(Ledger *ledger, const Cluster *cluster, SampleKind kind, Window days, SampleVisitor visit,
                          void *context);
