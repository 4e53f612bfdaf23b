/* billing.h: the awards that usage is charged to and the rates that it is charged at. All text is interned. */
#pragma once

#include "base/decimal.h"
#include "base/window.h"
#include "model/facts.h"

typedef struct {
    const char *id;
    const char *title, *funder, *pi; /* NULL if not given */
    const char *cluster;             /* NULL for every cluster */
    GPtrArray *accounts;             /* in lower case, as Slurm stores them */
    Window window;                   /* from 0 if it has no start, to TIME_MAX if it has no end */
    Decimal granted_hours;           /* DECIMAL_NONE if not given */
} Award;

/* What an hour of one GPU, one shard or one MPS unit counts for. */
typedef struct {
    const Tres *tres; /* untyped: for GPUs those without a type; for shards and MPS any type without its own rate */
    Window window;
    Decimal weight;
    Decimal price; /* DECIMAL_NONE if not given */
} Rate;

typedef struct {
    GArray *awards;       /* Award; ids differ, and no two claim an account of one cluster at one time */
    GArray *rates;        /* Rate; those of one TRES do not overlap */
    const char *currency; /* NULL if not named */
} Billing;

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

/* The next two give the answer at `time`, or NULL, and lower `*until` to the next time at which it may change. */
const Rate *billing_rate_at(const Billing *billing, const Tres *tres, int64_t time, int64_t *until);
/* The award that names `account` itself; AwardFinder also looks at its ancestors. */
const Award *billing_claim_at(const Billing *billing, const Cluster *cluster, const char *account, int64_t time,
                              int64_t *until);

/* Canonical JSON: the order in which awards, accounts and rates were written makes no difference. */
char *billing_to_text(const Billing *billing);
/* Whether the two have the same terms for all of `window`, whatever they say of other time. */
bool billing_same_within(const Billing *a, const Billing *b, Window window);
/* The inverse of billing_to_text(). Any other text is an ERROR_LEDGER. */
Billing *billing_from_text(const char *text, GError **error) G_GNUC_WARN_UNUSED_RESULT;
