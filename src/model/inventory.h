/* inventory.h: which GPUs each node had, and when. */
#pragma once

#include "base/hostlist.h"
#include "model/facts.h"

/* A node as one inventory file or command describes it. */
typedef struct {
    const char *node;       /* interned */
    const TresSet *gres;    /* unlike in Slurm's rows, the untyped count does not include the typed ones */
    const char *partitions; /* interned; names between commas, or NULL if unknown */
    int64_t since;          /* in the ledger: when this description took over; 0 for a node's first */
    bool retired;           /* in the ledger: the inventory stopped listing the node at `since` */
} NodeDescription;

/* The most that any single-node job held of one TRES on a node. */
typedef struct {
    const char *node; /* interned */
    const Tres *tres;
    int64_t count;
    int64_t first_seen;
} ObservedCapacity;

typedef enum {
    ORIGIN_INVENTORY, /* complete */
    ORIGIN_EVENT,     /* totals are complete; an untyped count may stand for types that Slurm does not track */
    ORIGIN_JOBS,      /* lower bounds only */
} NodeOrigin;

/* A stretch of time in which a node did not change. */
typedef struct {
    const char *node;       /* interned */
    Window window;          /* from 0 if it has no known start, to TIME_MAX if it has no end */
    const TresSet *gres;    /* as in NodeDescription */
    const char *partitions; /* interned, or NULL */
    NodeOrigin origin;
} NodePeriod;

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
