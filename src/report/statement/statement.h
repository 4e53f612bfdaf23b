/* statement.h: the figures of a statement for an award, a funder, an account, some nodes or the facility, before any
 * rounding. Names are interned. Seconds are those of whole GPUs unless a field says otherwise. */
#pragma once

#include "billing/charge.h"
#include "format/chart/chart.h"
#include "ledger/audit/closings.h"
#include "model/outage.h"
#include "report/selection.h"
#include "usage/waits.h"

/* It has at most one of an award, a funder, an account and nodes. With none, it is for the facility. */
typedef struct {
    AwardScope scope;
    bool restated;
    const char *account;     /* with its sub-accounts */
    const char *nodes;       /* a host list */
    GHashTable *comparisons; /* NULL, or from sreport_comparisons_new(), for statements that are to share them */
} StatementRequest;

typedef struct {
    int64_t seconds[GRES_KIND_COUNT];
    Charge weighted, cost;
    Exact card_hours;
} Amounts;

/* The usage of one month, account, user, type or award. */
typedef struct {
    const char *name; /* NULL for untyped GPUs, and for usage without an account or an award */
    Amounts amounts;
    int64_t jobs;            /* of accounts and users */
    int64_t month;           /* of months: its start */
    BoundedSeconds on_nodes; /* of all but types and charges, in a statement of some nodes */
} UsageLine;

/* Usage of one TRES at one rate, or at none. */
typedef struct {
    UsageLine line;  /* named by its type */
    Rate rate;       /* cut to the statement's window; its weight and price are DECIMAL_NONE if there is none */
    int64_t seconds; /* of that TRES; memory is counted in MiB */
} ChargeLine;

/* What one bundle or factor did. */
typedef struct {
    const char *text;
    const char *reason; /* NULL if there is none, or with pseudonyms */
    Decimal factor;     /* DECIMAL_NONE for a bundle */
    bool has_matched;
    Exact weighted, cost;
    int64_t gpu_seconds; /* as in RuleEffect */
} RuleLine;

/* What an award has used of its grant, in the grant's unit. */
typedef struct {
    Exact used_before, used;         /* before the statement's window, and within it */
    Exact adjusted_before, adjusted; /* likewise; these add to the use */
    int64_t doubtful_seconds;        /* as in Draw */
    int64_t *slots; /* use and adjustments times 3,600 on Statement.grant_timeline; NULL without a chart */
} GrantUse;

static inline Exact grant_used_to_date(const GrantUse *use)
{
    return use->used_before + use->adjusted_before + use->used + use->adjusted;
}

typedef struct {
    UsageLine line;
    int64_t seconds_min, seconds_max;
    int64_t *slots; /* on Statement.timeline */
} TypeLine;

/* The usage of the jobs that held so many whole GPUs. */
typedef struct {
    UsageLine line;
    int64_t gpus_min, gpus_max;
} SizeLine;

typedef struct {
    UsageLine line;
    const Award *award;          /* NULL for the usage that no award claims */
    const char *unknown_account; /* one that it names and the ledger has never seen, or NULL */
    bool has_usage;
    bool is_part; /* the statement has only one account's or some nodes' part of it, and so no grant */
    /* Only with a grant: */
    GrantUse grant;
    bool partly_covered;   /* some time since the award's start, or a cluster, is left out */
    bool mixes_currencies; /* some of its budget was used in a period that was closed in another currency */
} AwardLine;

static inline bool award_line_has_grant(const AwardLine *line)
{
    return line->award != NULL && !line->is_part && !line->mixes_currencies && line->award->granted != DECIMAL_NONE;
}

/* One type of GPU on one node, or on all. */
typedef struct {
    const char *type, *cluster, *node;
    int64_t gpus; /* at the last covered moment */
    int64_t capacity, down;
    int64_t down_for[OUTAGE_KIND_COUNT]; /* these add up to `down` */
    Margin down_margin; /* where jobs ran on a node that was down, and their placement is an estimate */
    int64_t used, used_min, used_max;
    double shared;                      /* shards and MPS, as seconds of whole GPUs */
    double used_cards, available_cards; /* the seconds in use, and those not down, in whole cards */
    bool capacity_unknown;              /* or known only as a lower bound */
} CapacityLine;

typedef struct {
    const char *cluster, *name;
    GArray *types;                   /* CapacityLine */
    int64_t *used, *capacity, *down; /* on Statement.timeline */
} NodeLine;

/* The Allocated column of gres/gpu, for the whole of the statement's clusters. */
typedef struct {
    bool available;
    bool is_partial; /* slurmdbd has no sums for some of the time */
    Window window;   /* the covered part of the statement's, in whole hours */
    int64_t ledger, sreport, unexplained;
    GArray *causes; /* WaterfallStep, named by the cause's id, largest first */
} SreportComparison;

typedef struct {
    Exact min, max;
} ExactRange;

typedef struct {
    Closing close, reopening;
    const char *reason; /* the reopening's; NULL if this statement's readers must not see it */
} ReplacedClose;

/* The suspected runaways among the statement's jobs. */
typedef struct {
    GPtrArray *jobs; /* interned, such as "job 17" */
    Amounts amounts; /* what the statement has of them */
} Runaways;

typedef struct StatementCpus StatementCpus;

typedef struct Statement {
    StatementRequest request;
    UsageFilter filter;        /* takes the request's usage */
    const char *account;       /* the request's, as it may be shown; or NULL */
    const char *node_list;     /* the request's nodes, sorted and compressed; or NULL */
    const char *unknown_nodes; /* a host list of those on which the ledger knows no GPUs in the window; or NULL */
    const Selection *selection;
    const ReportSettings *settings;
    const Calendar *calendar;
    BillingHistory *billing;
    GPtrArray *clusters;  /* names */
    const char *currency; /* NULL if not named */

    Window window;
    GArray *gaps;     /* CoverageGap: time in the window that the ledger does not cover */
    GArray *closings; /* Closing */
    bool closed;      /* the closings cover the whole window */
    GArray *replaced; /* ReplacedClose, oldest first */
    /* Time before this is known only from what the window's first close stored. 0 unless the figures are as closed. */
    int64_t stored_before;
    Window covered;           /* from the first to the last covered moment of the window */
    Timeline *timeline;       /* of `covered` */
    Timeline *grant_timeline; /* the same in days, but from the start of the oldest grant */

    Amounts total;
    BoundedSeconds held[GRES_KIND_COUNT];  /* the total, which is an estimate if a job's own total is */
    ExactRange weighted_range, cost_range; /* proved; wider than the total where hours or types are estimated */
    int64_t jobs;                          /* as job_identity.h tells them apart */
    int64_t allocations;                   /* job rows: a requeue or a resize adds one */
    int64_t by_basis[BASIS_ESTIMATED + 1];

    /* Months are in order of time, awards of id and nodes of name. The others have the largest first. */
    GPtrArray *months, *accounts, *users; /* UsageLine */
    GPtrArray *types;                     /* TypeLine */
    GPtrArray *charges;                   /* ChargeLine, in the order of `types` and then by time */
    GPtrArray *awards;                    /* AwardLine */
    GPtrArray *nodes;                     /* NodeLine; see statement_has_capacity() */

    GArray *rules;                                 /* RuleLine, in the order in which they apply */
    GHashTable *rule_numbers;                      /* from a Rule to its place in `rules`, counted from 1 */
    GPtrArray *adjustments;                        /* Adjustment, by time */
    bool omits_adjustments;                        /* those of awards whose clusters it does not all have */
    bool has_slices;                               /* some of its GPU-hours are of MIG instances */
    int64_t unknown_share_seconds, uncounted_jobs; /* as in usage.h */

    /* For the facility only: */
    GPtrArray *states; /* UsageLine, the largest first; none if sacct's output does not give all jobs' states */
    GPtrArray *sizes;  /* SizeLine, the smallest first */
    GArray *waits;     /* WaitLine, in the order of `types` */
    WaitLine all_waits;

    StatementCpus *cpus; /* see cpus.h; NULL without `cpu_jobs` */

    GPtrArray *listing_doubts;  /* sentences, as in listing_doubts.h */
    GPtrArray *hardware_doubts; /* sentences, as in hardware_doubts.h */

    Pseudonyms *pseudonyms; /* NULL to show names */
    SreportComparison reconciled;
    GArray *corrections; /* Correction */
    Runaways runaways;
    GPtrArray *other_terms; /* a sentence for each closed period to which today's terms would give other figures */
    GArray *lost_since;     /* CoverageGap, as in selection_add_lost_since_closing() */

    /* The period before, or NULL: see previous.c. It has only what a headline needs: `window`, `currency`, `closed`,
     * `total`, `held`, `jobs`, `users`, `adjustments`, `nodes` and `cpus`. It is wholly covered, even if this one has
     * gaps. Its charges apply only if they take in all its GPUs, and in this statement's currency. */
    struct Statement *previous;
} Statement;

/* Borrows its arguments. The caller owns the result. If no window was asked for, the statement covers the dates of its
 * awards. An unknown award, funder or account, only unknown nodes, a window without any figures, and two currencies are
 * ERROR_INPUT. */
Statement *statement_new(const Selection *selection, const StatementRequest *request,
                         GError **error) G_GNUC_WARN_UNUSED_RESULT;
/* The comparison with sreport is the same for all statements of one time and the same clusters. The caller owns it. */
GHashTable *sreport_comparisons_new(void);
void statement_free(Statement *statement);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Statement, statement_free)

/* Whether the total is an estimate, and not only its division among nodes and types. */
static inline bool statement_total_is_estimated(const Statement *statement)
{
    bool estimated = false;
    for (GresKind kind = 0; kind < GRES_KIND_COUNT; kind++)
        estimated |= statement->held[kind].min != statement->held[kind].max;
    return estimated;
}

/* Whether it is for an award or a funder. */
static inline bool statement_is_for_awards(const Statement *statement)
{
    return !award_scope_is_all(statement->request.scope);
}

/* Whether it is for an account or some nodes, and so has only a part of each award. */
static inline bool statement_divides_awards(const Statement *statement)
{
    return statement->request.account != NULL || statement->request.nodes != NULL;
}

static inline bool statement_is_for_facility(const Statement *statement)
{
    return !statement_is_for_awards(statement) && !statement_divides_awards(statement);
}

static inline bool statement_has_capacity(const Statement *statement)
{
    return statement_is_for_facility(statement) || statement->request.nodes != NULL;
}

/* The sum of its nodes' lines. */
CapacityLine statement_capacity(const Statement *statement);
void capacity_line_add(CapacityLine *sum, const CapacityLine *line);
/* Each is in percent, and NaN if it is unknown. */
double capacity_utilisation(const CapacityLine *line);
double capacity_availability(const CapacityLine *line);
/* Of the time that was not planned downtime. */
double capacity_scheduled_availability(const CapacityLine *line);
