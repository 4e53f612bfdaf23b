/* usage.h: adds holdings up by any mix of keys, with bounds as tight as the evidence allows. Every figure of a report
 * or a statement comes from such a sum. One pass over the jobs can feed several sums. */
#pragma once

#include "base/timeline.h"
#include "billing/rule_effects.h"
#include "model/cpus.h"
#include "usage/filter.h"
#include "usage/job_count.h"
#include "usage/keys.h"
#include "usage/mig.h"
#include "usage/pseudonyms.h"

/* What a job held of one GRES and type on one node, for a time in which none of a query's keys changes.
 * With KEY_RATE, it can also be something else that the job is charged for: see the rate. */
typedef struct {
    const Job *job;
    const Holding *holding; /* NULL for CPUs, memory and billing; for blocked GPUs, the one whose rate they have */
    Window window;
    const char *award;     /* with KEY_AWARD: its id, or NULL */
    const Rate *rate;      /* with KEY_RATE */
    const JobTerms *terms; /* likewise */
    int64_t count;
} UsagePart;

/* What it points to must outlive the sum. */
typedef struct {
    UsageKey keys[USAGE_KEY_COUNT]; /* each at most once; they also order the rows */
    size_t key_count;
    const char *labels[LABEL_KEY_LIMIT]; /* for the keys from KEY_LABEL on, as label_name() gives them */
    UsageFilter filter;
    const Calendar *calendar;
    GHashTable *mig_shares;        /* from an interned type to its share of a card, a double; or NULL */
    const BillingHistory *billing; /* may be NULL unless `priced`, or awards or rates are a key or a filter */
    bool priced;
    bool sums_rules; /* for usage_rule_effects(); needs `priced` */
    bool counts_jobs;
    bool streams;     /* for usage_sorted_groups(). KEY_JOB needs it; counting jobs and a timeline rule it out */
    bool counts_cpus; /* no key or filter may then take a part of a job's nodes, types or steps */
    const Timeline *timeline; /* unless NULL, each group also gets its usage in each slot */
    Pseudonyms *pseudonyms;   /* unless NULL, groups are named and ordered by them; the filter takes real names */
    /* Unless NULL, each part goes here instead of into a group, so that nothing is held. */
    void (*visit_part)(const UsagePart *part, void *context);
    void *context;
} UsageQuery;

typedef struct {
    Charge weighted, cost;      /* only if the query is priced */
    Exact card_hours;           /* likewise. Where the share of a card is unknown, this counts a whole one */
    int64_t other_seconds;      /* of blocked GPUs, CPUs, memory or billing, which tells something only with KEY_RATE */
    int64_t other_open_seconds; /* those of them whose type is not proved */

    BoundedSeconds held[GRES_KIND_COUNT];
    double gpu_equivalent_seconds;
    int64_t unknown_share_seconds; /* of shards, MPS and MIG; left out of gpu_equivalent_seconds */
    int64_t measured_gpu_seconds;  /* those whose utilisation jobstats recorded; 0 for steps */
    double busy_gpu_seconds;       /* those times their utilisation */

    double shared_seconds; /* the other shards and MPS, as seconds of the GPUs that they are part of */
    JobTotals counted;     /* only if the query counts jobs: each counts in the group of its first usage */
    int64_t *slots;        /* only with a timeline: GPU-seconds and shared_seconds together */
    CpuSeconds cpus;       /* only if the query counts them */
    size_t value_count;
    UsageValue values[]; /* one for each of the query's keys */
} UsageGroup;

/* Adds up seconds, bounds and charges. */
void usage_group_add(UsageGroup *sum, const UsageGroup *more);

typedef struct Usage Usage;
typedef struct SortedGroups SortedGroups;

Usage *usage_new(const UsageQuery *query);
void usage_free(Usage *usage);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Usage, usage_free)

const UsageQuery *usage_query(const Usage *usage);
bool usage_query_has(const UsageQuery *query, UsageKey key);
/* Whether jobs must come with their steps. */
bool usage_needs_steps(const Usage *usage);
/* Whether jobs must come with their names and labels. */
bool usage_needs_labels(const Usage *usage);
/* Whether jobs must come with their details. Ask after usage_begin_cluster(). */
bool usage_needs_details(const Usage *usage);
/* Whether it counts or charges CPUs, memory or billing. Jobs then need their suspensions, and those without GPUs count.
 */
bool usage_takes_every_job(const Usage *usage);
/* Whether no key or filter divides a job by node, type or step. Only then are CPUs, memory and billing charged. */
bool usage_query_takes_whole_jobs(const UsageQuery *query);
/* Whether daily sums by node and type give the same result as the jobs would. */
bool usage_takes_daily_sums(const Usage *usage);

/* Comes before each cluster's usage. `parents` are AccountParent, by account and time. */
void usage_begin_cluster(Usage *usage, const Cluster *cluster, const GArray *parents);
/* Comes after it, if the query counts jobs. It fails as sorter_check() does. */
bool usage_end_cluster(Usage *usage, GError **error) G_GNUC_WARN_UNUSED_RESULT;
/* Goes on with the same cluster, but finds awards by the names and the account tree that it had at another time. */
void usage_change_accounts(Usage *usage, const Cluster *cluster, const GArray *parents);
/* Has the next of those two use `finder`, which must outlast its use, in place of making its own. NULL undoes it. */
void usage_lend_finder(Usage *usage, TermsFinder *finder);
/* Whether the filter's awards and sub-accounts take any of `window` of a job like this one. */
bool usage_may_take_job(Usage *usage, const Job *job, Window window);
/* Adds the part `counted` of a job with holdings. */
void usage_add_job(Usage *usage, const Job *job, Window counted);

void usage_add_daily_sum(Usage *usage, const DailySum *sum);

/* The UsageGroup elements in natural order, null values last. They stay the sum's. Add nothing afterwards. */
const GPtrArray *usage_groups(Usage *usage);
/* The same for a query that streams, whose memory does not grow with its groups: see sorted_groups.h. */
SortedGroups *usage_sorted_groups(Usage *usage);
/* The sum of the groups' seconds and charges. Its bounds take in only the jobs whose totals are estimates, and are
 * equal to the best figure if the filter takes parts of jobs, by node or type. */
UsageGroup usage_total(Usage *usage);

/* As in rule_effects.h. It stays the sum's. */
GHashTable *usage_rule_effects(const Usage *usage);
/* How many job rows lack the count of CPUs, memory or billing by which they should be charged. */
int64_t usage_uncounted_jobs(const Usage *usage);

/* What a group of a priced sum takes of a grant. */
typedef struct {
    Exact amount;
    int64_t doubtful_seconds; /* whose share of a card is unknown, or that have no rate or price */
} Draw;

Draw usage_draw(const UsageGroup *group, GrantUnit unit);

/* One GRES and type that the sum has usage of. */
typedef struct {
    const Tres *tres;
    double card_share;             /* below 1 for a MIG instance; may be SHARE_UNKNOWN */
    int64_t unknown_share_seconds; /* all its seconds if so */
    bool share_is_configured;
    bool unrated, unpriced; /* for some of its time */
    bool estimated;         /* some job's count of this type is not proved; not set by daily sums */
} TypeSeen;

/* TypeSeen, by TRES. The caller owns the array. */
GArray *usage_types(const Usage *usage);
