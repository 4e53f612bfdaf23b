/* keys.h: what usage can be grouped by.
 *
 * To add a key of `report --by`, give it a value here, set it in usage_add.c, and give it a column in
 * report/usage/usage_table.c. A key that is a name needs nothing else. */
#pragma once

#include "billing/charge.h"
#include "usage/job_identity.h"

enum { LABEL_KEY_LIMIT = 8 };

typedef enum {
    KEY_CLUSTER,
    KEY_NODE,
    KEY_TYPE,
    KEY_ACCOUNT,
    KEY_USER,
    KEY_PARTITION,
    KEY_QOS,
    KEY_JOB,
    KEY_STEP, /* sums the jobs' steps instead of the jobs */
    KEY_AWARD,
    KEY_HOUR,
    KEY_DAY,
    KEY_MONTH,
    KEY_BASIS,
    KEY_STATE,
    KEY_WCKEY,
    KEY_FUNDER,
    KEY_PI,
    REPORT_KEY_COUNT,
    KEY_LABEL = REPORT_KEY_COUNT, /* the first of LABEL_KEY_LIMIT, whose names the query gives */
    /* Only statements use these: */
    KEY_RATE = KEY_LABEL + LABEL_KEY_LIMIT,
    KEY_MULTIPLIER,
    KEY_OUTAGE, /* its OutageKind; needs the filter's `outages` */
    KEY_SIZE,   /* the job's GPUs, rounded up to a power of two; 0 if it has none */
    USAGE_KEY_COUNT,
} UsageKey;

typedef union {
    const char *name;       /* interned, or NULL; for an award, its id */
    const JobIdentity *job; /* KEY_JOB */
    const Rate *rate;       /* KEY_RATE: one of billing_history_rates(), which lasts as long as the sum */
    int64_t time;           /* the start of the hour, day or month */
    int64_t number;         /* KEY_OUTAGE and KEY_SIZE */
    Multiplier multiplier;
    Basis basis;
    struct {
        int32_t id, het_component;
    } step;
} UsageValue;

/* The order of a report's rows. Names are in natural order, with NULL last. */
int usage_value_compare(UsageKey key, UsageValue a, UsageValue b);
