/* usage.h: adds holdings up by any mix of keys, with bounds as tight as the evidence allows. No I/O and no clock.
 * One pass over the jobs can feed several sums. */
#pragma once

#include "billing/charge.h"
#include "billing/terms_history.h"
#include "usage/filter.h"
#include "usage/job_identity.h"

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
    USAGE_KEY_COUNT,
} UsageKey;

/* What it points to must outlive the sum. */
typedef struct {
    UsageKey keys[USAGE_KEY_COUNT]; /* each at most once; they also order the rows */
    size_t key_count;
    UsageFilter filter;
    const Calendar *calendar;
    GHashTable *mig_shares;    /* as in Config; or NULL */
    const TermsHistory *terms; /* may be NULL unless `priced`, or awards are a key or a filter */
    bool priced;
} UsageQuery;

typedef union {
    const char *name;       /* interned, or NULL; for an award, its id */
    const JobIdentity *job; /* KEY_JOB */
    int64_t time;           /* the start of the hour, day or month */
    Basis basis;
    struct {
        int32_t id, het_component;
    } step;
} UsageValue;

typedef struct {
    int64_t seconds, min, max;
} BoundedSeconds;

typedef struct {
    Charge weighted, cost; /* only if the query is priced */

    BoundedSeconds held[GRES_KIND_COUNT];
    double gpu_equivalent_seconds;
    int64_t unknown_share_seconds; /* of shards and MPS; left out of gpu_equivalent_seconds */

    size_t value_count;
    UsageValue values[]; /* one for each of the query's keys */
} UsageGroup;

typedef struct Usage Usage;

Usage *usage_new(const UsageQuery *query);
void usage_free(Usage *usage);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Usage, usage_free)

const UsageQuery *usage_query(const Usage *usage);
bool usage_query_has(const UsageQuery *query, UsageKey key);
/* Whether jobs must come with their steps. */
bool usage_needs_steps(const Usage *usage);
/* Whether daily sums by node and type give just what the jobs would. */
bool usage_takes_node_days(const Usage *usage);

/* Comes before each cluster's usage. `cluster` is interned; `parents` are AccountParent, by account and time. */
void usage_begin_cluster(Usage *usage, const char *cluster, const GArray *parents);
/* Adds the part `counted` of a job with holdings. */
void usage_add_job(Usage *usage, const Job *job, Window counted);

/* A day's sum of one GRES and type on one node. */
typedef struct {
    int64_t day;
    const char *node, *type;
    GresKind kind;
    BoundedSeconds held;
    double gpu_share_seconds;
    int64_t unknown_share_seconds;
} DailySum;

void usage_add_daily_sum(Usage *usage, const DailySum *sum);

/* The UsageGroup elements in natural order, null values last. They stay the sum's. Add nothing afterwards. */
const GPtrArray *usage_groups(Usage *usage);
/* The sum of the groups, without bounds or values. */
UsageGroup usage_total(Usage *usage);

/* What the sum met of one GRES and type. */
typedef struct {
    const Tres *tres;
    double card_share; /* below 1 for a MIG instance */
    bool share_is_configured;
    bool unrated, unpriced; /* for some of its time */
    bool estimated;         /* some job's count of this type is not proved; not set by daily sums */
} TypeSeen;

/* TypeSeen, by TRES. The caller owns the array. */
GArray *usage_types(const Usage *usage);
