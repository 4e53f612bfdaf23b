/* inventory.h: which GPUs each node had, and when. */
#pragma once

#include "base/hostlist.h"
#include "model/facts.h"

/* One run's look at a cluster's inventory. */
typedef struct {
    int64_t number;  /* counts up */
    int64_t read_at; /* by the clock */
    int64_t horizon; /* as that run had it, which a later one may find to be too late */
    bool corrects;   /* the latest change of the undated inventory mended a mistake, and was no change of hardware */
} InventoryReading;

/* A node as the inventory describes it. The ledger stores one whenever a reading differs from the one before. */
typedef struct {
    const char *node;       /* interned */
    const TresSet *gres;    /* unlike in Slurm's rows, the untyped count does not include the typed ones */
    const char *partitions; /* interned; names between commas, or NULL if unknown */
    Window dates;           /* the `from` and `to` of its entry; NO_TIME if that has neither */
    /* Its entry is a command with no `to`. That shows the nodes as they are now, so it is recorded as an undated one,
     * and its dates overrule only the time up to its first reading. In the ledger they end there. */
    bool is_live;
    const char *uncounted; /* interned: GRES that seem to be GPUs under another name; or NULL. It is not stored */
    /* In the ledger: */
    int64_t reading;
    int64_t since; /* the horizon up to which the earlier description is known to hold; 0 if there is none */
    bool retired;  /* the inventory no longer lists the node */
} NodeDescription;

static inline bool description_is_dated(const NodeDescription *description)
{
    return window_seconds(description->dates) > 0;
}

/* The most that any single-node job held of one TRES on a node. */
typedef struct {
    const char *node; /* interned */
    const Tres *tres;
    int64_t count;
    int64_t first_seen; /* the start of the first job that held any */
    int64_t most_seen;  /* the start of one that held `count` */
} ObservedCapacity;

/* All that the history of a cluster's nodes is worked out from. */
typedef struct {
    GArray *readings;     /* InventoryReading */
    GArray *descriptions; /* NodeDescription */
    GArray *events;       /* EventRow, by start */
    GArray *observed;     /* ObservedCapacity */
} NodeFacts;

/* A time for which Slurm registered other GPUs than the inventory has. The counts are those at its start. */
typedef struct {
    Window window;
    const TresSet *registered;
    const TresSet *described; /* as in NodeDescription */
    bool has_stand_in;        /* an inventory of another date agrees, and is used instead */
} Disagreement;

typedef enum {
    ORIGIN_INVENTORY, /* complete */
    ORIGIN_EVENT,     /* totals are complete; an untyped count may stand for types that Slurm does not track */
    ORIGIN_JOBS,      /* lower bounds only */
    ORIGIN_HINT,      /* an inventory that the cluster's registration contradicts: likely, but no proof */
} NodeOrigin;

/* A stretch of time in which a node did not change. */
typedef struct {
    const char *node;       /* interned */
    Window window;          /* from 0 if it has no known start, to TIME_MAX if it has no end */
    const TresSet *gres;    /* as in NodeDescription */
    const char *partitions; /* interned, or NULL */
    NodeOrigin origin;
    bool seen_with_gpus;  /* only with ORIGIN_HINT: its jobs or events show that it had some */
    int64_t described_at; /* when a run first read these GPUs in an undated inventory; 0 if they come from elsewhere */
} NodePeriod;

/* Whether jobs are placed alike in both. */
static inline bool node_periods_match(const NodePeriod *a, const NodePeriod *b)
{
    return a->gres == b->gres && a->origin == b->origin && a->seen_with_gpus == b->seen_with_gpus;
}

/* Whether the period's counts are limits, and not only likely. */
static inline bool node_period_is_proof(const NodePeriod *period)
{
    return period->origin == ORIGIN_INVENTORY || period->origin == ORIGIN_EVENT;
}

typedef struct Inventory Inventory;

/* Takes `periods`, of NodePeriod; one node's do not overlap. Copies what it needs of `events`, of EventRow. */
Inventory *inventory_new(GArray *periods, const GArray *events);
void inventory_free(Inventory *inventory);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Inventory, inventory_free)

/* Every NodePeriod, by node in natural order and then by time. */
const GArray *inventory_periods(const Inventory *inventory);
/* NULL if nothing is known of `node`, which is interned, at that time. */
const NodePeriod *inventory_node_at(const Inventory *inventory, const char *node, int64_t time);
/* Whether an inventory file or command ever described `node`; any node, if that is NULL. */
bool inventory_describes(const Inventory *inventory, const char *node);
/* The TRES of the cluster's registration in force at that time, which are the tracked ones. NULL if there is none. */
const TresSet *inventory_tracked_at(const Inventory *inventory, int64_t time);

/* How many of a kind the node has, of all types. */
int64_t node_period_total(const NodePeriod *period, GresKind kind);
/* Whether the node is known to have at least one of a kind. `period` may be NULL. */
bool node_period_proves_some(const NodePeriod *period, GresKind kind);
