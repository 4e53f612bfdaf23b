/* billing.h: the awards that usage is charged to, and the rates and rules by which it is charged. All text is
 * interned. */
#pragma once

#include "base/decimal.h"
#include "base/window.h"
#include "billing/job_match.h"

/* What a grant or an adjustment is counted in. */
typedef enum {
    UNIT_CARD_HOURS, /* a MIG instance, a shard or an MPS unit counts as its share of a card */
    UNIT_WEIGHTED_HOURS,
    UNIT_MONEY,
    CONFIGURED_UNIT_COUNT,
    UNIT_PLAIN_HOURS = CONFIGURED_UNIT_COUNT, /* of periods closed in format 1: an instance counts as 1, a shard as 0 */
    GRANT_UNIT_COUNT,
} GrantUnit;

typedef struct {
    const char *name; /* from label_name() */
    const char *value;
} Label;

typedef struct {
    const char *id;
    const char *title, *funder, *pi; /* NULL if not given */
    const char *cluster;             /* NULL for every cluster */
    GPtrArray *accounts;             /* in lower case, as Slurm stores them */
    JobMatch narrowing;              /* which of their jobs it takes */
    Window window;                   /* from 0 if it has no start, to TIME_MAX if it has no end */
    Decimal granted;                 /* DECIMAL_NONE if not given */
    GrantUnit unit;
    GArray *labels; /* Label */
} Award;

/* What an hour of one GPU, shard, MPS unit, CPU, GiB of memory or billing unit counts for. */
typedef struct {
    const Tres *tres; /* untyped: for GPUs those without a type; for shards and MPS any type without its own rate */
    Window window;
    Decimal weight;
    Decimal price;   /* DECIMAL_NONE if not given */
    bool is_blocked; /* a copy for the GPUs that a bundle adds, which keeps them apart in sums */
} Rate;

/* A factor or a bundle. */
typedef struct {
    JobMatch match;
    const char *cluster; /* NULL for every cluster */
    Window window;
    const char *reason;                      /* NULL if not given */
    Decimal factor;                          /* DECIMAL_NONE for a bundle */
    int64_t cpus_per_gpu, memory_mb_per_gpu; /* of a bundle; 0 if not given */
} Rule;

/* Added to an award's charges and to its use of the grant, so a credit is negative. */
typedef struct {
    const char *award;
    int64_t time;
    int64_t amounts[GRANT_UNIT_COUNT]; /* millionths; both kinds of GPU-hours have the same */
    const char *reason;                /* NULL if not given */
} Adjustment;

typedef struct {
    GArray *awards;       /* Award; ids differ, and no two could claim one job as equals */
    GArray *rates;        /* Rate; those of one TRES do not overlap */
    GArray *rules;        /* Rule: the bundles and then the factors, each in the order in which they were written */
    GArray *adjustments;  /* Adjustment, each of one of `awards` */
    const char *currency; /* NULL if not named */
} Billing;

/* The keys of the configuration: gpu_hours, weighted_hours, and budget or cost. */
const char *grant_key(GrantUnit unit);
const char *adjustment_key(GrantUnit unit);

#define BLOCKED_GPU "blocked_gpu"
/* gpu, shard, mps, cpu, mem, billing or BLOCKED_GPU */
const char *rate_item(const Rate *rate);
/* The blocked ones last; then by TRES and start. */
int rate_compare(const Rate *a, const Rate *b);

static inline bool rule_is_bundle(const Rule *rule)
{
    return rule->factor == DECIMAL_NONE;
}

/* In lower case, and with spaces for underscores. */
const char *label_name(const char *written);
/* NULL if the award lacks that label, or is NULL itself. */
const char *award_label(const Award *award, const char *name);

/* One award, all the awards of one funder, or, if both are NULL, all usage. */
typedef struct {
    const char *award, *funder;
} AwardScope;

static inline bool award_scope_is_all(AwardScope scope)
{
    return scope.award == NULL && scope.funder == NULL;
}

/* `award` is NULL for usage that no award claims. */
bool award_scope_includes(AwardScope scope, const Award *award);

Billing *billing_new(void);
void billing_free(Billing *billing);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Billing, billing_free)

/* Appends an award with no accounts, dates or grant. The result lasts until the next is added. */
Award *billing_add_award(Billing *billing, const char *id);
/* NULL if there is none. */
const Award *billing_find_award(const Billing *billing, const char *id);

/* Appends a bundle for all jobs and all time, with no sizes. The result lasts until the next is added. */
Rule *billing_add_rule(Billing *billing);

/* The rate at `time`, or NULL. Lowers `*until` to the next time at which it may change. */
const Rate *billing_rate_at(const Billing *billing, const Tres *tres, int64_t time, int64_t *until);
/* Whether `window` holds `time`. Lowers `*until` likewise. */
bool term_in_force(Window window, int64_t time, int64_t *until);

/* Canonical JSON: the order in which awards, accounts and rates were written makes no difference. */
char *billing_to_text(const Billing *billing);
/* Whether the two have the same terms for all of `window`, whatever they say of other time. */
bool billing_same_within(const Billing *a, const Billing *b, Window window);
/* The inverse of billing_to_text(). Any other text is an ERROR_LEDGER. */
Billing *billing_from_text(const char *text, GError **error) G_GNUC_WARN_UNUSED_RESULT;
