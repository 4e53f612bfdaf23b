/* job.h: a job row with everything that is known about it, and where its GPUs were. */
#pragma once

#include "model/facts.h"

typedef enum { BASIS_SINGLE_NODE, BASIS_CAPTURED, BASIS_DEDUCED, BASIS_ESTIMATED } Basis;

typedef struct {
    int32_t min, max;
} Bounds;

/* How far the truth may lie below and above a best figure. */
typedef struct {
    int64_t below, above;
} Margin;

/* What one job row held of one GRES and type on one node. */
typedef struct {
    const char *node;    /* interned; NULL if the row's node list cannot be read */
    const char *type;    /* interned; NULL if untyped, or if nothing tells the type */
    const char *indexes; /* interned; Slurm's device indexes from a capture, else NULL */
    double gpu_share;    /* shards and MPS: one unit's share of a GPU, 0 if unknown. GPUs: 0 */
    GresKind kind;
    Basis basis;
    uint32_t evidence; /* the Evidence bits of placement/evidence.h */
    int32_t count;     /* the best count; 0 where the job only may have held some */
    Bounds bounds;     /* of this node and type */
    Bounds on_node;    /* of all the job's types on this node */
    Bounds of_type;    /* of this type on all the job's nodes */
    /* Of the job's total of this GRES, which is nearly always exact. Only the first inexact holding carries it, so
     * that margins can be added up. */
    Margin total_margin;
    bool is_measured; /* jobstats recorded how busy these GPUs were */
    double busy_gpus; /* then `count` times their mean utilisation */
} Holding;

typedef struct {
    int64_t seconds, min, max;
} BoundedSeconds;

/* What all jobs held of one GRES and type on one node in one local day. */
typedef struct {
    int64_t day;
    const char *node, *type; /* as in Holding */
    GresKind kind;
    BoundedSeconds held;
    Margin total_margin;           /* in seconds: see Holding */
    double gpu_share_seconds;      /* shards and MPS as seconds of whole GPUs */
    int64_t unknown_share_seconds; /* the shard or MPS seconds that this leaves out, since their share is unknown */
    int64_t measured_seconds;      /* of `held`, those whose utilisation is known */
    double busy_seconds;           /* those times their utilisation */
} DailySum;

/* One GRES item of one node in `scontrol -d show job`. A node without any has an item of 0 GPUs, for its CPUs. */
typedef struct {
    const char *node;    /* interned */
    const char *type;    /* interned; NULL if not shown */
    const char *indexes; /* interned; "0-1,3", or NULL if not shown */
    GresKind kind;
    int32_t count; /* -1 if not shown, as for MPS in 19.05 */
    /* Of the whole node, so all its items have the same: */
    const char *cpu_ids; /* interned; "0-3,8", or NULL if not shown */
    int64_t memory_mb;   /* 0 if not shown, or if Slurm does not allocate memory */
} CapturedGres;

typedef enum {
    PRESENCE_IN_SOURCE,
    PRESENCE_PURGED,
    PRESENCE_VANISHED,
    PRESENCE_RESTORED_AWAY, /* the source has gone back to before the row, or to before its end */
    PRESENCE_LISTED,        /* its latest state is known from sacct, and not from the database */
} Presence;

/* What another row of a resized job recorded. */
typedef struct {
    const char *nodelist; /* interned */
    const TresSet *tres;  /* NULL if there is no such row */
    bool starts_before_submit;
} JobSize;

/* Owns its arrays. The ledger puts text in the same block as the job, or the steps, that it belongs to. */
typedef struct {
    JobRow row;
    int64_t ledger_id;
    Window span;         /* from max(start, submit) to its end, or to the horizon while it is open */
    const char *account; /* interned; the row's, else its association's; may be NULL */
    const char *user;    /* interned; the association's, else the uid in digits */
    const char *qos;     /* interned; may be NULL */
    Presence presence;
    bool follows_resize;    /* an earlier row of the same run ended in a resize at span.from */
    JobSize *earlier_sizes; /* of all such rows, the latest first */
    size_t earlier_size_count;
    JobSize later_size; /* of the row that continues this one after a resize */
    /* Set by job_apply_release_rules(), for placement_solve() and the reconciliation: */
    bool total_is_limit;      /* the row has the counts of the job's larger size, so it held at most that many */
    bool capture_is_shifted;  /* scontrol may have shown each node with another node's GPUs */
    bool may_have_true_types; /* its release records the allocated GPU types, though the row itself may be older */

    StepRow *steps; /* with those of earlier rows of a resize chain, which have another job_key */
    size_t step_count;
    CapturedGres *captured;
    size_t captured_count;
    Holding *holdings; /* ordered by kind, then node, then type */
    size_t holding_count;
    SuspensionRow *suspensions; /* only if they were asked for */
    size_t suspension_count;
    TresSet *own_tres; /* NULL unless row.tres points here: see job_list_cpus_as_tres() */

    struct Pool *pool; /* unless NULL, the job and its holdings lie in it, and nothing may replace those */

    void *placement_memo; /* what placement worked out from this job alone */
    GDestroyNotify free_placement_memo;
} Job;

void job_free(Job *job);

/* A resized job's new row can keep the old start; its submit time is the resize. */
static inline int64_t job_row_began(const JobRow *row)
{
    return MAX(row->start, row->submit);
}

static inline Window job_row_span(const JobRow *row, int64_t horizon)
{
    int64_t began = job_row_began(row);
    return (Window){began, MAX(began, row->end != 0 ? row->end : horizon)};
}

/* The last time for which the row matters: its end, or when that end was recorded, since slurmdbd counts the job as
 * running in any hour that it rolls up in between. TIME_MAX while it is open. */
int64_t job_row_relevant_until(const JobRow *row);
/* Gives `row` those of `other`'s values that it has as unknown. */
void job_row_fill_unknown(JobRow *row, const JobRow *other);
/* Whether the row left the source while it was running, so that its end is only when it was last seen. */
bool job_end_is_assumed(const JobRow *row, Presence presence);
/* Whether it has any GPUs, shards or MPS. */
bool job_row_holds_gres(const JobRow *row);

typedef struct {
    char text[32];
} JobLabel;

/* A job as people name it. A plain id also takes all of an array or a heterogeneous job. */
typedef struct {
    const char *text; /* as it was typed */
    uint32_t id;
    char separator; /* _ before an array task, + before a heterogeneous part, or 0 */
    uint32_t part;
} JobId;

/* The id as sacct prints it: 17, 17_3 or 17+1. */
JobLabel job_row_label(const JobRow *row);
/* The step as sacct names it: batch, extern, interactive, 0 or 0+1. */
JobLabel step_row_label(const StepRow *step);
/* COMPLETED, NODE_FAIL, RESIZING and so on. */
const char *job_state_name(uint32_t state);
/* single-node, captured, deduced or estimated */
const char *basis_name(Basis basis);

/* How many of a kind the holdings add up to, with the proved bounds of that sum. */
typedef struct {
    int64_t best, min, max;
} HeldCount;

HeldCount holdings_total(const Holding *holdings, size_t count, GresKind kind);
/* Gives the holdings, which are of one kind, a total that lies within `bounds`. */
void holdings_set_total_bounds(Holding *holdings, size_t count, Bounds bounds);

/* Whether each best count lies within its bounds, and they add up to the row's total of each kind, or to no more where
 * that is only a limit. */
bool job_holdings_add_up(const Job *job);
bool holdings_equal(const Holding *a, size_t a_count, const Holding *b, size_t b_count);
